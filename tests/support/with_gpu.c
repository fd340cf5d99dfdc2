/* Runs its arguments as a command if the machine has a GPU, and else tells Meson to skip the test. */
#include <gpx/gpx.h>

#include <stdio.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: with-gpu COMMAND...\n", stderr);
        return 2;
    }
    int count;
    gpx_status status = gpx_device_count(&count);
    if (status != GPX_OK) {
        puts(gpx_last_error());
        return status == GPX_ERROR_NO_DRIVER || status == GPX_ERROR_NO_DEVICE ? EXIT_SKIPPED : 1;
    }
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return 1;
}
