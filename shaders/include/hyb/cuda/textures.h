// Textures and surfaces: declared so that signatures and host code parse, and refused in kernels.
#pragma once

#include "hyb/cuda/hub.h"

enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

#define __HYB_IMAGE_FUNCTION(name, images)                \
  template <typename Texel = void, typename... Arguments> \
  __HYB_DEVICE Texel name(const Arguments&...) {          \
    __hyb::Unsupported(#name " needs " images);           \
  }
#define __HYB_TEXTURE(shape)                          \
  __HYB_IMAGE_FUNCTION(tex##shape, "textures")        \
  __HYB_IMAGE_FUNCTION(tex##shape##Lod, "textures")   \
  __HYB_IMAGE_FUNCTION(tex##shape##Grad, "textures")  \
  __HYB_IMAGE_FUNCTION(surf##shape##read, "surfaces") \
  __HYB_IMAGE_FUNCTION(surf##shape##write, "surfaces")

__HYB_TEXTURE(1D)
__HYB_TEXTURE(2D)
__HYB_TEXTURE(3D)
__HYB_TEXTURE(1DLayered)
__HYB_TEXTURE(2DLayered)
__HYB_TEXTURE(Cubemap)
__HYB_TEXTURE(CubemapLayered)
__HYB_IMAGE_FUNCTION(tex1Dfetch, "textures")
__HYB_IMAGE_FUNCTION(tex2Dgather, "textures")
