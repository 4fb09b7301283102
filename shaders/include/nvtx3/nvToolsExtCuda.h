/* NVTX's names for streams and events. */
#pragma once

#include "nvtx3/nvToolsExt.h"
