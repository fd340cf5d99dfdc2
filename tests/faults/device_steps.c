/* Steps that use devices by hand. */
#include "faults/steps.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

gpx_status find_devices(handles *h) {
    (void)h;
    gpx_device_info info = {sizeof info};
    int count, index, possible, indices[2];
    GPX_TRY(gpx_driver_query(&(gpx_driver_info){sizeof(gpx_driver_info)}));
    GPX_TRY(gpx_device_count(&count));
    GPX_TRY(gpx_device_query(1, &info));
    GPX_TRY(gpx_device_query_peer(0, 1, &possible));
    GPX_TRY(gpx_device_find(info.pci_bus_id, &index));
    GPX_TRY(gpx_device_select(info.uuid, indices, 2, &count));
    assert_true(index == 1 && possible == 1 && count == 1 && indices[0] == 1);
    return GPX_OK;
}

gpx_status open_streams(handles *h) {
    for (int i = 0; i < 2; i++) {
        MAKE(h->devices[i], gpx_device_open(i, &h->devices[i]));
        MAKE(h->streams[i], gpx_stream_acquire(h->devices[i], i ? GPX_STREAM_HIGH_PRIORITY : 0, &h->streams[i]));
    }
    return GPX_OK;
}

gpx_status use_events(handles *h) {
    MAKE(h->wrapped, gpx_device_wrap(gpx_device_context(h->devices[0]), &h->wrapped));
    MAKE(h->wrapped_stream, gpx_stream_wrap(h->wrapped, NULL, &h->wrapped_stream));
    GPX_TRY(gpx_stream_local(h->streams[0], h, NULL, &(void **){0}));
    MAKE(h->events[0], gpx_event_record(h->streams[0], GPX_EVENT_TIMED, &h->events[0]));
    MAKE(h->events[1], gpx_event_record(h->wrapped_stream, GPX_EVENT_TIMED, &h->events[1]));
    GPX_TRY(gpx_stream_wait(h->streams[1], h->events[0]));
    GPX_TRY(gpx_stream_sync(h->streams[1]));
    GPX_TRY(gpx_event_sync(h->events[1]));
    GPX_TRY(gpx_event_query(h->events[0]));
    GPX_TRY(gpx_stream_query(h->streams[1]));
    return gpx_event_elapsed(h->events[0], h->events[1], &(double){0});
}

gpx_status use_partitions(handles *h) {
    MAKE(h->parts[0], gpx_device_partition(h->devices[1], 2, h->parts));
    GPX_TRY(gpx_device_get_info(h->parts[1], &(gpx_device_info){sizeof(gpx_device_info)}));
    GPX_TRY(gpx_device_check(h->parts[1]));
    GPX_TRY(gpx_device_enter(h->parts[1]));
    GPX_TRY(gpx_device_leave(h->parts[1]));
    gpx_stream *stream;
    GPX_TRY(gpx_stream_acquire(h->parts[0], 0, &stream));
    gpx_stream_release(stream);
    return GPX_OK;
}

gpx_status trim_devices(handles *h) {
    GPX_TRY(gpx_device_trim(h->devices[0]));
    return gpx_device_trim(h->devices[1]);
}

gpx_status load_modules(handles *h) {
    static const char image[] = ".version 8.0\n.target sm_75\n.address_size 64\n.visible .global .u32 word;\n";
    size_t size;
    MAKE(h->module, gpx_module_from_file(test_file("kernels/basic.ptx").text, &h->module));
    MAKE(h->other_module, gpx_module_from_image(image, sizeof image, &h->other_module));
    GPX_TRY(gpx_module_load(h->module, h->devices[1]));
    GPX_TRY(gpx_module_global(h->other_module, h->devices[0], "word", NULL, &size));
    assert_int_equal(size, 4);
    return GPX_OK;
}

gpx_status link_and_find_names(handles *h) {
    gpx_kernel *kernel;
    size_t size;
    int count;
    test_path file = test_file("modules/named.fatbin"); /* which has to be unpacked, and is built only with nvcc */
    if (access(file.text, R_OK) != 0)
        file = test_file("modules/named.ptx");
    MAKE(h->other_module, gpx_module_from_file(file.text, &h->other_module));
    MAKE(h->module, gpx_module_link(&h->other_module, 1, &h->module));
    GPX_TRY(gpx_module_global(h->module, h->devices[0], "inner::table", NULL, &size));
    GPX_TRY(gpx_module_list(h->module, h->devices[0], &kernel, 1, &count));
    GPX_TRY(gpx_module_kernel(h->module, "twice<float>", &kernel));
    gpx_kernel_info info = {sizeof info};
    GPX_TRY(gpx_kernel_get_info(kernel, h->devices[0], &info));
    assert_true(size == 12 && count == 12 && info.parameter_count == 2);
    return GPX_OK;
}

