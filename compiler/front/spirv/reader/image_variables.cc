// The variables that hold images and samplers. They have no memory: a pointer's parts are the value that it points to.
#include <llvm/ADT/STLExtras.h>

#include "base/images/image.h"
#include "compiler/front/spirv/images/calls.h"
#include "compiler/front/spirv/reader/families.h"
#include "compiler/front/spirv/reader/variables.h"

namespace hyb::front::spirv {
namespace {

using abi::image::Format;
using abi::image::ImageSlot;
using abi::image::Mode;

constexpr std::uint32_t kCompilersFlags = Format::kVolume | Format::kCoherent;

// For code that is generated with no launch at hand.
Format UsualFormat(const image::Resource& resource) {
  using abi::image::Channel;
  if (resource.format) return *resource.format;
  if (resource.scalar == Scalar::kFloat32) return Format::Of(4, 1, Channel::kUnorm);
  return Format::Of(1, 4, resource.scalar == Scalar::kInt32 ? Channel::kSigned : Channel::kUnsigned);
}

constexpr Mode kUsualMode = Mode::Of({}, {}, {}, abi::image::Compare::kLessEqual, {});

Parts HandleOf(Builder& b, const Parameter& parameter, const Constants& constants, bool coherent) {
  const std::optional<image::Resource> resource = image::ResourceOf(parameter);
  if (!resource) Reject("an image shares its binding");
  Parts parts;
  const auto add = [&](std::uint32_t offset, std::uint32_t usual, std::uint32_t flags) {
    const auto given = constants.find(abi::image::ConstantFor(offset));
    const std::uint64_t word = given != constants.end() ? given->second : parameter.optional ? 0 : usual;
    parts.insert(parts.end(), {b.getInt32(offset), b.getInt32(word | flags)});
  };
  if (resource->has_image()) {
    add(parameter.offset, UsualFormat(*resource).word,
        (resource->kind == image::Kind::k3D ? Format::kVolume : 0U) | (coherent ? Format::kCoherent : 0U));
  }
  if (resource->has_sampler()) add(parameter.offset + resource->sampler_offset(), kUsualMode.word, 0);
  return parts;
}

std::uint32_t ValueOf(llvm::Value* part) { return llvm::cast<llvm::ConstantInt>(part)->getZExtValue(); }

// One format that serves all of `words`, if they differ only in being null or in having levels.
std::optional<std::uint32_t> CommonFormat(const std::vector<std::uint32_t>& words) {
  std::uint32_t common = 0;
  for (const std::uint32_t word : words) {
    const auto plain = [](std::uint32_t format) { return static_cast<std::uint16_t>(format); };
    if (plain(word) != 0 && plain(common) != 0 && plain(word) != plain(common)) return std::nullopt;
    common |= word | (plain(word) == 0 ? Format::kMaybeNull : 0U);
  }
  return common;
}

// An index past the end takes the last element. A format or mode stays constant if all elements have it.
Parts Element(Reader& reader, const Value& array, llvm::Value* given) {
  Builder& b = reader.builder();
  Require(array.pointee->kind == ValueType::Kind::kArray, "an access chain goes below an image");
  const ValueType& type = *array.pointee->element;
  const std::size_t count = array.parts.size() / type.parts;
  llvm::Value* index = b.CreateZExtOrTrunc(given, b.getInt32Ty());
  if (count == 1) return array.parts;
  if (llvm::isa<llvm::ConstantInt>(index))
    return Slice(array.parts, std::min<std::size_t>(ValueOf(index), count - 1) * type.parts, type.parts);
  index = b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, index, b.getInt32(count - 1));
  const std::uint32_t stride = ValueOf(array.parts[type.parts]) - ValueOf(array.parts[0]);
  Parts parts;
  for (std::size_t at = 0; at < type.parts; at += 2) {
    llvm::Value* const slot = b.CreateNSWAdd(array.parts[at], b.CreateNSWMul(index, b.getInt32(stride)));
    std::vector<std::uint32_t> words(count);
    for (std::size_t i = 0; i < count; ++i) words[i] = ValueOf(array.parts[i * type.parts + at + 1]);
    const bool is_image = at == 0 && type.opcode != spv::OpTypeSampler;
    const std::optional<std::uint32_t> common = is_image                 ? CommonFormat(words)
                                                : llvm::all_equal(words) ? std::optional(words.front())
                                                                         : std::nullopt;
    llvm::Value* word = b.getInt32(common.value_or(0));
    if (!common) {
      word = b.CreateLoad(b.getInt32Ty(), images::AddressInSlot(b, slot, is_image ? offsetof(ImageSlot, format) : 0));
      if (is_image) word = b.CreateOr(word, words.front() & kCompilersFlags);
    }
    parts.insert(parts.end(), {slot, word});
  }
  return parts;
}

}  // namespace

void DefineImage(Reader& reader, const Instruction& variable, const Signature& signature, const Constants& constants) {
  const Annotations& annotations = reader.annotations();
  const Id id = variable.result;
  const ValueType& type = reader.types().Get(variable.type);
  Require(type.element != nullptr, "a variable is not a pointer");
  Parts parts;
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.binding && parameter.binding->set == annotations.Find(id, spv::DecorationDescriptorSet) &&
        parameter.binding->binding == annotations.Find(id, spv::DecorationBinding) && image::ResourceOf(parameter)) {
      llvm::append_range(parts, HandleOf(reader.builder(), parameter, constants, annotations.IsCoherent(id)));
    }
  }
  if (parts.empty()) return;  // It is of a kind that is refused wherever it is used.
  if (parts.size() < type.element->parts)
    Refuse("'{}' is an array of images that a specialisation constant has lengthened", annotations.TextOf(id));
  if (type.element->parts != 0) parts.resize(type.element->parts);
  reader.Define(id, {.type = &type, .parts = std::move(parts), .pointee = type.element});
}

std::optional<Value> ReadImageVariable(Reader& reader, const Instruction& it) {
  const bool chain = it.opcode == spv::OpAccessChain || it.opcode == spv::OpInBoundsAccessChain;
  if ((!chain && it.opcode != spv::OpLoad) || reader.Pointer(it[0]).type->storage != spv::StorageClassUniformConstant)
    return std::nullopt;
  Value pointer = reader.Pointer(it[0]);
  if (!chain) return reader.MakeValue(reader.types().Get(it.type), pointer.parts);
  for (const Id index : it.From(1)) {
    pointer.parts = Element(reader, pointer, reader.Integer(index));
    pointer.pointee = pointer.pointee->element;
  }
  return pointer;
}

}  // namespace hyb::front::spirv
