/* Kernels use of this header only the element types of cufft.h. */
#pragma once

#include "cufft.h"
