// What follows NAME= on the command line, before it has a type.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/scalar.h"
#include "client/cli/data/array.h"

namespace hyb::cli {

// [1, 2, 3], [[1, 2], [3, 4]] or a table. A ragged one, as for a struct, is flat.
struct List {
  Dimensions shape;
  std::vector<Number> numbers;
  std::function<std::string(std::uint64_t index)> place;  // Of a table's number, in its file.
};

// zeros:N, iota:N or random:N.
struct Generator {
  enum class Kind : std::uint8_t { kZeros, kIota, kRandom };

  // The same in every run. Random floats lie in [0, 1), and random integers in [0, 100).
  Number At(std::uint64_t index, Scalar scalar) const;

  Kind kind = Kind::kZeros;
  Dimensions shape;
  std::uint64_t seed = 0;
};

// like:NAME.
struct Like {
  std::string name;
};

using Value = std::variant<Number, std::nullptr_t, List, Generator, std::filesystem::path, Like>;

// Integers are exact to 64 bits. Also takes 0x1f, true, false, inf and nan.
std::optional<Number> ParseNumber(std::string_view text);

// Whole numbers between any of `separators`: "512x512", "4,2".
std::optional<Dimensions> ParseDimensions(std::string_view text, std::string_view separators);

// Throws a UsageError. The name seeds random:N, so that two buffers differ.
Value ParseValue(std::string_view name, std::string_view text);

}  // namespace hyb::cli
