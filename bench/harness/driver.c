#include "harness/driver.h"

#include "harness/calls.h"

driver_table driver;

static void *find_call(const char *name, int version) {
    void *address = NULL;
    DRIVER(cuGetProcAddress, name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
    if (!address)
        errx(EXIT_FAILURE, "the driver lacks %s", name);
    return address;
}

void load_driver(void) {
    driver.cuGetProcAddress = gpx_driver_symbol("cuGetProcAddress_v2");
    if (!driver.cuGetProcAddress)
        errx(EXIT_FAILURE, "%s", gpx_last_error());
#define LOAD_CALL(name, version, ...) driver.name = find_call(#name, version);
    GPX_REQUIRED_DRIVER_CALLS(LOAD_CALL)
#undef LOAD_CALL
}

void driver_failed(CUresult result, const char *call) {
    const char *text = NULL;
    if (driver.cuGetErrorString)
        driver.cuGetErrorString(result, &text);
    errx(EXIT_FAILURE, "%s: %s (%d)", call, text ? text : "error", result);
}
