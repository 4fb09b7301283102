/* The host's side of textures: declared, as CUB's headers name it, and an error where a program calls it. */
#pragma once

#include "hyb/runtime/handles.h"

typedef enum cudaChannelFormatKind {
  cudaChannelFormatKindSigned,
  cudaChannelFormatKindUnsigned,
  cudaChannelFormatKindFloat,
  cudaChannelFormatKindNone
} cudaChannelFormatKind;
typedef enum cudaResourceType {
  cudaResourceTypeArray,
  cudaResourceTypeMipmappedArray,
  cudaResourceTypeLinear,
  cudaResourceTypePitch2D
} cudaResourceType;
typedef enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat } cudaTextureReadMode;

typedef struct cudaChannelFormatDesc {
  int x, y, z, w;
  cudaChannelFormatKind f;
} cudaChannelFormatDesc;
typedef struct cudaResourceDesc {
  cudaResourceType resType;
  union {
    struct {
      void* devPtr;
      cudaChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
  } res;
} cudaResourceDesc;
typedef struct cudaTextureDesc {
  cudaTextureReadMode readMode;
} cudaTextureDesc;

#define __HYB_NO_TEXTURES __attribute__((error("hyb does not have textures")))

__HYB_C_BEGIN
__HYB_NO_TEXTURES cudaError_t cudaCreateTextureObject(cudaTextureObject_t*, const cudaResourceDesc*,
                                                      const cudaTextureDesc*, const void*);
__HYB_NO_TEXTURES cudaError_t cudaDestroyTextureObject(cudaTextureObject_t);
__HYB_C_END

#ifdef __cplusplus
template <typename __Texel>
__HYB_NO_TEXTURES cudaChannelFormatDesc cudaCreateChannelDesc();
#endif
