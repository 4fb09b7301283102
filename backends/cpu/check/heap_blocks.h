// The blocks that checked kernels have taken from a heap. They outlive their launch, and go with the heap's buffer.
#pragma once

#include <cstdint>
#include <optional>

namespace hyb::backends::cpu::check {

struct HeapBlock {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  bool freed = false;

  bool Holds(std::uint64_t address, std::uint64_t count) const {
    return count <= bytes && address - start <= bytes - count;
  }
};

void NoteAllocation(std::uint64_t start, std::uint64_t bytes);
void NoteFree(std::uint64_t start);
// Of the buffer at `start`, which need not be a heap.
void ForgetHeap(std::uint64_t start);

// The block that `address` is in or nearest to, if it lies in a heap. A freed one counts until its place is used again.
std::optional<HeapBlock> NearestHeapBlock(std::uint64_t address);

}  // namespace hyb::backends::cpu::check
