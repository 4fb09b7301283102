// What a launch passes to a kernel. The server checks each against the kernel's signature.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "hyb/buffer.h"
#include "hyb/element.h"
#include "hyb/image.h"

namespace hyb::inline client {

template <typename T>
concept NumberLike = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// In a graph's step, stands for what each replay is given at this position.
struct Input {
  std::uint32_t position = 0;
};

// NOLINTBEGIN(google-explicit-constructor): arguments are written as the values that they are.

// A number, which becomes the type that the kernel declares, or is refused if it does not fit.
class Numeric {
 public:
  using Value = std::variant<std::int64_t, std::uint64_t, double>;

  template <NumberLike T>
  Numeric(T number) {
    if constexpr (std::is_enum_v<T>) {
      *this = static_cast<std::underlying_type_t<T>>(number);
    } else if constexpr (std::is_floating_point_v<T>) {
      value_ = static_cast<double>(number);
    } else if constexpr (std::is_signed_v<T>) {
      value_ = static_cast<std::int64_t>(number);
    } else {
      value_ = static_cast<std::uint64_t>(number);
    }
  }

  const Value& value() const { return value_; }

 private:
  Value value_;
};

class Argument {
 public:
  struct Pointer {
    RawBuffer buffer;
    ElementType element = ElementType::kUntyped;
    std::size_t record_bytes = 0;  // Of a buffer of structs.
  };
  using Bytes = std::vector<std::byte>;
  using Value = std::variant<Numeric, Pointer, Bytes, Input, Image, Sampler>;

  Argument(Numeric number) : value_(number) {}
  template <NumberLike T>
  Argument(T number) : value_(Numeric(number)) {}

  Argument(Input input) : value_(input) {}
  Argument(std::nullptr_t) : value_(Pointer()) {}
  Argument(const RawBuffer& buffer) : value_(Pointer{buffer}) {}
  template <typename T>
  Argument(const Buffer<T>& buffer)
      : value_(Pointer{buffer.raw(), ElementTypeOf<T>(), std::is_class_v<T> ? sizeof(T) : 0}) {}

  Argument(Image image) : value_(std::move(image)) {}
  Argument(const Sampler& sampler) : value_(sampler) {}

  // A struct or std::array, byte for byte. A view, such as a span, is only an address on the host.
  template <Transferable T>
    requires((std::is_class_v<T> || std::is_union_v<T>) && !std::ranges::view<T>)
  Argument(const T& value) : Argument(FromBytes(std::as_bytes(std::span(&value, 1)))) {}

  // A value whose type is known only at run time.
  static Argument FromBytes(std::span<const std::byte> bytes) {
    Argument argument = nullptr;
    argument.value_ = Bytes(bytes.begin(), bytes.end());
    return argument;
  }

  // Empty for one that stands for the parameter at its own position.
  const std::string& name() const { return name_; }
  const Value& value() const { return value_; }

 private:
  friend Argument Named(std::string name, Argument argument);

  std::string name_;
  Value value_;
};

// NOLINTEND(google-explicit-constructor)

// An argument for a parameter or a part of one: "n", "settings.scale", "view.data".
inline Argument Named(std::string name, Argument argument) {
  argument.name_ = std::move(name);
  return argument;
}

}  // namespace hyb::inline client
