#include "plan/costs.h"

#include "base/arithmetic.h"
#include "base/clock.h"

#include <float.h>

/* All times are nanoseconds. */
static const double HOST_TIME_PER_DEVICE = 15e3;
static const double MOST_HOST_TIME_PER_CHUNK = 30e3;
static const double TIMING_OVERHEAD = 8e3;      /* between two events around an empty kernel */
static const double LEAST_TELLING_TIME = 100e3; /* a shorter kernel says little about its device */
/* Events also time the other devices' interference, which in a shorter job can make those devices seem to pay. */
static const double LONGEST_TIMED_ALONE = 150e3;
static const double LEAST_KERNEL_BOUND_TIME = 1e6;
static const double LONGEST_FIRST_USE = 200e6; /* that pinning rings and starting threads add to a first run */
static const double LONGEST_WHOLE_TASK = 4e6;
/* The fastest of common links. A slower one only makes the kernels look dearer, so that more devices take part. */
static const double LINK_BYTES_PER_NANOSECOND = 50;
/* How many times as long as that link they may take, through page faults on a busy host. */
static const double SLOWEST_TRANSFERS = 8;
/* Kernels hide behind the transfers only with time to spare. */
static const double KERNEL_MARGIN = 1.5;
static const double LEAST_SPEED_CHANGE = 1.25;

#define HEAVIEST_WHOLE_TASK (32 * GPX_MIB)
#define MOST_WHOLE_TASK_THREADS (UINT64_C(1) << 24)
#define LEAST_SURPRISE (200 * GPX_MICROSECOND)

enum {
    FIRST_SAMPLES = 4, /* the first run or two are slowed by what happens only once */
    RUNS_PER_SAMPLE = 16,
    MOST_SPEED_CHANGE = 4, /* in one job, so that a hiccup does not write a device off */
    SLOWEST_RATING = 64,   /* of the fastest device's: a smaller part of a job would be too short to time again */
};

static double larger(double a, double b) {
    return a > b ? a : b;
}

