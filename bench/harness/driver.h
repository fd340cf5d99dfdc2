/* The bare driver, for the baselines. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include "driver/calls.h"
#include "driver/types.h"

/* Makes a call, and ends the program if it fails. */
#define DRIVER(name, ...) require_result(driver.name(__VA_ARGS__), #name)

#define DECLARE_CALL(name, version, ...) CUresult (*(name))(__VA_ARGS__);
typedef struct driver_table {
    GPX_DRIVER_LOOKUP_CALL(DECLARE_CALL)
    GPX_REQUIRED_DRIVER_CALLS(DECLARE_CALL)
} driver_table;
#undef DECLARE_CALL

/* The driver that libgpx loaded, once load_driver has run. */
extern driver_table driver;
void load_driver(void);

_Noreturn void driver_failed(CUresult result, const char *call);

static inline void require_result(CUresult result, const char *call) {
    if (result != CUDA_SUCCESS)
        driver_failed(result, call);
}

#endif
