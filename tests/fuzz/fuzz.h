/* What the fuzz targets share. Each is linked with libFuzzer, and with replay.c for the ordinary suite. */
#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include <gpx/status.h>

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define EXPECT(condition) ((condition) ? (void)0 : broken(#condition, __FILE__, __LINE__))

static inline _Noreturn void broken(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: expected %s\nThe latest message: %s\n", file, line, condition, gpx_last_error());
    abort();
}

#endif
