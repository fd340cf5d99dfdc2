#include "harness/text.h"
#include "scaling/results.h"

static void print_point(const point *at) {
    char range[32];
    snprintf(range, sizeof range, "(%.2f-%.2f)", at->speedup.least, at->speedup.most);
    printf("%3d %9s %5.2f %-13s %4.0f%%", at->devices, seconds_text(at->seconds.median).text, at->speedup.median, range,
           100 * at->efficiency);
    printf(" | %9s %5.2f", seconds_text(at->plain_seconds).text, at->gain_over_plain.median);
    printf(" | %9s %5.1f %9s %11s", seconds_text(at->link_seconds).text, at->link_rate / 1e9,
           seconds_text(at->kernel_seconds).text,
           at->host_copy_seconds > 0 ? seconds_text(at->host_copy_seconds).text : "none");
    printf(" | %s (%.0f%%)\n", at->bound, 100 * at->bound_share);
}

void print_table(const results *all, const series *job) {
    printf("\n%s: %s of %s memory each way", job->name, bytes_text(job->bytes).text, memory_kind(all));
    if (job->steps > 0)
        printf(", %u additions per item", job->steps);
    puts(all->machine->platform == ON_SIMULATOR ? " (simulated times)" : "");
    printf("%3s %9s %-14s %10s | %9s %5s | %9s %5s %9s %11s | %s\n", "n", "libgpx", " speed-up", "efficiency", "plain",
           "gain", "link", "GB/s", "kernel", "host copies", "bound by");
    for (int i = 0; i < all->machine->count; i++)
        print_point(&job->points[i]);
}
