/* Not cuBLAS, which cannot run on simulated devices: just the calls that the matrix product makes, for its tests.
 * As in cuBLAS, a handle belongs to the context that was current when it was made. */
#ifndef CUBLAS_STAND_IN_H
#define CUBLAS_STAND_IN_H

struct CUstream_st;
typedef struct stand_in *cublasHandle_t;
typedef enum { CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_EXECUTION_FAILED } cublasStatus_t;
typedef enum { CUBLAS_OP_N } cublasOperation_t;

const char *cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasCreate(cublasHandle_t *handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, struct CUstream_st *stream);
cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,
                           const float *alpha, const float *a, int a_pitch, const float *b, int b_pitch,
                           const float *beta, float *c, int c_pitch);

#endif
