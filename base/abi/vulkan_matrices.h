// A Vulkan device's cooperative matrices, as names in DeviceInfo::features.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace hyb::abi::vulkan {

// The result, of `rows` by `columns`, is A times B plus C. A subgroup holds each matrix.
struct MatrixProduct {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint32_t depth = 0;
  std::string a, b, c, result;  // Of the elements: "f16", "bf16", "s8", "u32" and so on.
  bool saturates = false;
};

// "matrix_product_16x8x16_f16_f16_f32_f32".
inline std::string ProductFeature(const MatrixProduct& it) {
  return fmt::format("matrix_product_{}x{}x{}_{}_{}_{}_{}{}", it.rows, it.columns, it.depth, it.a, it.b, it.c,
                     it.result, it.saturates ? "_saturating" : "");
}

// A matrix that one of those has as its operand: "matrix_a_16x16_f16". `use` is SPIR-V's: 0 for A, 1 for B, 2 for sums.
inline std::string MatrixFeature(std::uint32_t use, std::uint32_t rows, std::uint32_t columns,
                                 std::string_view element) {
  return fmt::format("matrix_{}_{}x{}_{}", use == 0 ? 'a' : use == 1 ? 'b' : 'c', rows, columns, element);
}

// Past the end of a bound buffer, a matrix's elements are read as zeros and are not written.
inline constexpr std::string_view kRobustMatrices = "robust_matrices";

// Each lane has the elements of a matrix that mma.sync gives it. Its words are those of the first eight lines, and then
// those of the next eight, where a line is a column of B and a row of the others. Vulkan itself promises no layout.
inline constexpr std::string_view kMatricesInQuads = "matrices_in_quads";

// A debug name of the entry point's function, in a module that relies on that.
inline constexpr std::string_view kTilesName = "hyb.tiles";

}  // namespace hyb::abi::vulkan
