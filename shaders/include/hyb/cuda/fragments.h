// Where the elements of wmma's fragments lie, which is as on compute capability 8.0, and the products of their words.
//
// A word holds a quarter of a line, in a tile of eight lines. Lines are rows of A and columns of B, and lanes 4 * i to
// 4 * i + 3 have line i.
#pragma once

#include "cuda_bf16.h"
#include "cuda_fp16.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;

namespace precision {
struct tf32;
}

namespace experimental::precision {
struct u4;
struct s4;
struct b1;
}  // namespace experimental::precision

}  // namespace nvcuda::wmma

namespace __hyb {

// `Memory` is what a fragment is loaded from.
template <typename Stored, int kElementBits = 8 * sizeof(Stored)>
struct MatrixStorage {
  using Storage = Stored;
  using Memory = Conditional<(kElementBits < 8), void, Stored>;
  using Word = Conditional<kElementBits == 64, double, unsigned>;
  static constexpr int kBits = kElementBits;
  static constexpr int kPerWord = 8 * sizeof(Word) / kBits;
};

template <typename Element>
struct MatrixFormat : MatrixStorage<Element> {};
template <>
struct MatrixFormat<nvcuda::wmma::precision::tf32> : MatrixStorage<float> {};
template <>
struct MatrixFormat<nvcuda::wmma::experimental::precision::u4> : MatrixStorage<unsigned, 4> {};
template <>
struct MatrixFormat<nvcuda::wmma::experimental::precision::s4> : MatrixStorage<int, 4> {};
template <>
struct MatrixFormat<nvcuda::wmma::experimental::precision::b1> : MatrixStorage<unsigned, 1> {};

// Of A or B.
template <typename Use, int kRows, int kColumns, int kDepth, typename Element>
struct FragmentLayout : MatrixFormat<Element> {
  using Format = MatrixFormat<Element>;
  static constexpr int kLines = __is_same(Use, nvcuda::wmma::matrix_a) ? kRows : kColumns;
  static constexpr int kTilesDeep = kDepth / (4 * Format::kPerWord);
  static constexpr int kWords = kLines / 8 * kTilesDeep;
  // Fewer halves than 16 are repeated.
  static constexpr int kElements = __is_same(Element, __half) ? 16 : kWords * Format::kPerWord;
  // The operand with more lines, or else A, is on the left of each product, 16 lines at a time.
  static constexpr bool kLeft = __is_same(Use, nvcuda::wmma::matrix_a) == (kRows >= kColumns);

  static __HYB_DEVICE int LineOf(int word) {
    const int tile = kLeft ? word % 2 + word / (2 * kTilesDeep) * 2 : word / kTilesDeep;
    return 8 * tile + static_cast<int>(Lane() / 4);
  }
  // Counted in words.
  static __HYB_DEVICE int PlaceOf(int word) {
    return (kLeft ? word / 2 : word) % kTilesDeep * 4 + static_cast<int>(Lane() % 4);
  }
};

// A lane has two neighbours in each tile. One that is wider than high lies as its transpose does.
template <int kRows, int kColumns, int kDepth, typename Element>
struct FragmentLayout<nvcuda::wmma::accumulator, kRows, kColumns, kDepth, Element> : MatrixFormat<Element> {
  static constexpr int kElements = kRows * kColumns / 32;

