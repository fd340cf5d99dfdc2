#include "base/json.h"
#include "scaling/results.h"

static void print_string(const char *key, const char *text) {
    printf("\"%s\": ", key);
    if (text)
        gpx_json_write_string(stdout, text);
    else
        printf("null");
    printf(", ");
}

static void print_spread(const char *key, spread values) {
    printf("\"%s\": {\"median\": %.6g, \"least\": %.6g, \"most\": %.6g}, ", key, values.median, values.least,
           values.most);
}

static void print_point(const point *at) {
    printf("    {\"devices\": %d, ", at->devices);
    print_spread("seconds", at->seconds);
    print_spread("speedup", at->speedup);
    printf("\"efficiency\": %.6g, \"plain_seconds\": %.6g, ", at->efficiency, at->plain_seconds);
    print_spread("gain_over_plain", at->gain_over_plain);
    printf("\"link_seconds\": %.6g, \"link_bytes_per_second\": %.6g, ", at->link_seconds, at->link_rate);
    printf("\"kernel_seconds\": %.6g, \"host_copy_seconds\": %.6g, ", at->kernel_seconds, at->host_copy_seconds);
    print_string("bound", at->bound);
    printf("\"bound_share\": %.6g}", at->bound_share);
}

static void print_series(const series *job, int point_count) {
    printf("  {");
    print_string("name", job->name);
    printf("\"bytes\": %zu, \"steps\": %u, \"runs\": [\n", job->bytes, job->steps);
    for (int i = 0; i < point_count; i++) {
        print_point(&job->points[i]);
        puts(i + 1 < point_count ? "," : "");
    }
    printf("  ]}");
}

void print_json(const results *all) {
    static const char *const platforms[] = {[ON_GPUS] = "gpus", [ON_VIEWS] = "views", [ON_SIMULATOR] = "simulator"};
    const machine *devices = all->machine;
    printf("{");
    print_string("ran_on", devices->kind);
    print_string("details", devices->details);
    print_string("platform", platforms[devices->platform]);
    printf("\"partitioned\": %s, ", devices->partitioned ? "true" : "false");
    print_string("memory", memory_kind(all));
    print_string("kernel_file", all->options->kernel_file);
    printf("\"rounds\": %d, \"jobs\": [\n", all->options->rounds);
    for (int i = 0; i < all->job_count; i++) {
        print_series(&all->jobs[i], devices->count);
        puts(i + 1 < all->job_count ? "," : "");
    }
    puts("]}");
}
