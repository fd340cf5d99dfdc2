/* gpx-info: describes the driver and its devices. It makes no context, so it disturbs no other process. */
#include "base/json.h"

#include <gpx/gpx.h>

#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };
enum { MODE_PROHIBITED = 2, MODE_EXCLUSIVE = 3 };

typedef struct device_report {
    gpx_device_info info;
    int *peers;
    int peer_count;
} device_report;

typedef struct report {
    gpx_driver_info driver;
    bool has_driver;
    device_report *devices;
    int device_count;
    gpx_status status;
    const char *problem; /* why no GPU is usable, or NULL if one is */
} report;

static const char usage[] = "usage: gpx-info [--json]\n"
                            "\n"
                            "Prints the CUDA driver's version and path, and each device with its memory, UUID,\n"
                            "NUMA node and peers.\n"
                            "\n"
                            "  --json   print one JSON object, with a \"devices\" list\n"
                            "  --help   print this text\n"
                            "\n"
                            "Exits with 0 if there is a usable GPU, 1 if there is none, and 2 for a bad argument.\n";

static void *allocate(int count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (!memory)
        err(EXIT_FAILURE, "cannot list the devices");
    return memory;
}

static gpx_status survey_device(int index, int device_count, device_report *device) {
    device->info.struct_size = sizeof device->info;
    device->peers = allocate(device_count, sizeof *device->peers);
    gpx_status status = gpx_device_query(index, &device->info);
    for (int peer = 0; peer < device_count && status == GPX_OK; peer++) {
        int possible = 0;
        if (peer != index)
            status = gpx_device_query_peer(index, peer, &possible);
        if (possible)
            device->peers[device->peer_count++] = peer;
    }
    return status;
}

/* After a failure the report holds what was found before it. */
static gpx_status survey(report *found) {
    found->driver.struct_size = sizeof found->driver;
    gpx_status status = gpx_driver_query(&found->driver);
    if (status != GPX_OK)
        return status;
    found->has_driver = true;

    int count = 0;
    status = gpx_device_count(&count);
    if (status != GPX_OK)
        return status;
    found->devices = allocate(count, sizeof *found->devices);
    for (int i = 0; i < count; i++) {
        status = survey_device(i, count, &found->devices[i]);
        if (status != GPX_OK) {
            free(found->devices[i].peers);
            return status;
        }
        found->device_count++;
    }
    return GPX_OK;
}

static bool all_prohibited(const report *found) {
    for (int i = 0; i < found->device_count; i++)
        if (found->devices[i].info.compute_mode != MODE_PROHIBITED)
            return false;
    return true;
}

static void release_report(report *found) {
    for (int i = 0; i < found->device_count; i++)
        free(found->devices[i].peers);
    free(found->devices);
}

static const char *mode_name(int32_t mode) {
    return mode == MODE_PROHIBITED ? "prohibited" : mode == MODE_EXCLUSIVE ? "exclusive" : "shared";
}

static void print_version(void) {
    uint32_t version = gpx_version();
    printf("%" PRIu32 ".%" PRIu32 ".%" PRIu32, version / 65536, version / 256 % 256, version % 256);
}

static void print_peers(const device_report *device) {
    for (int i = 0; i < device->peer_count; i++)
        printf("%s%d", i ? ", " : "", device->peers[i]);
}

/* A path may hold any bytes, and a terminal would obey the control characters among them. */
static void print_line(FILE *out, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(out, iscntrl(*c) ? "\\x%02x" : "%c", *c);
    fputc('\n', out);
}

