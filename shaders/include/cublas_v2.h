/* cuBLAS, for C and C++. Only what hyb has is declared. */
#pragma once

#include "hyb/blas/handle.h"
#include "hyb/blas/matrices.h"
#include "hyb/blas/vectors.h"

/* Projects' helpers test these to learn that the API is declared. */
#define CUBLAS_API_H_
#define CUBLAS_V2_H_
