/* It calls the driver itself, as cuBLAS does, so that a wrong current context or stream fails the test. */
#include "cublas_v2.h"

#include "common.h"

#include <stdlib.h>

enum { BLOCK_THREADS = 64 };

struct stand_in {
    void *context, *module, *sgemm;
    struct CUstream_st *stream;
};

static void *current_context(void) {
    int (*get_current)(void **) = gpx_driver_symbol("cuCtxGetCurrent");
    void *context;
    return get_current(&context) == 0 ? context : NULL;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_NOT_SUPPORTED ? "the stand-in does not do that" : "the stand-in failed";
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    int (*load)(void **, const char *) = gpx_driver_symbol("cuModuleLoad");
    int (*get_function)(void **, void *, const char *) = gpx_driver_symbol("cuModuleGetFunction");
    struct stand_in *made = allocate(1, sizeof *made);
    char *path = path_beside_program("stand_in.ptx");
    made->context = current_context();
    if (load(&made->module, path) != 0 || get_function(&made->sgemm, made->module, "sgemm") != 0)
        fail("cannot load %s into the current context", path);
    free(path);
    *handle = made;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    int (*unload)(void *) = gpx_driver_symbol("cuModuleUnload");
    if (current_context() != handle->context || unload(handle->module) != 0)
        fail("a handle was destroyed outside its context");
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, struct CUstream_st *stream) {
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                           const float *alpha, const float *a, int a_pitch, const float *b, int b_pitch,
                           const float *beta, float *c, int c_pitch) {
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, struct CUstream_st *,
                  void **, void **) = gpx_driver_symbol("cuLaunchKernel");
    if (op_a != CUBLAS_OP_N || op_b != CUBLAS_OP_N || *alpha != 1 || *beta != 0)
        return CUBLAS_STATUS_NOT_SUPPORTED;
    void *params[] = {&m, &n, &k, &a, &a_pitch, &b, &b_pitch, &c, &c_pitch};
    unsigned blocks = (unsigned)(m * n + BLOCK_THREADS - 1) / BLOCK_THREADS;
    if (current_context() != handle->context ||
        launch(handle->sgemm, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, handle->stream, params, NULL) != 0)
        return CUBLAS_STATUS_EXECUTION_FAILED;
    return CUBLAS_STATUS_SUCCESS;
}
