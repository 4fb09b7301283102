// Copies and fills, of rows and of boxes.
#pragma once

#include <optional>

#include "client/cuda/core/session.h"
#include "client/cuda/core/work.h"

namespace hyb::runtime {

// These check their arguments. Rows that follow each other without a gap become one.
work::Copy MakeCopy(void* to, Pitches to_pitches, const void* from, Pitches from_pitches, cudaExtent extent,
                    cudaMemcpyKind kind);
work::Copy MakeCopy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind);
work::Copy MakeCopy(const cudaMemcpy3DParms* parameters);
work::Fill MakeFill(void* to, Pitches pitches, cudaExtent extent, std::uint32_t value, std::size_t value_bytes);

// Whether it is memory that the device cannot write in its turn.
bool IsHostsAlone(const Place& place);
// Gives the copy its own source.
void HoldSource(work::Copy& copy);

// Each waits for the queue if its target is the host's alone.
void Run(Session& session, const work::Copy& copy, const Queue& queue);
void Run(Session& session, const work::Fill& fill, const Queue& queue);

// As a step of the server's graphs, if it can be one.
std::optional<Steps::Step> AsStep(Session& session, const work::Copy& copy);
std::optional<Steps::Step> AsStep(Session& session, const work::Fill& fill);

}  // namespace hyb::runtime
