// The hub's intrinsics (compiler/hub/intrinsics.h), on which these headers build all that is not plain C++.
#pragma once

#include "hyb/cuda/qualifiers.h"

namespace __hyb {

__device__ __attribute__((const)) unsigned ThreadId(int axis) __asm__("hyb.thread_id");
__device__ __attribute__((const)) unsigned BlockId(int axis) __asm__("hyb.block_id");
__device__ __attribute__((const)) unsigned BlockSize(int axis) __asm__("hyb.block_size");
__device__ __attribute__((const)) unsigned GridSize(int axis) __asm__("hyb.grid_size");

__device__ void Barrier() __asm__("hyb.barrier");

__device__ unsigned ShuffleWord(unsigned members, unsigned value, unsigned lane) __asm__("hyb.warp.shuffle");
__device__ unsigned Ballot(unsigned members, bool predicate) __asm__("hyb.warp.ballot");
__device__ void SyncWarp(unsigned members) __asm__("hyb.warp.sync");
// One that all members must make at this very call.
__device__ void SyncAligned(unsigned members) __asm__("hyb.aligned_sync");
__device__ unsigned ActiveMask() __asm__("hyb.warp.active_mask");

__device__ __attribute__((noreturn)) void AssertFail(const char* expression) __asm__("hyb.assert_fail");
__device__ __attribute__((noreturn)) void Trap() __asm__("hyb.trap");
// A trap whose report gives `reason`, which must be a literal.
__device__ __attribute__((noreturn)) void Fault(const char* reason) __asm__("hyb.fault");

// Refuses a kernel that can reach the call. `what` reads like "__isConstant needs a space for constants".
__device__ __attribute__((noreturn)) void Unsupported(const char* what) __asm__("hyb.unsupported");

}  // namespace __hyb
