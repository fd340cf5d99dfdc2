#include "scaling/options.h"

#include "harness/machine.h"
#include "harness/race.h"
#include "harness/text.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEVICES = 256, PARTITIONS, SIZES, PINNED, ROUNDS, KERNEL, ENTRY, JSON, PLOT };

static const struct argp_option table[] = {
    {NULL, 0, NULL, 0, "Where to run:"},
    {"devices", DEVICES, "LIST", 0, "Indices, UUIDs or PCI ids (default: GPX_DEVICES, else every GPU)"},
    {"partitions", PARTITIONS, "N", 0, "Divide the first device into N equal partitions, and use those"},
    {NULL, 0, NULL, 0, "What to run:"},
    {"sizes", SIZES, "LIST", 0, "Up to four sizes of x, such as 16M,1G (default 256M; on the simulator 128K)"},
    {"pinned", PINNED, NULL, 0, "Keep x and y in pinned memory, not in malloc memory"},
    {"rounds", ROUNDS, "N", 0, "Timed rounds (default 5)"},
    {"kernel", KERNEL, "FILE", 0, "Run your own kernel instead, from a PTX, cubin, fatbin or .cu file"},
    {"entry", ENTRY, "NAME", 0, "Its name in that file"},
    {NULL, 0, NULL, 0, "Output:"},
    {"json", JSON, NULL, 0, "Print JSON, not tables"},
    {"plot", PLOT, "FILE.svg", 0, "Draw the speed-ups beside the ideal line"},
    {0},
};

static const char manual[] =
    "Shows how jobs scale from 1 to N devices, and what holds them back. One job is bound by the link: y = 2x + 1. "
    "The other is bound by arithmetic, and takes an eighth of the size."
    "\v"
    "Each job runs from host to host, through libgpx and through plain driver calls (a thread and an even share for "
    "each device, with device memory allocated beforehand). Its stages also run alone, on even shares: the link "
    "(pinned copies both ways at once), the kernel, and the host copies that stage pageable memory. The slowest stage "
    "is the bound. Its percentage is its time over the job's: a low one means that fixed costs take the rest.\n\n"
    "All take turns in each round. Times are medians, and a ratio is the median of the rounds' ratios. Every result is "
    "checked. The exit status is not 0 if one is wrong or a device cannot run. x and y must fit on the first "
    "device.\n\n"
    "Your own kernel has this signature, and gets at least n threads along x, in blocks of 256:\n\n"
    "  extern \"C\" __global__\n"
    "  void NAME(const float *x, float *y, size_t n)\n\n"
    "n may also be an int. Each x is from 0 up to 1. The kernel must write every y[i] for i < n, as a function of x[i] "
    "alone: its results "
    "must match those of one plain launch on the first device, bit for bit.";

static void parse_sizes(const struct argp_state *parser, options *chosen, char *list) {
    chosen->size_count = 0;
    while (list) {
        if (chosen->size_count == MAX_SIZES)
            argp_error(parser, "--sizes takes at most %d sizes", MAX_SIZES);
        chosen->sizes[chosen->size_count++] = parse_size(parser, "--sizes", strsep(&list, ","));
    }
}

/* Finds the usual mistakes before the long run, and leaves an earlier plot as it is until there is a new one. */
static void check_plot_file(const struct argp_state *parser, const char *path) {
    const char *extension = strrchr(path, '.');
    if (!extension || strcasecmp(extension, ".svg") != 0)
        argp_error(parser, "--plot writes SVG, so it takes a name that ends in .svg, not '%s'", path);
    struct stat found;
    if (stat(path, &found) == 0 && S_ISDIR(found.st_mode))
        argp_failure(parser, EXIT_FAILURE, EISDIR, "cannot write %s", path);
    if (access(path, W_OK) != 0 && (errno != ENOENT || access(dirname(strdupa(path)), W_OK) != 0))
        argp_failure(parser, EXIT_FAILURE, errno, "cannot write %s", path);
}

static error_t parse_option(int key, char *text, struct argp_state *parser) {
    options *chosen = parser->input;
    switch (key) {
    case DEVICES:
        chosen->devices = text;
        return 0;
    case PARTITIONS:
        chosen->partitions = parse_count(parser, "--partitions", text, MAX_DEVICES);
        return 0;
    case SIZES:
        parse_sizes(parser, chosen, text);
        return 0;
    case PINNED:
        chosen->pinned = true;
        return 0;
    case ROUNDS:
        chosen->rounds = parse_count(parser, "--rounds", text, MAX_ROUNDS);
        return 0;
    case KERNEL:
        chosen->kernel_file = text;
        return 0;
    case ENTRY:
        chosen->entry = text;
        return 0;
    case JSON:
        chosen->json = true;
        return 0;
    case PLOT:
        check_plot_file(parser, text);
        chosen->plot_file = text;
        return 0;
    case ARGP_KEY_END:
        if (!chosen->kernel_file != !chosen->entry)
            argp_error(parser, "--kernel and --entry go together");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

options parse_options(int argc, char **argv) {
    options chosen = {.rounds = 5};
    argp_parse(&(struct argp){table, parse_option, NULL, manual}, argc, argv, 0, NULL, &chosen);
    return chosen;
}
