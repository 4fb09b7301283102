// nvcuda::wmma: products of matrices that a warp holds.
#pragma once

#include "hyb/cuda/fragments.h"

namespace nvcuda::wmma {

enum layout_t { mem_row_major, mem_col_major };

namespace experimental {
enum bmmaBitOp { bmmaBitOpXOR = 1, bmmaBitOpAND = 2 };
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

template <typename Use, int kRows, int kColumns, int kDepth, typename Element, typename Layout = void>
struct __align__(8) fragment {
  using __Layout = __hyb::FragmentLayout<Use, kRows, kColumns, kDepth, Element>;
  static_assert(kRows * kColumns == (kDepth == 16 || kDepth == 8 ? 256 : 64) && kRows % 8 == 0 && kColumns % 8 == 0,
                "wmma has no fragment of this shape");

  using element_type = Element;
  using storage_element_type = typename __Layout::Storage;
  enum { num_elements = __Layout::kElements };
  enum { num_storage_elements = __Layout::kElements * __Layout::kBits / (8 * sizeof(storage_element_type)) };

  storage_element_type x[num_storage_elements];
};

// The parameters that most of these templates start with, and a fragment of theirs.
#define __HYB_SHAPE int kRows, int kColumns, int kDepth
#define __HYB_FRAGMENT(Use, ...) fragment<Use, kRows, kColumns, kDepth, __VA_ARGS__>

template <typename Use, __HYB_SHAPE, typename Element, typename Layout>
__HYB_DEVICE void fill_fragment(__HYB_FRAGMENT(Use, Element, Layout) & matrix,
                                const typename __hyb::MatrixFormat<Element>::Storage& value) {
  constexpr int kBits = __hyb::MatrixFormat<Element>::kBits;
  auto stored = value;
  if constexpr (kBits < 8) stored = (value & ((1U << kBits) - 1)) * (~0U / ((1U << kBits) - 1));
#pragma unroll
  for (int i = 0; i < matrix.num_storage_elements; ++i) matrix.x[i] = stored;
}

// The hardware reads and writes for the whole warp at once, and kernels trust that to be in order with every lane's own
// accesses. So loads and stores stand between warp barriers.
template <typename Use, __HYB_SHAPE, typename Element, typename Layout,
          __hyb::EnableIf<!__is_same(Use, accumulator)> = 0>
__HYB_DEVICE void load_matrix_sync(__HYB_FRAGMENT(Use, Element, Layout) & matrix,
                                   const typename __hyb::MatrixFormat<Element>::Memory* memory, unsigned stride) {
  using Places = __hyb::FragmentLayout<Use, kRows, kColumns, kDepth, Element>;
  using Word = typename Places::Word;
  constexpr bool kAlongLines = __is_same(Use, matrix_a) == __is_same(Layout, row_major);
  static_assert(kAlongLines || Places::kBits >= 8, "elements of less than a byte need A by rows and B by columns");
  Word words[sizeof matrix.x / sizeof(Word)];
  __hyb::SyncAligned(__hyb::kAllLanes);
  if constexpr (Places::kBits == 16 && Places::kLines >= 16) {
#pragma unroll
    for (int first = 0; first < Places::kWords; first += 4) {
      const __hyb::Tile tile = kAlongLines ? __hyb::LoadRows(memory + 4 * first * stride, stride)
                                           : __hyb::LoadColumns(memory + 4 * first, stride);
      words[first] = tile.upper_left;
      words[first + (Places::kLeft ? 1 : 2)] = tile.lower_left;
      words[first + (Places::kLeft ? 2 : 1)] = tile.upper_right;
      words[first + 3] = tile.lower_right;
    }
  } else {
#pragma unroll
    for (int word = 0; word < Places::kWords; ++word) {
      words[word] = __hyb::LoadWord<Places, kAlongLines>(memory, stride, word);
    }
  }
  __hyb::SyncAligned(__hyb::kAllLanes);
#pragma unroll
  for (unsigned word = Places::kWords; word < sizeof words / sizeof(Word); ++word) {
    words[word] = words[word - Places::kWords];
  }
  __builtin_memcpy(matrix.x, words, sizeof words);
}

template <__HYB_SHAPE, typename Element>
__HYB_DEVICE void load_matrix_sync(__HYB_FRAGMENT(accumulator, Element) & matrix, const __hyb::Given<Element>* memory,
                                   unsigned stride, layout_t layout) {
  using Places = __hyb::FragmentLayout<accumulator, kRows, kColumns, kDepth, Element>;
  __hyb::SyncAligned(__hyb::kAllLanes);
#pragma unroll
  for (int i = 0; i < matrix.num_elements; ++i) {
    matrix.x[i] = memory[Places::OffsetOf(i, stride, layout == mem_row_major)];
  }
  __hyb::SyncAligned(__hyb::kAllLanes);
}

template <__HYB_SHAPE, typename Element>
__HYB_DEVICE void store_matrix_sync(__hyb::Given<Element>* memory, const __HYB_FRAGMENT(accumulator, Element) & matrix,
                                    unsigned stride, layout_t layout) {
  using Places = __hyb::FragmentLayout<accumulator, kRows, kColumns, kDepth, Element>;
  __hyb::SyncAligned(__hyb::kAllLanes);
#pragma unroll
  for (int i = 0; i < matrix.num_elements; ++i) {
    memory[Places::OffsetOf(i, stride, layout == mem_row_major)] = matrix.x[i];
  }
  __hyb::SyncAligned(__hyb::kAllLanes);
}

// Halves are summed as floats, and rounded once.
template <__HYB_SHAPE, typename Result, typename Element, typename LayoutOfA, typename LayoutOfB, typename Addend>
__HYB_DEVICE void mma_sync(__HYB_FRAGMENT(accumulator, Result) & d,
                           const __HYB_FRAGMENT(matrix_a, Element, LayoutOfA) & a,
                           const __HYB_FRAGMENT(matrix_b, Element, LayoutOfB) & b,
                           const __HYB_FRAGMENT(accumulator, Addend) & c, bool satf = false) {
  using Sum = __hyb::Conditional<__is_same(Addend, __half), float, Addend>;
  constexpr int kSums = kRows * kColumns / 32;
  Sum sums[kSums];
#pragma unroll
  for (int i = 0; i < kSums; ++i) {
    if constexpr (__is_same(Addend, __half)) {
      sums[i] = __half2float(c.x[i]);
    } else {
      sums[i] = c.x[i];
    }
  }
  if constexpr (kRows >= kColumns) {
    __hyb::AddProducts<Element>(sums, a, b, satf);
  } else {
    __hyb::AddProducts<Element>(sums, b, a, satf);
  }
#pragma unroll
  for (int i = 0; i < kSums; ++i) {
    if constexpr (__is_same(Element, __half)) {
      constexpr float kGreatest = __is_same(Result, __half) ? 65504 : __FLT_MAX__;
      if (satf) sums[i] = isnan(sums[i]) ? 0 : fminf(fmaxf(sums[i], -kGreatest), kGreatest);
    }
    if constexpr (__is_same(Result, __half)) {
      d.x[i] = __float2half(sums[i]);
    } else {
      d.x[i] = sums[i];
    }
  }
}

__HYB_DEVICE void bmma_sync(fragment<accumulator, 8, 8, 128, int>& d,
                            const fragment<matrix_a, 8, 8, 128, experimental::precision::b1, row_major>& a,
                            const fragment<matrix_b, 8, 8, 128, experimental::precision::b1, col_major>& b,
                            const fragment<accumulator, 8, 8, 128, int>& c,
                            experimental::bmmaBitOp operation = experimental::bmmaBitOpXOR,
                            experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
  d = c;
  __hyb::AddProducts<experimental::precision::b1>(d.x, a, b, operation == experimental::bmmaBitOpAND);
}

__HYB_DEVICE float __float_to_tf32(float x) {
  unsigned bits;
  __asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return __uint_as_float(bits);
}

#undef __HYB_SHAPE
#undef __HYB_FRAGMENT

}  // namespace nvcuda::wmma
