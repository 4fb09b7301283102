#include "daemon/worker/variants/fact_reader.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

namespace hyb::worker {
namespace {

// The words of a launch: these, then each integer, each pointer's alignment, and each pointer's buffer.
enum Word : std::uint8_t { kGrid, kBlock, kWhole, kSharedBytes, kFirstInteger };

constexpr std::size_t kMaxPointers = 32;
constexpr std::size_t kMaxIntegers = kMaxFacts - kFirstInteger - 2 * kMaxPointers;
// A longer array is data, not a shape.
constexpr std::uint64_t kMaxArrayLength = 16;
// No GPU has a wider access.
constexpr std::uint64_t kUsefulAlignment = 16;

static_assert(kMaxGrid[1] <= 0xffff && kMaxGrid[2] <= 0xffff);

std::uint64_t Pack(const Shape& shape) {
  return shape[0] | std::uint64_t{shape[1]} << 32 | std::uint64_t{shape[2]} << 48;
}

Shape Unpack(std::uint64_t word) {
  return {static_cast<std::uint32_t>(word), static_cast<std::uint16_t>(word >> 32),
          static_cast<std::uint16_t>(word >> 48)};
}

std::uint64_t BitsAt(const backends::Dispatch& dispatch, std::uint32_t offset, std::uint32_t bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &dispatch.arguments[offset], bytes);
  return bits;
}

std::optional<AddressRange> BufferOf(const backends::Dispatch& dispatch, std::uint32_t slot,
                                     const LocatedBuffers& located) {
  const auto bound = std::ranges::find(dispatch.buffers, slot, &backends::BoundBuffer::slot);
  if (bound == dispatch.buffers.end()) return located.Around(BitsAt(dispatch, slot, sizeof(std::uint64_t)));
  return AddressRange{bound->buffer->address(), bound->buffer->address() + bound->buffer->size()};
}

// Ranges that overlap, directly or through others, get one number. It depends only on which of them do.
void NumberBuffers(std::span<const std::optional<AddressRange>> ranges, std::span<std::uint64_t> numbers) {
  for (std::size_t at = 0; at < ranges.size(); ++at) {
    numbers[at] = ranges[at] ? at + 1 : 0;
    for (std::size_t earlier = 0; ranges[at] && earlier < at; ++earlier) {
      if (!ranges[earlier] || ranges[earlier]->end <= ranges[at]->begin || ranges[at]->end <= ranges[earlier]->begin)
        continue;
      const auto [kept, merged] = std::minmax({numbers[earlier], numbers[at]});
      std::ranges::replace(numbers.first(at + 1), merged, kept);
    }
  }
}

}  // namespace

FactReader::FactReader(const Signature& signature, DeviceKind kind) : kind_(kind) {
  for (const Parameter& parameter : signature.parameters) {
    AddParts(parameter.type, parameter.offset);
    if (parameter.binding) AddInteger(parameter.offset + sizeof(std::uint64_t), sizeof(std::uint64_t));
  }
  for (const VariableSlot& variable : signature.variables) AddPointer(variable.offset);
  // A compiler wrote the signature.
  const std::uint64_t end = signature.argument_bytes;
  std::erase_if(integers_, [&](const Integer& one) { return std::uint64_t{one.offset} + one.bytes > end; });
  std::erase_if(pointers_, [&](std::uint64_t offset) { return offset + sizeof(std::uint64_t) > end; });
}

void FactReader::AddParts(const Type& type, std::uint64_t offset) {
  if (type.kind == Type::Kind::kPointer) AddPointer(offset);
  if (type.kind == Type::Kind::kScalar && !IsFloat(type.scalar)) AddInteger(offset, SizeOf(type.scalar));
  if (type.kind == Type::Kind::kStruct) {
    for (const Member& member : type.members) AddParts(member.type, offset + member.offset);
  }
  if (type.kind == Type::Kind::kArray && type.count <= kMaxArrayLength) {
    for (std::uint64_t index = 0; index < type.count && offset + index * type.stride < kMaxArgumentBytes; ++index) {
      AddParts(type.element(), offset + index * type.stride);
    }
  }
}

void FactReader::AddInteger(std::uint64_t offset, std::uint64_t bytes) {
  if (integers_.size() < kMaxIntegers) integers_.emplace_back(offset, bytes);
}

void FactReader::AddPointer(std::uint64_t offset) {
  if (pointers_.size() < kMaxPointers) pointers_.push_back(offset);
}

std::size_t FactReader::count() const { return kFirstInteger + integers_.size() + 2 * pointers_.size(); }

FactWords FactReader::Read(const backends::Dispatch& dispatch, bool whole, const LocatedBuffers& located) const {
  // Only on CUDA does a slice cost anything, and only Vulkan's drivers compile anew for each size of shared memory.
  FactWords words = {Pack(dispatch.grid), Pack(dispatch.block), whole && kind_ == DeviceKind::kCuda ? 1U : 0U,
                     kind_ == DeviceKind::kVulkan ? dispatch.dynamic_shared_bytes : 0};
  for (const Integer& integer : integers_) words.push_back(BitsAt(dispatch, integer.offset, integer.bytes));
  const std::uint64_t useful = kind_ == DeviceKind::kCpu ? 1 : kUsefulAlignment;
  absl::InlinedVector<std::optional<AddressRange>, 8> buffers;
  for (const std::uint32_t slot : pointers_) {
    const std::uint64_t address = BitsAt(dispatch, slot, sizeof(address));
    words.push_back(address == 0 ? 0 : std::uint64_t{1} << std::countr_zero(address | useful));
    buffers.push_back(address == 0 ? std::nullopt : BufferOf(dispatch, slot, located));
  }
  words.resize(count());
  NumberBuffers(buffers, std::span(words).last(pointers_.size()));
  return words;
}

LaunchFacts FactReader::Describe(const FactWords& words, const FactSet& kept) const {
  LaunchFacts facts{.whole = kept[kWhole] && words[kWhole] != 0};
  if (kept[kGrid]) facts.grid = Unpack(words[kGrid]);
  if (kept[kBlock]) facts.block = Unpack(words[kBlock]);
  std::size_t at = kFirstInteger;
  for (const Integer& integer : integers_) {
    if (kept[at]) facts.values.push_back({integer.offset, integer.bytes, words[at]});
    ++at;
  }
  for (const std::uint32_t offset : pointers_) {
    const std::size_t buffer = at + pointers_.size();
    if (kept[at] && words[at] == 0) {
      facts.values.push_back({offset, sizeof(std::uint64_t), 0});
    } else if (kept[at] || kept[buffer]) {
      facts.pointers.push_back({.offset = offset,
                                .alignment = static_cast<std::uint32_t>(kept[at] ? words[at] : 1),
                                .buffer = static_cast<std::uint32_t>(kept[buffer] ? words[buffer] : 0)});
    }
    ++at;
  }
  return facts;
}

}  // namespace hyb::worker
