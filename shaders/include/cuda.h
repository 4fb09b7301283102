/* The types of the driver's API that appear in kernels' signatures and around their launches. hyb has none of its
 * calls. */
#pragma once

#include "cuda_runtime_api.h"

#ifndef __CUDA__
#include <stdint.h>
#endif

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st* CUcontext;
typedef struct CUmod_st* CUmodule;
typedef struct CUfunc_st* CUfunction;
typedef cudaStream_t CUstream;
typedef cudaEvent_t CUevent;
typedef cudaTextureObject_t CUtexObject;
typedef cudaSurfaceObject_t CUsurfObject;
typedef __UINT32_TYPE__ cuuint32_t;
typedef __UINT64_TYPE__ cuuint64_t;

typedef enum CUresult { CUDA_SUCCESS } CUresult;

typedef struct __align__(64) CUtensorMap {
  cuuint64_t opaque[16];
} CUtensorMap;
