// cuRAND's device API, for the generators XORWOW, MRG32k3a, Philox4_32_10 and Sobol. Host code may call it too.
#pragma once

#include "curand.h"
#include "hyb/curand/mrg32k3a.h"
#include "hyb/curand/normal.h"
#include "hyb/curand/philox.h"
#include "hyb/curand/poisson.h"
#include "hyb/curand/sobol.h"
#include "hyb/curand/uniform.h"
#include "hyb/curand/xorwow.h"

#define CURAND_KERNEL_H_
