/* usage: replay-TARGET FILE_OR_FOLDER...
 * Gives a fuzz target each file whole, and cut short at many lengths. */
#include "fuzz.h"

#include "base/file.h"

#include <err.h>
#include <ftw.h>
#include <string.h>

enum { LARGEST_INPUT = 1 << 20, MOST_CUTS = 256, OPEN_FOLDERS = 8 };

static int files;

/* From a block of just that size, so that a sanitizer sees a read past its end. */
static void replay_bytes(const char *data, size_t size) {
    uint8_t *copy = malloc(size ? size : 1);
    EXPECT(copy);
    memcpy(copy, data, size);
    LLVMFuzzerTestOneInput(copy, size);
    free(copy);
}

static int replay_file(const char *path, const struct stat *facts, int kind) {
    (void)facts;
    if (kind == FTW_D)
        return 0;
    puts(path);
    char *data;
    size_t size;
    EXPECT(gpx_read_file(path, LARGEST_INPUT, &data, &size) == GPX_OK);
    replay_bytes(data, size);
    for (size_t cut = 0; cut < size; cut += 1 + size / MOST_CUTS)
        replay_bytes(data, cut);
    free(data);
    files++;
    return 0;
}

int main(int argc, char **argv) {
    setlinebuf(stdout);
    for (int i = 1; i < argc; i++)
        if (ftw(argv[i], replay_file, OPEN_FOLDERS) != 0)
            err(EXIT_FAILURE, "%s", argv[i]);
    if (files == 0)
        errx(EXIT_FAILURE, "no input to replay");
    return EXIT_SUCCESS;
}
