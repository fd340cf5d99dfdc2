/* What GPX_TRACE costs. A group reads the variable when it opens, so one process can have both kinds. */
#include "targets/cases.h"

#include <stdio.h>
#include <sys/stat.h>

static off_t size_of_file(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0)
        err(EXIT_FAILURE, "%s", path);
    return file.st_size;
}

/* An empty path turns tracing off. */
static void set_trace(const char *path) {
    if (setenv("GPX_TRACE", path, 1) != 0)
        err(EXIT_FAILURE, "setenv");
}

static void race_traced(setup *run, gpx_group *traced_group, const char *path, size_t bytes, int repeats) {
    map untraced = scale_job(run, shared_pageable(run, bytes), bytes, NULL), traced = untraced;
    traced.group = traced_group;
    char name[64];
    snprintf(name, sizeof name, "%s traced", bytes_text(bytes).text);
    contender all[] = {renamed(map_with_libgpx(&traced), name), renamed(map_with_libgpx(&untraced), "untraced")};
    all[0].repeats = all[1].repeats = repeats;
    off_t before = size_of_file(path);
    run_race(run, all, COUNT_OF(all));
    if (size_of_file(path) <= before)
        errx(EXIT_FAILURE, "the traced jobs wrote no trace");
    print_ratio(&all[0], &all[1], FOR_INFORMATION);
}

void case_trace(setup *run) {
    const char *users = getenv("GPX_TRACE");
    if (users && *users) {
        puts("left out, because GPX_TRACE is set for the whole run");
        return;
    }
    puts("the job from malloc memory, with its timeline going to a temporary file");
    FILE *file = tmpfile();
    if (!file)
        err(EXIT_FAILURE, "cannot make a temporary file");
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    set_trace(path);
    gpx_group *traced = open_group(&run->machine, 1);
    set_trace("");
    race_traced(run, traced, path, run->size, 1);
    race_traced(run, traced, path, 4 * KIB, is_simulated(run) ? 1 : 200);
    gpx_group_release(traced);
    fclose(file);
}
