/* Of cuBLASLt there is only the handle, which programs make beside cuBLAS's even if they never use it. */
#pragma once

#include "cublas_v2.h"

typedef struct cublasLtContext* cublasLtHandle_t;

__HYB_C_BEGIN
cublasStatus_t cublasLtCreate(cublasLtHandle_t*);
cublasStatus_t cublasLtDestroy(cublasLtHandle_t);
size_t cublasLtGetVersion(void);
__HYB_C_END
