/* What all parts of the runtime's API share. They are C99, and include no system header. */
#pragma once

#include "hyb/cuda/qualifiers.h"
#include "hyb/cuda/vector_types.h"
#include "hyb/runtime/errors.h"

#ifdef __cplusplus
#define __HYB_C_BEGIN extern "C" {
#define __HYB_C_END }
#define __HYB_OR(value) = value
#else
#define __HYB_C_BEGIN
#define __HYB_C_END
#define __HYB_OR(value)
#endif

typedef __SIZE_TYPE__ size_t;

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef struct CUgraph_st* cudaGraph_t;
typedef struct CUgraphExec_st* cudaGraphExec_t;
typedef struct CUgraphNode_st* cudaGraphNode_t;
typedef struct CUmemPoolHandle_st* cudaMemPool_t;
typedef struct cudaArray* cudaArray_t;
typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;
typedef void (*cudaHostFn_t)(void*);
