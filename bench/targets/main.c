/* Measures libgpx against each of its performance targets. */
#include "targets/cases.h"

#include <stdio.h>
#include <string.h>

typedef struct named_case {
    const char *name;
    void (*run)(setup *run);
    const char *summary;
    int rounds;
    bool only_by_name;
} named_case;

static const named_case cases[] = {
    {"pageable", case_pageable, "y = 2x + 1 from malloc memory, against plain calls and the link", 7},
    {"pinned", case_pinned, "the same from pinned memory", 7},
    {"untouched", case_untouched, "the same into pages that were never touched", 3},
    {"two-cpus", case_two_cpus, "the same in a process that is confined to 2 CPUs", 3},
    {"sizes", case_sizes, "the same from 4 KiB up, in steps of 4", 9},
    {"overlap", case_overlap, "a job whose kernels take as long as its transfers", 5},
    {"copy", case_copy, "gpx_copy each way, against the driver", 5},
    {"partitions", case_partitions, "an arithmetic-bound job on 8 partitions against one of them", 5},
    {"repeats", case_repeats, "a repeated link-bound job on 2, 4 and 8 partitions against the whole GPU", 9},
    {"frames", case_frames, "a stream of frames as tasks, against streams by hand and plain calls", 9},
    {"trace", case_trace, "jobs with GPX_TRACE set against the same without", 9},
    {"launch", case_launch, "gpx_launch against cuLaunchKernel", 801},
    {"lookup", case_lookup, "gpx_kernel_function against cuModuleGetFunction", 15},
    {"reading", case_reading, "reading a module's PTX against its uncached load", 9},
    {"lease", case_lease, "a stream's lease against its creation", 15},
    {"threads", case_threads, "look-ups and leases on up to 16 threads against one", 9},
    {"idle", case_idle, "the CPU time of a process whose group is idle", 1},
    {"memory", case_memory, "pinned staging, and what a repeated job allocates and loads", 1},
    {"shapes", case_shapes, "a 2-D job against its 1-D twin, on pinned and on resident arrays", 9},
    {"filter", case_filter, "a 5x5 filter over pageable rows, against plain calls", 3},
    {"jacobi", case_jacobi, "Jacobi steps on resident arrays, against a bare launch loop", 5},
    {"jacobi-loop", case_jacobi_loop, "Jacobi as a loop, against a hand-built graph", 9},
    {"cg", case_cg, "conjugate gradient as a loop, against a hand-built graph", 25},
    {"cg-large", case_cg_large, "the same on a large matrix: 8 partitions against the whole GPU", 5},
    {"cg-bits", case_cg_bits, "that it gives the same bits on 1, 2, 3, 4 and 8 partitions", 1},
    {"k-means", case_k_means, "k-means as a loop, against bare launches", 15},
    {"monte-carlo", case_monte_carlo, "Monte Carlo on 8 partitions against one of them", 3},
    {"huge-job", case_huge_job, "a job of more than 2^32 items, with every byte checked", 1},
    {"huge-copy", case_huge_copy, "copies of more than 4 GiB, with every byte checked", 1},
    {"growth", case_growth, "time and memory at ten times the chunks, modules and streams", 3},
    {"staging", case_staging, "the large job under each variant of staging, and under the library's choice", 7, true},
    {"busy", case_busy, "the same while a quarter of the CPUs fight for the cache and the memory", 7, true},
    {"unequal", case_unequal, "all devices against the ideal time, as under gpx-sim --speeds 1,1,4", 3, true},
};

typedef struct choices {
    size_t size;
    int rounds;
    bool any_named, named[COUNT_OF(cases)];
} choices;

static void name_case(const struct argp_state *parser, choices *chosen, const char *name) {
    for (int i = 0; i < COUNT_OF(cases); i++) {
        if (strcmp(cases[i].name, name) == 0) {
            chosen->any_named = chosen->named[i] = true;
            return;
        }
    }
    argp_error(parser, "there is no case '%s'; --list shows them", name);
}

static error_t parse_option(int key, char *text, struct argp_state *parser) {
    choices *chosen = parser->input;
    switch (key) {
    case 'l':
        for (int i = 0; i < COUNT_OF(cases); i++)
            printf("%-12s %s%s\n", cases[i].name, cases[i].summary, cases[i].only_by_name ? " (only if named)" : "");
        exit(EXIT_SUCCESS);
    case 'r':
        chosen->rounds = parse_count(parser, "--rounds", text, MAX_ROUNDS);
        return 0;
    case 's':
        chosen->size = parse_size(parser, "--size", text);
        return 0;
    case ARGP_KEY_ARG:
        name_case(parser, chosen, text);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"list", 'l', NULL, 0, "List the cases"},
    {"rounds", 'r', "N", 0, "Timed rounds in every case (default: each has its own)"},
    {"size", 's', "BYTES", 0, "The large job's input (default 1G; on the simulator 64K)"},
    {0},
};

static const struct argp command_line = {
    options, parse_option, "[CASE...]",
    "Measures libgpx against its performance targets, on the first device of GPX_DEVICES. With no CASE it runs them "
    "all, which needs about 13 GiB of host memory and 12 GiB on the device."
    "\vTimes are medians. A ratio is the median of the rounds' ratios, with their range. Targets are judged only on a "
    "GPU, at the size that they speak of. The exit status is not 0 if a result is wrong or a case cannot run; a missed "
    "target does not change it."};

int main(int argc, char **argv) {
    choices chosen = {0};
    argp_parse(&command_line, argc, argv, 0, NULL, &chosen);
    setlinebuf(stdout);

    setup run;
    open_setup(&run, chosen.size);
    print_machine(&run.machine);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        if (chosen.any_named ? !chosen.named[i] : cases[i].only_by_name)
            continue;
        run.rounds = chosen.rounds ? chosen.rounds : cases[i].rounds;
        printf("%s: ", cases[i].name);
        double start = seconds_now();
        cases[i].run(&run);
        printf("  (the case took %s)\n", seconds_text(seconds_now() - start).text);
    }
    close_setup(&run);
    return EXIT_SUCCESS;
}
