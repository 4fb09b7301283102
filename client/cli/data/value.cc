#include "client/cli/data/value.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "client/cli/data/array_file.h"
#include "client/cli/terminal/errors.h"

namespace hyb::cli {
namespace {

// SplitMix64, whose every output is a function of its place alone.
std::uint64_t Mix(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

int SignificandBits(Scalar scalar) {
  switch (scalar) {
    case Scalar::kBfloat16: return 8;
    case Scalar::kFloat16: return 11;
    case Scalar::kFloat32: return 24;
    default: return 53;
  }
}

std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

template <typename T, typename Form>
bool ParseWhole(std::string_view text, T& value, Form form) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, form);
  return error == std::errc() && end == text.end();
}

class ListParser {
 public:
  ListParser(std::string_view name, std::string_view text) : name_(name), text_(text) {}

  List Parse() {
    const std::optional<Dimensions> shape = Item(0);
    if (!Trim(text_).empty()) throw UsageError("{}: '{}' follows the end of the list", name_, text_);
    return {shape.value_or(Dimensions{numbers_.size()}), std::move(numbers_)};
  }

 private:
  static constexpr int kMaxDepth = 32;

  bool Take(char token) {
    text_ = Trim(text_);
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(1);
    return true;
  }

  // Returns its shape, unless it is ragged.
  std::optional<Dimensions> Item(int depth) {
    if (depth == kMaxDepth || !Take('[')) {
      const std::string_view word = text_.substr(0, text_.find_first_of(",]"));
      text_.remove_prefix(word.size());
      const std::optional<Number> number = ParseNumber(word);
      if (!number) throw UsageError("{}: item {} of the list, '{}', is not a number", name_, numbers_.size(), word);
      numbers_.push_back(*number);
      return Dimensions();
    }
    std::optional<Dimensions> shape = Dimensions();
    std::uint64_t count = 0;
    for (; !Take(']'); ++count) {
      if (count > 0 && !Take(',')) throw UsageError("{}: the list lacks a ',' or its ']'", name_);
      if (count > 0 && Take(']')) break;
      const std::optional<Dimensions> inner = Item(depth + 1);
      shape = count == 0 || inner == shape ? inner : std::nullopt;
    }
    if (shape) shape->insert(shape->begin(), count);
    return shape;
  }

  std::string_view name_;
  std::string_view text_;
  std::vector<Number> numbers_;
};

}  // namespace

Number Generator::At(std::uint64_t index, Scalar scalar) const {
  if (kind != Kind::kRandom) return kind == Kind::kIota ? index : std::uint64_t{0};
  const std::uint64_t bits = Mix(seed, index);
  if (!IsFloat(scalar)) return bits % (scalar == Scalar::kBool ? 2 : 100);
  // No more bits than the type keeps, or rounding could reach 1.
  const int kept = SignificandBits(scalar);
  return std::ldexp(static_cast<double>(bits >> (64 - kept)), -kept);
}

std::optional<Number> ParseNumber(std::string_view text) {
  text = Trim(text);
  if (text == "true" || text == "True" || text == "TRUE") return std::uint64_t{1};
  if (text == "false" || text == "False" || text == "FALSE") return std::uint64_t{0};
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  if (text.starts_with('-')) return std::nullopt;

  constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
  if (std::uint64_t whole = 0; ParseWhole(text, whole, hex ? 16 : 10)) {
    if (!negative) return whole;
    if (whole == 0) return -0.0;
    if (whole <= kSignBit) return static_cast<std::int64_t>(-whole);
    // Just below int64's range, the nearest double is inside it.
    return -std::max(static_cast<double>(whole), std::nextafter(0x1p63, 0x1p64));
  }
  double real = 0;
  if (!ParseWhole(text, real, hex ? std::chars_format::hex : std::chars_format::general)) return std::nullopt;
  return negative ? -real : real;
}

std::optional<Dimensions> ParseDimensions(std::string_view text, std::string_view separators) {
  Dimensions sides;
  while (true) {
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    const std::optional<Number> number =
        word.find_first_of("0123456789") == std::string_view::npos ? std::nullopt : ParseNumber(word);
    if (!number) return std::nullopt;
    const absl::StatusOr<std::uint64_t> side = Encode(Scalar::kUint64, *number);
    if (!side.ok()) return std::nullopt;
    sides.push_back(*side);
    if (word.size() == text.size()) return sides;
    text.remove_prefix(word.size() + 1);
  }
}

Value ParseValue(std::string_view name, std::string_view text) {
  if (text.starts_with('@')) {
    std::filesystem::path path = text.substr(1);
    FormatOf(path);
    return path;
  }
  if (text.starts_with('[')) return ListParser(name, text).Parse();
  if (text.starts_with("like:")) return Like{std::string(text.substr(text.find(':') + 1))};
  if (text == "null") return Value(std::in_place_type<std::nullptr_t>);
  if (const std::optional<Number> number = ParseNumber(text)) return *number;

  constexpr std::array<std::string_view, 3> kGenerators = {"zeros:", "iota:", "random:"};
  for (std::size_t kind = 0; kind < kGenerators.size(); ++kind) {
    if (!text.starts_with(kGenerators[kind])) continue;
    const std::optional<Dimensions> shape = ParseDimensions(text.substr(kGenerators[kind].size()), "x");
    if (!shape) throw UsageError("{}: '{}' needs a count or a shape, such as 1000 or 512x512", name, text);
    std::uint64_t seed = 0;
    for (const unsigned char letter : name) seed = Mix(seed, letter);
    return Generator{static_cast<Generator::Kind>(kind), *shape, seed};
  }
  throw UsageError("{}: '{}' is not a number, [LIST], @FILE, zeros:N, iota:N, random:N, like:NAME or null", name, text);
}

}  // namespace hyb::cli