static void print_text_device(const device_report *device) {
    const gpx_device_info *info = &device->info;
    printf("\nDevice %d: ", info->index);
    print_line(stdout, info->name);
    printf("  Memory     %" PRIu64 " MiB\n", info->memory_bytes >> 20);
    printf("  Compute    %d.%d, %d multiprocessors, %s\n", info->compute_major, info->compute_minor,
           info->multiprocessors, mode_name(info->compute_mode));
    printf("  UUID       %s\n", info->uuid);
    printf("  PCI bus    %s\n", info->pci_bus_id);
    if (info->numa_node < 0)
        printf("  NUMA node  unknown\n");
    else
        printf("  NUMA node  %d\n", info->numa_node);
    printf("  Peers      %s", device->peer_count ? "" : "none");
    print_peers(device);
    putchar('\n');
}

static void print_text(const report *found) {
    printf("libgpx ");
    print_version();
    putchar('\n');
    if (found->has_driver) {
        printf("Driver for CUDA %d.%d: ", found->driver.major, found->driver.minor);
        print_line(stdout, found->driver.path);
    }
    for (int i = 0; i < found->device_count; i++)
        print_text_device(&found->devices[i]);
}

static void print_json_text(const char *before, const char *key, const char *value) {
    printf("%s\"%s\": ", before, key);
    gpx_json_write_string(stdout, value);
}

static void print_json_device(const device_report *device) {
    const gpx_device_info *info = &device->info;
    printf("{\"index\": %d", info->index);
    print_json_text(", ", "name", info->name);
    print_json_text(", ", "uuid", info->uuid);
    print_json_text(", ", "pci_bus_id", info->pci_bus_id);
    printf(", \"memory_bytes\": %" PRIu64, info->memory_bytes);
    printf(", \"compute_major\": %d, \"compute_minor\": %d", info->compute_major, info->compute_minor);
    printf(", \"multiprocessors\": %d", info->multiprocessors);
    print_json_text(", ", "compute_mode", mode_name(info->compute_mode));
    if (info->numa_node < 0)
        printf(", \"numa_node\": null");
    else
        printf(", \"numa_node\": %d", info->numa_node);
    printf(", \"peers\": [");
    print_peers(device);
    printf("]}");
}

static void print_json(const report *found) {
    printf("{\n  \"version\": \"");
    print_version();
    printf("\",\n  \"driver\": ");
    if (found->has_driver) {
        print_json_text("{", "path", found->driver.path);
        printf(", \"major\": %d, \"minor\": %d}", found->driver.major, found->driver.minor);
    } else {
        printf("null");
    }
    printf(",\n  \"devices\": [");
    for (int i = 0; i < found->device_count; i++) {
        printf("%s\n    ", i ? "," : "");
        print_json_device(&found->devices[i]);
    }
    printf("%s],\n  \"error\": ", found->device_count ? "\n  " : "");
    if (found->problem) {
        print_json_text("{", "status", gpx_status_name(found->status));
        print_json_text(", ", "message", found->problem);
        putchar('}');
    } else {
        printf("null");
    }
    printf("\n}\n");
}

static bool wants_json(int argc, char **argv) {
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool json = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (option != 'j')
            errx(EXIT_USAGE, "see 'gpx-info --help'");
        json = true;
    }
    if (optind < argc)
        errx(EXIT_USAGE, "unexpected argument '%s': see 'gpx-info --help'", argv[optind]);
    return json;
}

int main(int argc, char **argv) {
    bool json = wants_json(argc, argv);

    report found = {0};
    found.status = survey(&found);
    if (found.status != GPX_OK) {
        found.problem = gpx_last_error();
    } else if (all_prohibited(&found)) {
        found.status = GPX_ERROR_BUSY;
        found.problem = "every GPU's compute mode prohibits its use: as root, run 'nvidia-smi -c DEFAULT'";
    }

    if (json)
        print_json(&found);
    else
        print_text(&found);
    release_report(&found);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the report");

    if (!found.problem)
        return EXIT_SUCCESS;
    fputs("gpx-info: no usable GPU: ", stderr);
    print_line(stderr, found.problem);
    fputs("To run a program on simulated GPUs instead: gpx-sim -n 4 PROGRAM\n", stderr);
    return EXIT_FAILURE;
}
