// Copies that are parts of a large transfer.
#pragma once

#include <cstddef>
#include <span>

namespace hyb {

// As memcpy, for one part of a destination of `whole_bytes`. Where those are too many to stay in the caches, whole
// lines go straight to memory without being read first. memcpy does that too, but it sees only the part.
void CopyPart(std::span<const std::byte> from, std::byte* to, std::size_t whole_bytes);

}  // namespace hyb
