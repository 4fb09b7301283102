/* The CUDA runtime, for C and C++. docs/programs.md says what each part does. */
#pragma once

#include "hyb/runtime/per_thread.h"
/* The names of the functions must be settled before they are declared. */
#include "hyb/runtime/graphs.h"
#include "hyb/runtime/launches.h"
#include "hyb/runtime/streams.h"
#include "hyb/runtime/textures.h"

#ifndef __CUDA__
#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#endif

/* Projects' helpers test these to learn that the API is declared. */
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
