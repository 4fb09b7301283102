// Gives work to a stream.
#pragma once

#include "client/cuda/core/session.h"
#include "client/cuda/core/work.h"

namespace hyb::runtime {

// Checks the launch, and copies its arguments.
work::Launch MakeLaunch(std::shared_ptr<Function> function, dim3 grid, dim3 block, std::size_t shared_bytes,
                        void* const* arguments);
LaunchOptions OptionsOf(const work::Launch& launch);

// To the stream's capture, or else behind all that the stream must follow.
void Submit(cudaStream_t handle, Work work);
// Only the latter, once the stream has been joined.
void Issue(Session& session, Stream& stream, Work work);

// As cudaMemcpyAsync does it, or cudaMemcpy if it `waits`.
void SubmitCopy(cudaStream_t handle, work::Copy copy, bool waits);

}  // namespace hyb::runtime
