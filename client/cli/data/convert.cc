#include "client/cli/data/convert.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/shape.h"
#include "client/cli/data/array_file.h"
#include "client/cli/data/layout.h"
#include "client/cli/terminal/errors.h"

namespace hyb::cli {
namespace {

// Numbers in C order, from a list, a generator or a file.
struct Numbers {
  Dimensions shape;
  std::function<Number(std::uint64_t index, Scalar wanted)> at;
  std::function<std::string(std::uint64_t index)> place;

  std::uint64_t count() const { return Product(shape); }

  void StoreInto(Array& array, std::uint64_t index, const Leaf& leaf) const {
    try {
      array.Store(leaf.offset, leaf.scalar, at(index, leaf.scalar));
    } catch (const Error& error) {
      if (shape.empty()) throw;
      Refuse("{}: {}", place ? place(index) : "element " + PlaceOf(shape, index), error.what());
    }
  }
};

// These refer to what they are made from.
Numbers NumbersOf(const Array& array) {
  if (!array.dtype.scalar) {
    const std::vector<Leaf>& leaves = array.dtype.leaves;
    return {{array.count(), leaves.size()}, [&](std::uint64_t index, Scalar) {
              const Leaf& leaf = leaves[index % leaves.size()];
              return array.Load(index / leaves.size() * array.dtype.size + leaf.offset, leaf.scalar);
            }};
  }
  return {array.shape,
          [&](std::uint64_t index, Scalar) { return array.Load(index * array.dtype.size, *array.dtype.scalar); }};
}

Numbers NumbersOf(const Value& value) {
  if (const auto* list = std::get_if<List>(&value)) {
    return {list->shape, [list](std::uint64_t index, Scalar) { return list->numbers[index]; }, list->place};
  }
  if (const auto* generator = std::get_if<Generator>(&value)) {
    return {generator->shape, std::bind_front(&Generator::At, generator)};
  }
  if (const auto* number = std::get_if<Number>(&value))
    return {{}, [number](std::uint64_t, Scalar) { return *number; }};
  Refuse("{} is only for a pointer", std::holds_alternative<Like>(value) ? "like:NAME" : "null");
}

bool IsZeros(const Value& value) {
  const auto* generator = std::get_if<Generator>(&value);
  return generator != nullptr && generator->kind == Generator::Kind::kZeros;
}

void CheckLimit(std::uint64_t bytes, std::uint64_t limit) {
  if (bytes <= limit) return;
  throw Error(ErrorCode::kResourceExhausted,
              fmt::format("{} bytes are more than the device's limit of {} for one buffer", bytes, limit));
}

Array Dense(const Numbers& numbers, Scalar scalar) {
  Array array{Dtype::Of(scalar), numbers.shape};
  array.bytes.resize(array.size_bytes());
  for (std::uint64_t i = 0, count = array.count(); i < count; ++i)
    numbers.StoreInto(array, i, {i * array.dtype.size, scalar});
  return array;
}

// Puts one number into each leaf of `type`, which so keeps its padding.
Array Scattered(const Numbers& numbers, const Type& type) {
  if (!IsNumeric(type)) Refuse("{} is not made of numbers alone; give its members, or its bytes in a file", type.name);
  if (numbers.count() != CountLeaves(type)) {
    Refuse("{} takes {} numbers, not {}", type.name, CountLeaves(type), numbers.count());
  }
  Array array = ArrayFor(type);
  array.bytes.resize(type.size);
  std::uint64_t next = 0;
  ForEachLeaf(type, 0, [&](const Leaf& leaf) { numbers.StoreInto(array, next++, leaf); });
  return array;
}

bool HasBitsOf(Scalar stored, Scalar wanted) {
  return stored == wanted || (stored == Scalar::kUint16 && wanted == Scalar::kBfloat16);
}

// A file for a type that has `sole` as its one scalar type, or else has mixed members.
Array FromFile(const std::filesystem::path& path, std::optional<Scalar> sole, std::uint64_t channels = 0) {
  Array array = ReadArray(path, sole, channels);
  if (!sole) return array;
  if (array.dtype.scalar) {
    if (!HasBitsOf(*array.dtype.scalar, *sole))
      return Regarding(path.string(), [&] { return Dense(NumbersOf(array), *sole); });
    array.dtype = Dtype::Of(*sole);
    return array;
  }
  // Records keep their bytes, so their numbers must be right as they are. A buffer of bytes takes any.
  for (const Leaf& leaf : array.dtype.leaves) {
    if (SizeOf(*sole) == 1 || HasBitsOf(leaf.scalar, *sole)) continue;
    Refuse("the records of {} hold {}, but the kernel takes {} alone", path.string(), NameOf(leaf.scalar),
           NameOf(*sole));
  }
  return array;
}

// How many numbers make an element of a buffer of vectors, such as uchar4 or vec3. 0 for any other buffer.
std::uint64_t VectorWidth(const Type& pointee) {
  const Array one = ArrayFor(WithElements(pointee, 1));
  return one.dtype.scalar && one.shape.size() == 2 && one.shape[0] == 1 ? one.shape[1] : 0;
}

// How many elements a list for a buffer of mixed members has begun.
std::uint64_t ElementsInList(const Type& pointee, std::uint64_t numbers) {
  const std::uint64_t fixed = CountLeaves(WithElements(pointee, 0));
  const std::uint64_t each = CountLeaves(WithElements(pointee, 1)) - fixed;
  return DivideRoundingUp(numbers - std::min(numbers, fixed), std::max<std::uint64_t>(each, 1));
}

// Each number goes to the next member.
Array LaidOut(const Numbers& numbers, const Type& pointee, std::uint64_t limit) {
  const Elements elements = ElementsOf(pointee);
  const std::uint64_t members = CountLeaves(*elements.type);
  if (numbers.shape.size() > 1 && elements.offset == 0 && elements.type->kind == Type::Kind::kStruct &&
      numbers.shape.back() != members && members % numbers.shape.back() != 0) {
    Refuse("a row has {} numbers, but {} has {}", numbers.shape.back(), elements.type->name, members);
  }
  const Type whole = WithElements(pointee, ElementsInList(pointee, numbers.count()));
  CheckLimit(whole.size, limit);
  return Scattered(numbers, whole);
}

Array Generated(const Value& value, const Type& pointee, std::uint64_t limit) {
  Numbers numbers = NumbersOf(value);
  const Type whole = WithElements(pointee, numbers.count());
  CheckLimit(whole.size, limit);
  const Dimensions shape = std::exchange(numbers.shape, {CountLeaves(whole)});
  Array array = IsZeros(value) ? ArrayFor(whole) : Scattered(numbers, whole);
  if (array.count() == Product(shape)) array.shape = shape;
  return array;
}

// Whether rows of this shape are whole elements, less their padding: three numbers for a vec3.
bool LacksPadding(const Dimensions& shape, const Type& pointee, Scalar sole) {
  const Elements elements = ElementsOf(pointee);
  return shape.size() > 1 && elements.offset == 0 && shape.back() == CountLeaves(*elements.type) &&
         shape.back() * SizeOf(sole) != elements.stride;
}

// Rows of three or four are meant as elements, so those of one are no data for vectors of the other.
void CheckRowWidth(const Dimensions& shape, const Type& pointee) {
  const std::pair widths(shape.size() > 1 ? shape.back() : 0, VectorWidth(pointee));
  const Type& element = *ElementsOf(pointee).type;
  if (std::min(widths.first, widths.second) != 3 || std::max(widths.first, widths.second) != 4) return;
  if (shape.back() == CountLeaves(element)) return;
  Refuse("a row has {} numbers, but {} has {}", shape.back(), element.name, CountLeaves(element));
}

// Whether a file's bytes are what the kernel is to see: they are plain bytes, or have its layout.
bool IsLaidOut(const Array& array, const Type& pointee) {
  if (!IsNumeric(pointee)) return true;
  const std::optional<Scalar> sole = SoleScalar(pointee);
  if (array.dtype.scalar) return sole ? !LacksPadding(array.shape, pointee, *sole) : SizeOf(*array.dtype.scalar) == 1;
  const Elements elements = ElementsOf(pointee);
  if (array.dtype.leaves.size() != CountLeaves(*elements.type) || elements.offset != 0)
    return sole || array.dtype.leaves.empty();
  bool same = array.dtype.size == elements.stride;
  auto stored = array.dtype.leaves.begin();
  ForEachLeaf(*elements.type, 0, [&](const Leaf& leaf) {
    same = same && stored->offset == leaf.offset && HasBitsOf(stored->scalar, leaf.scalar);
    ++stored;
  });
  return same;
}

// The elements of an array type that `given` of some measure cover, if `each` of it make an element.
Type Covered(const Type& type, std::uint64_t given, std::uint64_t each, Coverage coverage) {
  Type start = type;
  if (coverage == Coverage::kStart && each > 0 && given % each == 0 && given / each < type.count) {
    start.count = given / each;
    start.size = start.count * type.stride;
  }
  return start;
}

}  // namespace

Array ToBuffer(const Value& value, const Type& pointee, std::uint64_t limit) {
  const std::optional<Scalar> sole = SoleScalar(pointee);
  if (const auto* path = std::get_if<std::filesystem::path>(&value)) {
    Array array = FromFile(*path, sole, FormatOf(*path) == FileFormat::kPng ? VectorWidth(pointee) : 0);
    if (array.dtype.scalar) Regarding(path->string(), [&] { CheckRowWidth(array.shape, pointee); });
    if (!IsLaidOut(array, pointee))
      return Regarding(path->string(), [&] { return LaidOut(NumbersOf(array), pointee, limit); });
    CheckLimit(array.size_bytes(), limit);
    return array;
  }
  if (!sole && !std::holds_alternative<List>(value)) return Generated(value, pointee, limit);
  const Numbers numbers = NumbersOf(value);
  if (std::holds_alternative<List>(value)) CheckRowWidth(numbers.shape, pointee);
  if (!sole || LacksPadding(numbers.shape, pointee, *sole)) return LaidOut(numbers, pointee, limit);
  Array zeros{Dtype::Of(*sole), numbers.shape};
  CheckLimit(zeros.size_bytes(), limit);
  return IsZeros(value) ? zeros : Dense(numbers, *sole);
}

Array ToValue(const Value& value, const Type& type, Coverage coverage) {
  const bool is_array = type.kind == Type::Kind::kArray;
  const auto scatter = [&](const Numbers& numbers) {
    const bool lone = numbers.shape.empty();
    if (type.kind == Type::Kind::kScalar && !lone) Refuse("{} is one number, not an array", type.name);
    const std::uint64_t each = is_array && !lone ? CountLeaves(type.element()) : 0;
    Array array = Scattered(numbers, Covered(type, numbers.count(), each, coverage));
    if (array.dtype.scalar && array.count() == numbers.count()) array.shape = numbers.shape;
    return array;
  };
  const auto* path = std::get_if<std::filesystem::path>(&value);
  if (path == nullptr) return scatter(NumbersOf(value));
  Array array = FromFile(*path, SoleScalar(type));
  if (Covered(type, array.size_bytes(), is_array ? type.stride : 0, coverage).size == array.size_bytes()) return array;
  if (array.dtype.scalar && SoleScalar(type)) return scatter(NumbersOf(array));
  Refuse("{} takes {} bytes, but {} holds {}", type.name, type.size, path->string(), array.size_bytes());
}

}  // namespace hyb::cli
