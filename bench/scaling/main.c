/* Shows how jobs scale from one device to all of them. */
#include "harness/text.h"
#include "scaling/measure.h"

#include <locale.h>

static void add_series(results *all, const rig *on, const char *name, map job) {
    series *found = &all->jobs[all->job_count++];
    measure_series(on, name, job, found);
    if (!all->options->json)
        print_table(all, found);
}

static void run_built_in_jobs(results *all, const rig *on, gpx_module *module, size_t bytes) {
    add_series(all, on, "link-bound", rig_job(on, kernel_named(module, "scale"), bytes));
    map arithmetic = rig_job(on, kernel_named(module, "burn"), bytes / 8);
    make_arithmetic_bound(&arithmetic, all->machine);
    add_series(all, on, "arithmetic-bound", arithmetic);
}

static void run_users_job(results *all, const rig *on, gpx_module *module, size_t bytes) {
    map job = rig_job(on, kernel_named(module, all->options->entry), bytes);
    /* libgpx goes first: it refuses a kernel with other parameters, which a plain launch would run. */
    map_with_libgpx(&job).run(&job);
    uint64_t right_digest = digest_of_plain_run(&job);
    job.right_digest = &right_digest;
    add_series(all, on, all->options->entry, job);
}

static void open_chosen_devices(machine *devices, const options *chosen) {
    if (chosen->partitions == 0) {
        open_machine(devices, chosen->devices, MAX_DEVICES);
        return;
    }
    machine whole;
    open_machine(&whole, chosen->devices, chosen->devices ? MAX_DEVICES : 1);
    if (whole.count > 1)
        errx(EXIT_FAILURE, "--partitions divides one device, but --devices names %d", whole.count);
    partition_machine(devices, &whole, chosen->partitions);
    close_machine(&whole);
}

static void save_plot(const results *all) {
    FILE *svg = fopen(all->options->plot_file, "w");
    if (svg)
        write_plot(svg, all);
    if (!svg || fflush(svg) != 0 || ferror(svg) || fclose(svg) != 0)
        err(EXIT_FAILURE, "cannot write %s", all->options->plot_file);
}

int main(int argc, char **argv) {
    options chosen = parse_options(argc, argv);
    setlinebuf(stdout);
    /* The plot is UTF-8, whatever the terminal is. */
    setlocale(LC_CTYPE, "C.UTF-8");

    gpx_module *module;
    if (chosen.kernel_file)
        require(gpx_module_from_file(chosen.kernel_file, &module));
    else
        module = module_beside_program("kernels.ptx");
    machine devices;
    open_chosen_devices(&devices, &chosen);
    if (chosen.size_count == 0)
        chosen.sizes[chosen.size_count++] = devices.platform == ON_SIMULATOR ? 128 * KIB : 256 * MIB;
    if (!chosen.json)
        print_machine(&devices);

    rig on;
    open_rig(&on, &devices, &chosen);
    results all = {&chosen, &devices};
    for (int i = 0; i < chosen.size_count; i++)
        (chosen.kernel_file ? run_users_job : run_built_in_jobs)(&all, &on, module, chosen.sizes[i]);
    if (chosen.json)
        print_json(&all);
    if (chosen.plot_file)
        save_plot(&all);

    close_rig(&on);
    gpx_module_release(module);
    close_machine(&devices);
    if (fflush(stdout) != 0 || ferror(stdout))
        errx(EXIT_FAILURE, "cannot write the results to standard output");
    return EXIT_SUCCESS;
}
