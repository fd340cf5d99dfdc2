#include "group/hazards.h"

void gpx_hazards_init(gpx_hazards *hazards) {
    *hazards = (gpx_hazards){PTHREAD_MUTEX_INITIALIZER};
    gpx_list_init(&hazards->running);
    gpx_list_init(&hazards->failed);
}

static void free_claim(gpx_claim *claim) {
    free(claim->footprint.items);
    free(claim);
}

void gpx_hazards_destroy(gpx_hazards *hazards) {
    gpx_hazards_begin_turn(hazards);
    pthread_mutex_destroy(&hazards->lock);
}

void gpx_hazards_add(gpx_hazards *hazards, gpx_claim *claim) {
    pthread_mutex_lock(&hazards->lock);
    gpx_list_append(&hazards->running, &claim->link);
    claim->is_listed = true;
    hazards->running_count++;
    hazards->shard_holders += claim->holds_shards;
    pthread_mutex_unlock(&hazards->lock);
}

void gpx_hazards_end(gpx_hazards *hazards, gpx_claim *claim, bool has_failed) {
    pthread_mutex_lock(&hazards->lock);
    gpx_list_remove(&claim->link);
    claim->is_listed = has_failed && !claim->is_forgiven;
    if (claim->is_listed) {
        gpx_list_append(&hazards->failed, &claim->link);
        hazards->failed_count++;
    }
    hazards->running_count--;
    hazards->shard_holders -= claim->holds_shards;
    pthread_mutex_unlock(&hazards->lock);
    gpx_counter_advance(&hazards->endings);
}

void gpx_hazards_collect(gpx_hazards *hazards, gpx_claim *claim) {
    pthread_mutex_lock(&hazards->lock);
    hazards->has_collected = claim->is_collected = true;
    pthread_mutex_unlock(&hazards->lock);
}

void gpx_hazards_begin_turn(gpx_hazards *hazards) {
    if (!hazards->has_collected)
        return;
    pthread_mutex_lock(&hazards->lock);
    hazards->has_collected = false;
    for (gpx_link *link = hazards->running.next; link != &hazards->running; link = link->next) {
        gpx_claim *claim = GPX_OWNER_OF(link, gpx_claim, link);
        claim->is_forgiven = claim->is_collected;
    }
    for (gpx_link *link = hazards->failed.next, *next; link != &hazards->failed; link = next) {
        next = link->next;
        gpx_claim *claim = GPX_OWNER_OF(link, gpx_claim, link);
        if (!claim->is_collected)
            continue;
        gpx_list_remove(link);
        hazards->failed_count--;
        claim->is_listed = false;
        if (claim->is_orphaned)
            free_claim(claim);
    }
    pthread_mutex_unlock(&hazards->lock);
}

void gpx_hazards_discard(gpx_hazards *hazards, gpx_claim *claim) {
    if (!claim)
        return;
    pthread_mutex_lock(&hazards->lock);
    bool is_listed = claim->is_listed;
    if (is_listed)
        hazards->has_collected = claim->is_collected = claim->is_orphaned = true;
    pthread_mutex_unlock(&hazards->lock);
    if (!is_listed)
        free_claim(claim);
}

static bool conflicts(gpx_access later, const gpx_claim *claim) {
    GPX_EACH (earlier, &claim->footprint)
        if ((earlier->writes || (later.writes && !earlier->is_copied)) &&
            gpx_may_overlap(earlier->region, later.region))
            return true;
    return false;
}

static bool any_conflicts(gpx_hazards *hazards, const gpx_link *claims, gpx_access access) {
    pthread_mutex_lock(&hazards->lock);
    const gpx_link *link = claims->next;
    while (link != claims && !conflicts(access, GPX_OWNER_OF(link, gpx_claim, link)))
        link = link->next;
    pthread_mutex_unlock(&hazards->lock);
    return link != claims;
}

gpx_status gpx_await_access(gpx_hazards *hazards, gpx_access access) {
    for (;;) {
        uint32_t seen = gpx_counter_read(&hazards->endings);
        if (hazards->running_count == 0 || !any_conflicts(hazards, &hazards->running, access))
            break;
        gpx_counter_await(&hazards->endings, seen, GPX_SPIN_FOR_A_TASK);
    }
    if (access.reads && hazards->failed_count > 0 &&
        any_conflicts(hazards, &hazards->failed, (gpx_access){access.region, .reads = true}))
        return GPX_FAIL(GPX_ERROR_CANCELLED, "this needs the output of a task that failed or was cancelled: "
                                             "gpx_task_wait on that task tells why");
    return GPX_OK;
}

gpx_status gpx_await_footprint(gpx_hazards *hazards, const gpx_footprint *footprint) {
    gpx_status status = GPX_OK;
    GPX_EACH (access, footprint)
        if (gpx_await_access(hazards, *access) != GPX_OK)
            status = GPX_ERROR_CANCELLED;
    return status;
}

static void await_below(gpx_hazards *hazards, const _Atomic uint32_t *count, uint32_t limit) {
    for (uint32_t seen = gpx_counter_read(&hazards->endings); *count >= limit;
         seen = gpx_counter_read(&hazards->endings))
        gpx_counter_await(&hazards->endings, seen, GPX_SPIN_FOR_A_TASK);
}

void gpx_await_shard_holders(gpx_hazards *hazards) {
    await_below(hazards, &hazards->shard_holders, 1);
}

void gpx_await_fewer_tasks(gpx_hazards *hazards, uint32_t than) {
    await_below(hazards, &hazards->running_count, than);
}
