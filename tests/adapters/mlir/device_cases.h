#ifndef TEST_MLIR_DEVICE_CASES_H
#define TEST_MLIR_DEVICE_CASES_H

#include <stdint.h>

typedef int32_t in_turn_function(int32_t first, int32_t second, int64_t length);
typedef int32_t per_thread_function(int32_t device, int64_t length);

/* Checks that the two functions of devices.mlir use the devices that they name, however they were compiled. Call it
 * before any other use of a device. It ends the process if a case fails. */
void run_device_cases(in_turn_function *in_turn, per_thread_function *per_thread);

#endif