/* Compiling it in every run would take too long. */
gpx_status copy_source(handles *h) {
    (void)h;
    test_path folder = test_file("modules");
    gpx_module *module;
    gpx_status status = gpx_module_from_source("#include <named.cu>\n#include <absent.h>",
                                               TEST_LIST("-I", folder.text, "--pre-include=callee.cu", "-DA"), &module);
    if (status == GPX_OK)
        status = gpx_module_kernel(module, "twice<int>(int, int *)", &(gpx_kernel *){NULL});
    gpx_module_release(module);
    return status == GPX_ERROR_UNSUPPORTED ? GPX_OK : status;
}

static gpx_status allocate(handles *h, int device) {
    MAKE(h->on_device[device], gpx_alloc(h->streams[device], sizeof h->memory->x, &h->on_device[device]));
    return GPX_OK;
}

/* With more shared memory than a kernel gets without asking. */
gpx_status launch_kernel(handles *h) {
    gpx_kernel *kernel;
    uint32_t words = 10, *sum = h->memory->y;
    GPX_TRY(allocate(h, 0));
    GPX_TRY(gpx_fill(h->streams[0], h->on_device[0], "", 1, sizeof *sum));
    GPX_TRY(gpx_module_kernel(h->module, "sum_through_shared", &kernel));
    GPX_TRY(gpx_launch(h->streams[0], kernel, &(gpx_shape){.grid = {1}, .block = {256}, .shared_bytes = 64 * KIB},
                       (void *[]){&words, &h->on_device[0]}));
    GPX_TRY(gpx_copy(h->streams[0], sum, h->on_device[0], sizeof *sum));
    assert_int_equal(*sum, 45);
    return GPX_OK;
}

gpx_status copy_pageable(handles *h) {
    caller_memory *m = h->memory;
    renew(m, LARGE);
    GPX_TRY(allocate(h, 0));
    GPX_TRY(gpx_copy(h->streams[0], h->on_device[0], m->x, sizeof m->x));
    GPX_TRY(gpx_copy(h->streams[0], m->y, h->on_device[0], sizeof m->y));
    assert_same_bytes(m->y, m->x, sizeof m->y);
    return GPX_OK;
}

gpx_status copy_pinned(handles *h) {
    caller_memory *m = h->memory;
    size_t size = SMALL * sizeof *m->x;
    renew(m, SMALL);
    MAKE(h->on_host, gpx_host_alloc(h->devices[1], size, &h->on_host));
    GPX_TRY(gpx_copy(h->streams[0], h->on_host, m->x, size));
    GPX_TRY(gpx_copy(h->streams[0], h->on_device[0], h->on_host, size));
    GPX_TRY(gpx_copy(h->streams[0], m->y, h->on_device[0], size));
    assert_same_bytes(m->y, m->x, size);
    return GPX_OK;
}

gpx_status fill_memory(handles *h) {
    caller_memory *m = h->memory;
    renew(m, SMALL);
    GPX_TRY(gpx_fill(h->streams[0], h->on_device[0], m->x, 3 * sizeof *m->x, 5));
    GPX_TRY(gpx_copy(h->streams[0], m->y, h->on_device[0], 15 * sizeof *m->y));
    for (size_t i = 0; i < 15; i++)
        assert_int_equal(m->y[i], m->x[i % 3]);
    return GPX_OK;
}

gpx_status copy_between_devices(handles *h) {
    caller_memory *m = h->memory;
    size_t size = SMALL * sizeof *m->x;
    renew(m, SMALL);
    GPX_TRY(allocate(h, 0));
    GPX_TRY(allocate(h, 1));
    GPX_TRY(gpx_stream_sync(h->streams[1]));
    GPX_TRY(gpx_copy(h->streams[0], h->on_device[0], m->x, size));
    GPX_TRY(gpx_stream_sync(h->streams[0]));
    gpx_status status = gpx_copy(h->streams[1], h->on_device[1], h->on_device[0], size);
    if (status == GPX_OK)
        status = gpx_copy(h->streams[1], m->y, h->on_device[1], size);
    /* The first device's memory must outlast a copy that is still queued. Even a failed wait of the simulator waits. */
    if (status != GPX_OK)
        test_cu()->cuStreamSynchronize(gpx_stream_native(h->streams[1]));
    GPX_TRY(status);
    assert_same_bytes(m->y, m->x, size);
    return GPX_OK;
}
