#include "device/place.h"
#include "dispatch/array.h"
#include "dispatch/results.h"
#include "dispatch/run.h"

static gpx_status describe_array(void *group, const gpx_array *array, gpx_array_layout *layout) {
    if (array->group != group)
        return GPX_FAIL(GPX_ERROR_INVALID, "the array belongs to another group");
    *layout = array->layout;
    return GPX_OK;
}

static gpx_status locate(void *group, const void *start, uint64_t size, bool *is_pinned) {
    (void)group;
    gpx_place place;
    GPX_TRY(gpx_locate(start, size, "a host array", &place));
    if (place.kind == GPX_MEMORY_DEVICE)
        return GPX_FAIL(GPX_ERROR_INVALID,
                        "%p is device memory, on device %d; a job takes host memory, or arrays from gpx_array_create",
                        start, place.index);
    *is_pinned = place.kind == GPX_MEMORY_PINNED;
    return GPX_OK;
}

static void for_each_array(const gpx_plan *plan, void (*apply)(gpx_array *)) {
    for (uint32_t i = 0; plan->has_arrays && i < plan->job.arg_count; i++)
        if (plan->args[i].spec.array)
            apply(plan->args[i].spec.array);
}

static gpx_status run_in_turn(gpx_group *group, gpx_plan *plan) {
    if (plan->job.items == 0) {
        gpx_results_begin(plan);
        return GPX_OK;
    }
    for_each_array(plan, gpx_array_retain);
    gpx_turn_take(&group->turns);
    gpx_status status = gpx_run(group, plan);
    gpx_turn_end(&group->turns);
    for_each_array(plan, gpx_array_release);
    return status;
}

gpx_status gpx_scatter_gather(gpx_group *group, const gpx_job *job) {
    GPX_REQUIRE(group);
    GPX_REQUIRE(job);
    GPX_TRY(gpx_check_may_take_turn());
    GPX_TRY(gpx_check_no_fault());
    gpx_group_retain(group);
    gpx_plan plan;
    gpx_status status = gpx_plan_make(job, &(gpx_surroundings){describe_array, locate, group}, &plan);
    if (status == GPX_OK)
        status = run_in_turn(group, &plan);
    gpx_plan_destroy(&plan);
    gpx_group_release(group);
    return status;
}
