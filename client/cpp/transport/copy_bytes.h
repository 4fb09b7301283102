// Large copies within this process.
#pragma once

#include <cstddef>
#include <span>

namespace hyb::inline client::detail {

// As CopyPart. One core of a large host cannot keep up with its memory or its bus, so there a few share the work.
void CopyBytes(std::span<const std::byte> from, std::byte* to, std::size_t whole_bytes);

}  // namespace hyb::inline client::detail
