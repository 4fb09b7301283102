// Data on the host, as NumPy would hold it: little-endian and in C order.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/images/image.h"
#include "base/scalar.h"

namespace hyb::cli {

using Dimensions = std::vector<std::uint64_t>;

// One number inside a larger value.
struct Leaf {
  std::uint64_t offset = 0;
  Scalar scalar = Scalar::kUint8;
};

struct Dtype {
  static Dtype Of(Scalar scalar);

  std::optional<Scalar> scalar;  // Empty for a record.
  std::string descr;             // As a .npy header has it: '<f4', or [('x', '<f4'), ('kind', '|u1')].
  std::uint64_t size = 0;
  std::vector<Leaf> leaves;
};

struct Array {
  std::uint64_t count() const;
  std::uint64_t size_bytes() const;

  Number Load(std::uint64_t offset, Scalar scalar) const;
  // Refuses a number that does not fit.
  void Store(std::uint64_t offset, Scalar scalar, const Number& number);

  std::span<const std::byte> data() const { return std::as_bytes(std::span(bytes)); }

  Dtype dtype;
  Dimensions shape;
  std::string bytes;                   // Empty for a buffer of zeros, which need not be on the host at all.
  std::optional<image::Layout> image;  // If the numbers are the texels of one, as they are stored.
};

// Refuses a product that 64 bits cannot hold.
std::uint64_t Product(std::span<const std::uint64_t> factors);

// Where an element is, as "[2, 5]".
std::string PlaceOf(const Dimensions& shape, std::uint64_t index);

// With the fewest digits that tell it apart. JSON has no infinity or NaN, so there those are strings.
std::string FormatNumber(const Number& number, Scalar scalar, bool json = false);

// Nested lists of numbers. A record is a list of its numbers.
std::string Format(const Array& array, bool json);

}  // namespace hyb::cli