  static __HYB_DEVICE unsigned OffsetOf(int element, unsigned stride, bool by_rows) {
    constexpr int kTilesDown = (kRows >= kColumns ? kRows : kColumns) / 8;
    const unsigned line = element / 2 % kTilesDown * 8 + Lane() / 4;
    const unsigned place = element / 2 / kTilesDown * 8 + Lane() % 4 * 2 + element % 2;
    return by_rows == (kRows >= kColumns) ? line * stride + place : place * stride + line;
  }
};

// Of A or B.
template <typename Places, bool kAlongLines>
__HYB_DEVICE typename Places::Word LoadWord(const void* memory, unsigned stride, int word) {
  using AnyWord __attribute__((may_alias)) = typename Places::Word;
  using AnyElement __attribute__((may_alias)) = BitsOf<typename Places::Storage>;
  const unsigned line = Places::LineOf(word), place = Places::PlaceOf(word);
  if constexpr (kAlongLines) {
    return static_cast<const AnyWord*>(memory)[line * (stride / Places::kPerWord) + place];
  } else {
    BitsOf<typename Places::Storage> elements[Places::kPerWord];
#pragma unroll
    for (int i = 0; i < Places::kPerWord; ++i) {
      elements[i] = static_cast<const AnyElement*>(memory)[(place * Places::kPerWord + i) * stride + line];
    }
    return BitCast<typename Places::Word>(elements);
  }
}

// A lane's words of 16 by 16 elements of two bytes.
struct Tile {
  unsigned upper_left, lower_left, upper_right, lower_right;
};

template <bool kByRows>
__HYB_DEVICE Tile LoadTile(const void* memory, unsigned stride) {
  using Places = FragmentLayout<nvcuda::wmma::matrix_a, 16, 16, 16, __half>;
  return {LoadWord<Places, kByRows>(memory, stride, 0), LoadWord<Places, kByRows>(memory, stride, 1),
          LoadWord<Places, kByRows>(memory, stride, 2), LoadWord<Places, kByRows>(memory, stride, 3)};
}

// By their names, a back end may replace these two (compiler/hub/tiles/tiles.h).
__HYB_DEVICE Tile LoadRows(const void* memory, unsigned stride) __asm__("hyb.tile.rows");
__HYB_DEVICE Tile LoadRows(const void* memory, unsigned stride) { return LoadTile<true>(memory, stride); }
__HYB_DEVICE Tile LoadColumns(const void* memory, unsigned stride) __asm__("hyb.tile.columns");
__HYB_DEVICE Tile LoadColumns(const void* memory, unsigned stride) { return LoadTile<false>(memory, stride); }

template <typename Element>
struct Factors {};

// Each adds the product of one `left` and one `right` operand of mma.sync to `sums`.
#define __HYB_TILE_PRODUCT(Element, types)                                                                         \
  __HYB_DEVICE void AddProduct(Factors<Element>, float* sums, const unsigned* left, const unsigned* right, bool) { \
    __asm__("mma.sync.aligned.row.col." types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"   \
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                                           \
            : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[0]), "r"(right[1]));               \
  }
#define __HYB_BYTE_PRODUCT(types)                                                                           \
  __asm__("mma.sync.aligned.row.col.m16n8k16." types " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};" \
          : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                                      \
          : "r"(left[0]), "r"(left[1]), "r"(right[0]))
#define __HYB_WORD_PRODUCT(types)                                              \
  __asm__("mma.sync.aligned.row.col." types " {%0, %1}, {%2}, {%3}, {%0, %1};" \
          : "+r"(sums[0]), "+r"(sums[1])                                       \
          : "r"(left[0]), "r"(right[0]))
#define __HYB_INTEGER_PRODUCT(Element, product, if_set, if_clear)                                                     \
  __HYB_DEVICE void AddProduct(Factors<Element>, int* sums, const unsigned* left, const unsigned* right, bool flag) { \
    if (flag) {                                                                                                       \
      product(if_set);                                                                                                \
    } else {                                                                                                          \
      product(if_clear);                                                                                              \
    }                                                                                                                 \
  }

__HYB_TILE_PRODUCT(__half, "m16n8k16.f32.f16.f16.f32")
__HYB_TILE_PRODUCT(__nv_bfloat16, "m16n8k16.f32.bf16.bf16.f32")
__HYB_TILE_PRODUCT(nvcuda::wmma::precision::tf32, "m16n8k8.f32.tf32.tf32.f32")
__HYB_INTEGER_PRODUCT(signed char, __HYB_BYTE_PRODUCT, "satfinite.s32.s8.s8.s32", "s32.s8.s8.s32")
__HYB_INTEGER_PRODUCT(unsigned char, __HYB_BYTE_PRODUCT, "satfinite.s32.u8.u8.s32", "s32.u8.u8.s32")
__HYB_INTEGER_PRODUCT(nvcuda::wmma::experimental::precision::s4, __HYB_WORD_PRODUCT, "m8n8k32.satfinite.s32.s4.s4.s32",
                      "m8n8k32.s32.s4.s4.s32")
__HYB_INTEGER_PRODUCT(nvcuda::wmma::experimental::precision::u4, __HYB_WORD_PRODUCT, "m8n8k32.satfinite.s32.u4.u4.s32",
                      "m8n8k32.s32.u4.u4.s32")
__HYB_INTEGER_PRODUCT(nvcuda::wmma::experimental::precision::b1, __HYB_WORD_PRODUCT, "m8n8k128.s32.b1.b1.s32.and.popc",
                      "m8n8k128.s32.b1.b1.s32.xor.popc")

__HYB_DEVICE void AddProduct(Factors<double>, double* sums, const double* left, const double* right, bool) {
  __asm__("mma.sync.aligned.row.col.m8n8k4.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(sums[0]), "+d"(sums[1])
          : "d"(left[0]), "d"(right[0]));
}

// `flag` asks integers to saturate, and single bits to be combined by AND and not XOR.
template <typename Element, typename Sum, int kSums, typename Left, typename Right>
__HYB_DEVICE void AddProducts(Sum (&sums)[kSums], const Left& left, const Right& right, bool flag) {
  using LeftLayout = typename Left::__Layout;
  using RightLayout = typename Right::__Layout;
  typename LeftLayout::Word lefts[LeftLayout::kWords], rights[RightLayout::kWords];
  __builtin_memcpy(lefts, left.x, sizeof lefts);
  __builtin_memcpy(rights, right.x, sizeof rights);
  constexpr int kDeep = LeftLayout::kTilesDeep;
  AddProduct(Factors<Element>(), sums, lefts, rights, flag);
  if constexpr (LeftLayout::kLines == 32) AddProduct(Factors<Element>(), sums + 4, lefts + 2 * kDeep, rights, flag);
  if constexpr (RightLayout::kLines == 16) AddProduct(Factors<Element>(), sums + 4, lefts, rights + kDeep, flag);
}

}  // namespace __hyb
