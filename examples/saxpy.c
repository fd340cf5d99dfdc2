/* y = a * x + y on every GPU.  usage: saxpy saxpy.ptx */
#include <gpx/gpx.h>
#include <stdio.h>

enum { N = 1 << 20 };
static float a = 2, x[N], y[N];

int main(int argc, char **argv) {
    for (int i = 0; i < N; i++)
        x[i] = (float)i, y[i] = 1;

    gpx_group *gpus;
    gpx_module *module;
    gpx_kernel *saxpy;
    gpx_arg args[] = {GPX_COUNT, GPX_VALUE(a), GPX_IN(x), GPX_INOUT(y)};
    if (gpx_group_open(NULL, &gpus) || gpx_module_from_file(argc > 1 ? argv[1] : "saxpy.ptx", &module) ||
        gpx_module_kernel(module, "saxpy", &saxpy) ||
        gpx_scatter_gather(gpus, &(gpx_job){GPX_JOB(N, args), .kernel = saxpy})) {
        fprintf(stderr, "saxpy: %s\n", gpx_last_error());
        return 1;
    }

    int right = 0;
    for (int i = 0; i < N; i++)
        right += y[i] == a * x[i] + 1;
    printf("saxpy: %d of %d results are right; devices used: %d\n", right, N, gpx_group_size(gpus));
    gpx_module_release(module);
    gpx_group_release(gpus);
    return right != N;
}
