#include "simulated/backing.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* As a float or a double the poison is huge, so a sum that starts from it cannot look right. */
enum { POISON = 0xfb, ALIGNMENT = 512, LARGEST_FILLED = 128 * 1024, POISON_FILE_SIZE = 4 * 1024 * 1024 };

static int poison_file(void) {
    static int file = -1;
    if (file >= 0)
        return file;
    int made = memfd_create("gpx-sim poison", MFD_CLOEXEC);
    char block[4096];
    memset(block, POISON, sizeof block);
    for (size_t size = 0; made >= 0 && size < POISON_FILE_SIZE; size += sizeof block) {
        if (write(made, block, sizeof block) != sizeof block) {
            close(made);
            return -1;
        }
    }
    return file = made;
}

/* Tiles the range with copy-on-write views of one small file. */
static bool map_poison(char *data, size_t size) {
    int file = poison_file();
    for (size_t offset = 0; offset < size; offset += POISON_FILE_SIZE)
        if (mmap(data + offset, MIN(size - offset, POISON_FILE_SIZE), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) == MAP_FAILED)
            return false;
    return true;
}

void *backing_create(size_t size) {
    void *data;
    if (size <= LARGEST_FILLED)
        return posix_memalign(&data, ALIGNMENT, size) ? NULL : memset(data, POISON, size);

    data = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    if (!map_poison(data, size)) {
        munmap(data, size);
        return NULL;
    }
    return data;
}

void backing_free(void *data, size_t size) {
    if (size <= LARGEST_FILLED)
        free(data);
    else
        munmap(data, size);
}
