/* Lists the GPUs. This makes no context, so it takes no device memory and disturbs no other process. */
#include "common.h"

#include <inttypes.h>
#include <stdio.h>

int main(void) {
    int count;
    check(gpx_device_count(&count));
    for (int index = 0; index < count; index++) {
        gpx_device_info info = {.struct_size = sizeof info};
        check(gpx_device_query(index, &info));
        printf("device %d: %s, sm_%d%d, %d multiprocessors, %" PRIu64 " MiB, %s, %s\n", index, info.name,
               info.compute_major, info.compute_minor, info.multiprocessors, info.memory_bytes >> 20, info.pci_bus_id,
               info.uuid);
        if (has_context(index))
            fail("listing device %d made a context", index);
    }
    return 0;
}