static uint64_t mix(uint64_t hash, uint64_t number) {
    hash = (hash ^ number) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

/* A small job does not fill a GPU, so its cost says nothing about a large one's. */
static uint64_t key_of(const gpx_plan *plan) {
    uint64_t code = plan->job.kernel ? (uintptr_t)plan->job.kernel : (uintptr_t)plan->job.body;
    uint64_t size_class = (uint64_t)__builtin_clzll(plan->total_weight | 1);
    return mix(mix(mix(mix(0, code), size_class), plan->item_bytes), plan->job.item_threads);
}

static gpx_cost_record *record_of(gpx_costs *costs, uint64_t key) {
    gpx_cost_record *record = &costs->records[key % GPX_COST_RECORDS];
    if (record->key != key)
        *record = (gpx_cost_record){key};
    return record;
}

static double cost_of(const gpx_cost_record *record) {
    return larger(record->costs[0], record->costs[1]);
}

/* Events make the kernels of streams that share a hardware queue wait for each other. So a job that may run only once
 * gets none, nor does one whose duration says enough. */
gpx_forecast gpx_costs_forecast(gpx_costs *costs, const gpx_plan *plan, bool is_task) {
    gpx_cost_record *record = record_of(costs, key_of(plan));
    bool is_due = record->samples < FIRST_SAMPLES || record->runs % RUNS_PER_SAMPLE == 0;
    bool is_first = record->runs++ == 0;
    return (gpx_forecast){record->key, is_task, record->samples >= 2, cost_of(record) * (double)plan->total_weight,
                          is_due && !is_first && (is_task || !record->was_kernel_bound)};
}

static double highest_speed(const gpx_costs *costs) {
    double highest = 0;
    for (uint32_t i = 0; i < costs->device_count; i++)
        highest = larger(highest, costs->devices[i].speed);
    return highest;
}

bool gpx_costs_is_small(const gpx_costs *costs, const gpx_plan *plan, gpx_forecast forecast) {
    if (gpx_add(plan->total_weight, plan->whole_bytes) > HEAVIEST_WHOLE_TASK)
        return false;
    return forecast.is_known ? forecast.work / highest_speed(costs) <= LONGEST_WHOLE_TASK
                             : gpx_multiply(plan->job.items, plan->job.item_threads) <= MOST_WHOLE_TASK_THREADS;
}

/* Some of the group's devices. */
typedef struct selection {
    double devices, links, speed;
} selection;

static double link_time(const gpx_plan *plan, selection chosen) {
    double uploads = (double)plan->upload_bytes + chosen.devices * (double)plan->whole_bytes;
    return larger(uploads, (double)plan->download_bytes) / (chosen.links * LINK_BYTES_PER_NANOSECOND);
}

static double time_on(const gpx_plan *plan, double work, selection chosen) {
    return larger(KERNEL_MARGIN * work / chosen.speed, link_time(plan, chosen)) + chosen.devices * HOST_TIME_PER_DEVICE;
}

static selection with_device(const gpx_costs *costs, selection chosen, const double *fractions, uint32_t added) {
    bool has_link = false;
    for (uint32_t i = 0; i < costs->device_count; i++)
        has_link |= fractions[i] > 0 && costs->devices[i].link == costs->devices[added].link;
    return (selection){chosen.devices + 1, chosen.links + !has_link, chosen.speed + costs->devices[added].speed};
}

/* Adds the device that helps most, for as long as one does. Of like devices it takes the first, so that a repeated job
 * finds its memory where it left it. */
static selection select_devices(const gpx_costs *costs, const gpx_plan *plan, gpx_forecast forecast,
                                double *fractions) {
    selection chosen = {0};
    for (double time = DBL_MAX; time > (chosen.devices + 1) * HOST_TIME_PER_DEVICE;) {
        selection best = chosen;
        uint32_t added = 0;
        for (uint32_t i = 0; i < costs->device_count; i++) {
            if (fractions[i] > 0)
                continue;
            selection tried = with_device(costs, chosen, fractions, i);
            double tried_time = time_on(plan, forecast.work, tried), margin = best.devices > chosen.devices ? 1.1 : 1;
            if (best.devices == 0 || tried_time * margin < time) {
                best = tried;
                time = tried_time;
                added = i;
            }
        }
        if (best.devices == chosen.devices)
            break;
        chosen = best;
        fractions[added] = 1;
        if (forecast.wants_events && chosen.devices == 1 && time <= LONGEST_TIMED_ALONE)
            break;
    }
    return chosen;
}

bool gpx_costs_choose_devices(const gpx_costs *costs, const gpx_plan *plan, gpx_forecast forecast, double *fractions) {
    for (uint32_t i = 0; i < costs->device_count; i++)
        fractions[i] = !forecast.is_known;
    bool is_link_bound = false;
    if (forecast.is_known) {
        selection chosen = select_devices(costs, plan, forecast, fractions);
        is_link_bound = forecast.work / chosen.speed < link_time(plan, chosen);
    }

    double highest = 0, sum = 0;
    for (uint32_t i = 0; i < costs->device_count; i++)
        highest = larger(highest, fractions[i] * costs->devices[i].speed);
    for (uint32_t i = 0; i < costs->device_count; i++) {
        double speed = costs->devices[i].speed;
        /* What a slow device is late with, all wait for. */
        if (!is_link_bound)
            fractions[i] *= speed * 2 < highest ? speed * 0.75 : speed;
        sum += fractions[i];
    }
    for (uint32_t i = 0; i < costs->device_count; i++)
        fractions[i] /= sum;
    return is_link_bound;
}

static double kernel_time(gpx_timing timing) {
    return larger((double)timing.busy - (double)timing.chunks * TIMING_OVERHEAD, 1);
}

/* A small difference is left to the scheduler. Following it would resize the chunks, and their memory, in every run. */
static void correct_speed(gpx_device_rating *device, double measured, double most_change) {
    double ratio = measured / device->speed;
    if (larger(ratio, 1 / ratio) > LEAST_SPEED_CHANGE)
        device->speed *= ratio > most_change ? most_change : larger(ratio, 1 / most_change);
}

static double sum_of_speeds(const gpx_costs *costs) {
    double sum = 0;
    for (uint32_t i = 0; i < costs->device_count; i++)
        sum += costs->devices[i].speed;
    return sum;
}

/* Every record's cost is in terms of the speeds, so they must not drift together. */
static void rescale_speeds(gpx_costs *costs, double sum) {
    double least = highest_speed(costs) / SLOWEST_RATING;
    for (uint32_t i = 0; i < costs->device_count; i++)
        costs->devices[i].speed = larger(costs->devices[i].speed, least);
    double factor = sum / sum_of_speeds(costs);
    for (uint32_t i = 0; i < costs->device_count; i++)
        costs->devices[i].speed *= factor;
}

static void learn_times(gpx_costs *costs, gpx_cost_record *record, const gpx_timing *timings, bool is_task) {
    double speeds = 0, rates = 0;
    uint32_t takers = 0;
    bool is_telling = true;
    for (uint32_t i = 0; i < costs->device_count; i++) {
        if (timings[i].weight == 0)
            continue;
        takers++;
        speeds += costs->devices[i].speed;
        rates += (double)timings[i].weight / kernel_time(timings[i]);
        is_telling &= kernel_time(timings[i]) >= LEAST_TELLING_TIME * (double)timings[i].chunks;
    }
    if (takers == 0)
        return;
    double cost = speeds / rates, least_cost = -larger(-record->costs[0], -record->costs[1]);
    double all_speeds = sum_of_speeds(costs);
    /* Devices that shared a job compare directly. A task that one ran alone compares with those before it. */
    for (uint32_t i = 0; is_telling && i < costs->device_count; i++) {
        double rate = (double)timings[i].weight / kernel_time(timings[i]);
        if (rate > 0 && takers > 1)
            correct_speed(&costs->devices[i], cost * rate, MOST_SPEED_CHANGE);
        else if (rate > 0 && is_task && record->samples >= 2)
            correct_speed(&costs->devices[i], least_cost * rate, LEAST_SPEED_CHANGE);
    }
    rescale_speeds(costs, all_speeds);
    record->costs[record->samples++ % 2] = cost;
}

static double longest_without_kernels(const gpx_costs *costs, const gpx_plan *plan, const gpx_timing *timings) {
    double time = LEAST_KERNEL_BOUND_TIME + SLOWEST_TRANSFERS * link_time(plan, (selection){costs->device_count, 1});
    for (uint32_t i = 0; i < costs->device_count; i++)
        time += MOST_HOST_TIME_PER_CHUNK * (double)timings[i].chunks;
    return time;
}

void gpx_costs_learn(gpx_costs *costs, const gpx_plan *plan, gpx_forecast forecast, const gpx_timing *timings,
                     uint64_t duration) {
    gpx_cost_record *record = record_of(costs, forecast.key);
    bool is_telling = forecast.wants_events;
    if (!forecast.is_task) {
        /* A kernel's values may change what it costs, and then what was learnt is worse than nothing. */
        if (forecast.is_known && duration > 2 * record->duration + LEAST_SURPRISE)
            record->samples = 0;
        record->duration = duration;
        record->was_kernel_bound = (double)duration > longest_without_kernels(costs, plan, timings);
        is_telling |= record->was_kernel_bound && (record->runs > 1 || (double)duration > LONGEST_FIRST_USE);
    }
    if (is_telling)
        learn_times(costs, record, timings, forecast.is_task);
}
