#include "simulated/image.h"

#include "ptx/ptx.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define FATBIN_WRAPPER_MAGIC "\xb1\x43\x62\x46"
enum { MAGIC_SIZE = 4, FATBIN_PTX = 1, FATBIN_COMPRESSED = 0xf000 };

typedef struct fatbin_wrapper {
    uint32_t magic, version;
    const char *fatbin;
} fatbin_wrapper;

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} fatbin_header;

typedef struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t unused[3], target;
    uint64_t name, flags;
} fatbin_entry;

/* The uncompressed PTX with the highest target that the device can run. */
static const char *best_ptx_in_fatbin(const char *fatbin, int capability) {
    fatbin_header header;
    memcpy(&header, fatbin, sizeof header);
    const char *best = NULL, *at = fatbin + header.header_size;
    uint32_t best_target = 0;
    for (uint64_t left = header.size; left >= sizeof(fatbin_entry);) {
        fatbin_entry entry;
        memcpy(&entry, at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > left || entry.size > left - entry.header_size)
            break;
        const char *text = at + entry.header_size;
        if (entry.kind == FATBIN_PTX && !(entry.flags & FATBIN_COMPRESSED) && entry.target <= (uint32_t)capability &&
            entry.target >= best_target && memchr(text, '\0', entry.size)) {
            best = text;
            best_target = entry.target;
        }
        at = text + entry.size;
        left -= entry.header_size + entry.size;
    }
    return best;
}

/* CUDA 12.0 reads ISA 8.0 and 13.0 reads 9.0. Each minor release but 12.6 added one. */
static int newest_isa(int driver_version) {
    int major = driver_version / 1000, minor = driver_version % 1000 / 10;
    return (major - 4) * 10 + minor - (major == 12 && minor >= 6);
}

CUresult image_find_ptx(const void *image, int capability, int driver_version, const char **ptx, char *log,
                        size_t log_size) {
    const char *text = image;
    if (strncmp(text, FATBIN_WRAPPER_MAGIC, MAGIC_SIZE) == 0) {
        fatbin_wrapper wrapper;
        memcpy(&wrapper, image, sizeof wrapper);
        text = wrapper.fatbin;
    }
    if (strncmp(text, ELFMAG, SELFMAG) == 0) {
        snprintf(log, log_size, "gpx-sim runs PTX, and cannot run a cubin");
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    }
    if (strncmp(text, FATBIN_MAGIC, MAGIC_SIZE) == 0 && !(text = best_ptx_in_fatbin(text, capability))) {
        snprintf(log, log_size, "gpx-sim found no uncompressed PTX for sm_%d in the fatbin", capability);
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    }

    ptx_header header;
    if (!ptx_read_header(text, &header)) {
        snprintf(log, log_size, "Missing .version or .target directive at the start of the PTX");
        return CUDA_ERROR_INVALID_PTX;
    }
    int newest = newest_isa(driver_version);
    if (header.version > newest) {
        snprintf(log, log_size, "Unsupported .version %d.%d; current version is '%d.%d'", header.version / 10,
                 header.version % 10, newest / 10, newest % 10);
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    }
    if (header.target > capability) {
        snprintf(log, log_size, "The .target sm_%d is higher than the device's sm_%d", header.target, capability);
        return CUDA_ERROR_INVALID_PTX;
    }
    *ptx = text;
    return CUDA_SUCCESS;
}
