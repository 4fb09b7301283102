// malloc, free, new and delete in kernels, over the memory that base/abi/heap.h lays out.
//
// A block is a run of granules, each of which has a bit in a map. So neighbours that are freed are one run again. A
// cursor deals out the places at which threads start to look, and while the heap ahead of it is empty each takes its
// place at the first try. No thread waits for another: one that loses a race for a run looks for the next.
#pragma once

#include "hyb/cuda/libc.h"

namespace __hyb {
using GlobalByte = __attribute__((address_space(1))) char;
struct HeapPlace {
  GlobalByte* memory;
  size_t words;
};
}  // namespace __hyb

extern "C" __constant__ __hyb::HeapPlace __hyb_heap;

namespace __hyb::heap {

constexpr unsigned kGranuleBytes = 32;
constexpr unsigned kWordBits = 32;
constexpr unsigned kNowhere = ~0U;

// Stands just before a block's bytes.
struct Header {
  unsigned first;   // Granule.
  unsigned count;   // Of granules.
  unsigned ticket;  // The cursor, as the block's maker found it.
  unsigned seal;
};

__HYB_DEVICE char* Memory() { return (char*)__hyb_heap.memory; }
__HYB_DEVICE unsigned Granules() { return static_cast<unsigned>(__hyb_heap.words) * kWordBits; }
__HYB_DEVICE size_t Bytes() { return size_t{Granules()} * kGranuleBytes; }
__HYB_DEVICE unsigned* WordOf(unsigned granule) {
  return reinterpret_cast<unsigned*>(Memory() + Bytes()) + granule / kWordBits;
}
__HYB_DEVICE unsigned* Cursor() { return WordOf(Granules()); }
__HYB_DEVICE unsigned* GranulesInUse() { return Cursor() + 1; }
__HYB_DEVICE unsigned SealOf(unsigned first, unsigned count) { return (first * 0x9e3779b1 + count) | 1U << 31; }

__HYB_DEVICE unsigned NextWord(unsigned at) { return (at | (kWordBits - 1)) + 1; }

// The bits of the granules from `at` to `end`, as far as they are in the first one's word.
__HYB_DEVICE unsigned BitsOf(unsigned at, unsigned end) {
  const unsigned count = end - at < kWordBits ? end - at : kWordBits;
  return ~0U >> (kWordBits - count) << at % kWordBits;
}

// The first run of `count` granules that looks free, from `start` on and once round the heap.
__HYB_DEVICE unsigned Find(unsigned start, unsigned count) {
  const unsigned total = Granules();
  unsigned first = start;
  unsigned at = start;
  bool wrapped = false;
#pragma nounroll
  for (unsigned step = 0; step < 2 * total; ++step) {
    if (first + count > total) {
      if (wrapped) break;
      wrapped = true;
      first = at = 0;
    }
    if (wrapped && first >= start) break;
    const unsigned word = __atomic_load_n(WordOf(at), __ATOMIC_RELAXED);
    const unsigned taken = word & BitsOf(at, first + count);
    if (taken != 0) {
      const unsigned last = kWordBits - 1 - __builtin_clz(taken);
      const unsigned free_after = ~(word >> last >> 1);
      first = at = at / kWordBits * kWordBits + last + 1 + __builtin_ctz(free_after);
    } else {
      at = NextWord(at);
      if (at >= first + count) return first;
    }
  }
  return kNowhere;
}

__HYB_DEVICE void Release(unsigned first, unsigned end) {
#pragma nounroll
  for (unsigned at = first; at < end; at = NextWord(at))
    __atomic_fetch_and(WordOf(at), ~BitsOf(at, end), __ATOMIC_RELEASE);
}

// Takes all of the granules, or none.
__HYB_DEVICE bool Claim(unsigned first, unsigned end) {
  unsigned at = first;
#pragma nounroll
  for (; at < end; at = NextWord(at)) {
    const unsigned bits = BitsOf(at, end);
    const unsigned before = __atomic_fetch_or(WordOf(at), bits, __ATOMIC_ACQUIRE);
    if ((before & bits) == 0) continue;
    __atomic_fetch_and(WordOf(at), before | ~bits, __ATOMIC_RELAXED);
    break;
  }
  Release(first, at < end ? at : first);
  return at >= end;
}

// The checker knows these two by their labels. `alignment` is a power of two.
__HYB_DEVICE void* Allocate(size_t bytes, size_t alignment = sizeof(Header)) __asm__("__hyb_allocate");
__HYB_DEVICE void Free(void* block) __asm__("__hyb_free");

__HYB_DEVICE void* Allocate(size_t bytes, size_t alignment) {
  if (alignment < sizeof(Header)) alignment = sizeof(Header);
  if (bytes >= Bytes() || alignment >= Bytes()) return nullptr;
  const unsigned total = Granules();
  // Even an empty block's address lies inside its granules.
  const unsigned count = (alignment + bytes + (bytes == 0) + kGranuleBytes - 1) / kGranuleBytes;
  if (__atomic_load_n(GranulesInUse(), __ATOMIC_RELAXED) + count > total) return nullptr;
  unsigned ticket = 0;
  unsigned first = kNowhere;
  // The bound shows the compiler that this is no wait. Each round after the first means a block for another thread.
#pragma nounroll
  for (unsigned round = 0; round < total; ++round) {
    ticket = __atomic_fetch_add(Cursor(), count, __ATOMIC_RELAXED);
    first = Find(ticket % total, count);
    if (first == kNowhere || Claim(first, first + count)) break;
    first = kNowhere;
  }
  if (first == kNowhere) return nullptr;
  __atomic_fetch_add(GranulesInUse(), count, __ATOMIC_RELAXED);
  // Later threads need not search what this one has.
  const unsigned skipped = (first + total - ticket % total) % total;
  __atomic_fetch_add(Cursor(), skipped, __ATOMIC_RELAXED);
  char* block = Memory() + size_t{first} * kGranuleBytes + sizeof(Header);
  if (alignment > sizeof(Header)) block += -reinterpret_cast<size_t>(block) & (alignment - 1);
  reinterpret_cast<Header*>(block)[-1] = {first, count, ticket + skipped, SealOf(first, count)};
  return block;
}

__HYB_DEVICE __attribute__((noreturn)) void RefuseToFree() {
  Fault("free or delete of a pointer that is not from malloc or new, or was freed before");
}

__HYB_DEVICE void Free(void* block) {
  if (block == nullptr) return;
  const size_t offset = reinterpret_cast<size_t>(block) - reinterpret_cast<size_t>(Memory()) - sizeof(Header);
  if (offset >= Bytes() || offset % sizeof(Header) != 0) RefuseToFree();
  Header& header = *reinterpret_cast<Header*>(Memory() + offset);
  const unsigned first = header.first;
  const unsigned count = header.count;
  unsigned end = header.ticket + count;
  if (header.seal != SealOf(first, count)) RefuseToFree();
  header.seal = 0;
  Release(first, first + count);
  // Blocks stay together if the cursor goes back over the newest, and to the start of an empty heap.
  __atomic_compare_exchange_n(Cursor(), &end, end - count, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  const unsigned left = __atomic_sub_fetch(GranulesInUse(), count, __ATOMIC_RELAXED);
  __atomic_fetch_and(Cursor(), -static_cast<unsigned>(left != 0), __ATOMIC_RELAXED);
}

}  // namespace __hyb::heap

namespace std {
enum class align_val_t : size_t;
}  // namespace std

__HYB_DEVICE void* malloc(size_t bytes) { return __hyb::heap::Allocate(bytes); }
__HYB_DEVICE void* __nv_aligned_device_malloc(size_t bytes, size_t alignment) {
  return (alignment & (alignment - 1)) == 0 ? __hyb::heap::Allocate(bytes, alignment) : nullptr;
}
__HYB_DEVICE void free(void* block) { __hyb::heap::Free(block); }

// The front end has `new` test for null, as nothing can be thrown.
#define __HYB_OPERATORS(New, Delete)                                                                      \
  __HYB_DEVICE void* operator New(size_t bytes) { return __hyb::heap::Allocate(bytes); }                  \
  __HYB_DEVICE void* operator New(size_t bytes, std::align_val_t alignment) {                             \
    return __hyb::heap::Allocate(bytes, static_cast<size_t>(alignment));                                  \
  }                                                                                                       \
  __HYB_DEVICE void operator Delete(void* block) noexcept { __hyb::heap::Free(block); }                   \
  __HYB_DEVICE void operator Delete(void* block, size_t) noexcept { __hyb::heap::Free(block); }           \
  __HYB_DEVICE void operator Delete(void* block, std::align_val_t) noexcept { __hyb::heap::Free(block); } \
  __HYB_DEVICE void operator Delete(void* block, size_t, std::align_val_t) noexcept { __hyb::heap::Free(block); }
__HYB_OPERATORS(new, delete)
__HYB_OPERATORS(new[], delete[])
#undef __HYB_OPERATORS

namespace std {
using ::free, ::malloc;
}  // namespace std
