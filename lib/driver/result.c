#include "driver/result.h"

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t fault_lock = PTHREAD_MUTEX_INITIALIZER;
static gpx_error first_fault; /* written once, under `fault_lock`, before `faulted` is set */
static atomic_bool faulted;

static gpx_status classify(CUresult result) {
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return GPX_ERROR_NO_MEMORY;
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_CONTEXT_ALREADY_IN_USE:
        return GPX_ERROR_BUSY;
    case CUDA_ERROR_NOT_FOUND:
        return GPX_ERROR_NOT_FOUND;
    case CUDA_ERROR_NOT_SUPPORTED:
        return GPX_ERROR_UNSUPPORTED;
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
        return GPX_ERROR_RESET;
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        return GPX_ERROR_IMAGE;
    case CUDA_ERROR_INVALID_PTX:
        return GPX_ERROR_COMPILE;
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
        return GPX_ERROR_FAULT;
    default:
        return GPX_ERROR_DRIVER;
    }
}

static const char *advice(gpx_status status) {
    switch (status) {
    case GPX_ERROR_BUSY:
        return "; the device is busy: another process holds it, or its compute mode forbids its use";
    case GPX_ERROR_RESET:
        return "; other code has reset the device: release it and open it again";
    case GPX_ERROR_FAULT:
        return "; a kernel faulted, and CUDA is lost to this process: restart it, under compute-sanitizer to find the "
               "kernel";
    default:
        return "";
    }
}

static void remember_fault(CUresult result, const char *text) {
    pthread_mutex_lock(&fault_lock);
    if (!faulted) {
        first_fault.status = GPX_ERROR_FAULT;
        first_fault.driver_error = result;
        snprintf(first_fault.text, sizeof first_fault.text, "%s", text);
        faulted = true;
    }
    pthread_mutex_unlock(&fault_lock);
}

gpx_status gpx_driver_failure(CUresult result, const char *call, const char *where) {
    const char *name = NULL, *meaning = NULL;
    if (gpx_cuda.cuGetErrorName && gpx_cuda.cuGetErrorString) {
        gpx_cuda.cuGetErrorName(result, &name);
        gpx_cuda.cuGetErrorString(result, &meaning);
    }
    gpx_status status = classify(result);
    char text[1024];
    snprintf(text, sizeof text, "%s: %s failed with %s (%d): %s%s", where, call, name ? name : "an error", result,
             meaning ? meaning : "the driver does not explain it", advice(status));
    if (status == GPX_ERROR_FAULT)
        remember_fault(result, text);
    GPX_TRY(gpx_check_no_fault());
    gpx_error_set(result, "%s", text);
    return status;
}

gpx_status gpx_check_no_fault(void) {
    return faulted ? gpx_error_restore(&first_fault) : GPX_OK;
}

gpx_status gpx_no_device(CUresult result) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible)
        gpx_error_set(result, "the NVIDIA driver shows no GPU with CUDA_VISIBLE_DEVICES=\"%s\": correct or unset it",
                      visible);
    else
        gpx_error_set(result, "the NVIDIA driver shows no GPU: check nvidia-smi, and in a container that a GPU was "
                              "passed in; or run the program under gpx-sim");
    return GPX_ERROR_NO_DEVICE;
}
