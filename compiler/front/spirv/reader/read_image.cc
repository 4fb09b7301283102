// The instructions that read, write, sample and measure images.
#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <map>

#include "base/images/image.h"
#include "compiler/front/spirv/images/calls.h"
#include "compiler/front/spirv/reader/families.h"
#include "compiler/front/spirv/reader/memory.h"

namespace hyb::front::spirv {
namespace {

using abi::image::Format;
using abi::image::Mode;

constexpr std::uint32_t kCompareBits = Mode::Of({}, {}, {}, static_cast<abi::image::Compare>(15), {}).word;

// The optional operands at an instruction's end.
class Operands {
 public:
  Operands(const Instruction& it, std::size_t start) : mask_(it[start]) {
    std::size_t next = start + 1;
    for (unsigned bit = 0; bit < 32; ++bit) {
      if ((mask_ >> bit & 1) == 0) continue;
      if (bit > spv::ImageOperandsMakeTexelVisibleShift && bit != spv::ImageOperandsOffsetsShift) continue;
      ids_[bit] = {it[next], it[next + 1]};
      next += bit == spv::ImageOperandsGradShift ? 2 : 1;
    }
  }

  // 0 if it is absent.
  Id Find(spv::ImageOperandsShift which, std::size_t part = 0) const {
    const auto found = ids_.find(which);
    return found != ids_.end() ? found->second[part] : 0;
  }
  Id offset() const { return Find(spv::ImageOperandsConstOffsetShift) | Find(spv::ImageOperandsOffsetShift); }
  Id offsets() const { return Find(spv::ImageOperandsConstOffsetsShift) | Find(spv::ImageOperandsOffsetsShift); }
  bool coherent() const {
    return (mask_ & (std::uint32_t{spv::ImageOperandsMakeTexelAvailableMask} | spv::ImageOperandsMakeTexelVisibleMask |
                     spv::ImageOperandsVolatileTexelMask)) != 0;
  }

 private:
  std::uint32_t mask_;
  std::map<unsigned, std::array<Id, 2>> ids_;
};

// Of a cube, those of a face.
unsigned AxesOf(const ValueType& image) {
  return image.dimension == spv::Dim3D ? 3 : image.dimension == spv::Dim2D || image.dimension == spv::DimCube ? 2 : 1;
}

const Value& Operand(const Reader& reader, Id id, spv::Op type) {
  Require(reader.Get(id).type->opcode == type, "an operand is not an image of the right kind");
  return reader.Get(id);
}

Parts Padded(Parts parts, std::size_t count, llvm::Type* type) {
  parts.resize(count, llvm::Constant::getNullValue(type));
  return parts;
}

Parts Integers32(Reader& reader, const Parts& integers, bool is_signed = true) {
  Builder& b = reader.builder();
  const auto word = [&](llvm::Value* x) {
    Require(x->getType()->isIntegerTy(), "an operand is not an integer");
    return b.CreateIntCast(x, b.getInt32Ty(), is_signed);
  };
  return Map(word, integers);
}

Parts Integers32(Reader& reader, Id id) {
  return Integers32(reader, reader.Integers(id), reader.Get(id).type->is_signed);
}

Parts Singles(Reader& reader, Id id) {
  Builder& b = reader.builder();
  return Map([&](llvm::Value* x) { return b.CreateFPCast(x, b.getFloatTy()); }, reader.Floats(id));
}

llvm::Value* LevelOr0(Reader& reader, Id level) {
  return level != 0 ? Integers32(reader, level).front() : reader.builder().getInt32(0);
}

Parts TexelOf(Reader& reader, const ValueType& image, Id coordinate, Id offset) {
  Builder& b = reader.builder();
  const unsigned axes = AxesOf(image);
  const Parts given = Integers32(reader, coordinate);
  Parts texel = Slice(given, 0, axes);
  if (offset != 0)
    texel = Combine(b, llvm::Instruction::Add, texel, Slice(Integers32(reader, reader.Integers(offset)), 0, axes));
  texel = Padded(texel, 3, b.getInt32Ty());
  if (image.arrayed || image.dimension == spv::DimCube) texel[2] = Slice(given, axes, 1).front();
  return texel;
}

Parts HandleFor(Builder& b, const Value& image, const Operands& operands) {
  return {image.parts[0], operands.coherent() ? b.CreateOr(image.parts[1], Format::kCoherent) : image.parts[1]};
}

// As many of the `channels` as the result has, in its type.
Parts AsResult(Reader& reader, const Instruction& it, const Parts& channels) {
  Builder& b = reader.builder();
  llvm::Type* const type = reader.ResultPart(it);
  const auto convert = [&](llvm::Value* bits) {
    return type->isIntegerTy() ? b.CreateIntCast(bits, type, reader.types().Get(it.type).is_signed)
                               : b.CreateFPCast(b.CreateBitCast(bits, b.getFloatTy()), type);
  };
  return Map(convert, Slice(channels, 0, reader.types().Get(it.type).parts));
}

Parts Fetch(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const Value& image = Operand(reader, it[0], spv::OpTypeImage);
  const Operands operands(it, 2);
  const Parts texel = TexelOf(reader, *image.type, it[1], operands.offset());
  llvm::Value* const level = LevelOr0(reader, operands.Find(spv::ImageOperandsLodShift));
  return AsResult(reader, it, images::Fetch(b, HandleFor(b, image, operands), texel, level));
}

void Write(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const Value& image = Operand(reader, it[0], spv::OpTypeImage);
  const Operands operands(it, 3);
  if (operands.Find(spv::ImageOperandsLodShift) != 0) Refuse("a storage image has no levels to write to");
  const llvm::Type* const part = reader.Get(it[2]).type->part;
  const Parts channels = part != nullptr && part->isIntegerTy() ? Integers32(reader, it[2])
                                                                : Repack(b, Singles(reader, it[2]), b.getInt32Ty());
  images::Write(b, HandleFor(b, image, operands), TexelOf(reader, *image.type, it[1], operands.offset()),
                Padded(channels, 4, b.getInt32Ty()));
}

Parts Size(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const Value& image = Operand(reader, it[0], spv::OpTypeImage);
  const Parts size = images::SizeOf(b, image.parts, LevelOr0(reader, it[1]));
  if (it.opcode == spv::OpImageQueryLevels) return AsResult(reader, it, {size[3]});
  Parts sides = Slice(size, 0, AxesOf(*image.type));
  sides.push_back(image.type->dimension == spv::DimCube ? b.CreateUDiv(size[2], b.getInt32(6)) : size[2]);
  return AsResult(reader, it, sides);
}

// `reference` is 0 for an instruction that does not compare.
images::Lookup LookupOf(Reader& reader, const Instruction& it, Id reference, bool projects, const Operands& operands) {
  Builder& b = reader.builder();
  const Value& image = Operand(reader, it[0], spv::OpTypeSampledImage);
  const bool cube = image.type->dimension == spv::DimCube;
  const unsigned axes = cube ? 3 : AxesOf(*image.type);
  const Parts given = Singles(reader, it[1]);
  llvm::Value* const zero = llvm::ConstantFP::get(b.getFloatTy(), 0);
  const auto project = [&](llvm::Value* x) {
    return projects ? DivideExactly(b, x, Slice(given, axes, 1).front()) : x;
  };
  images::Lookup lookup{
      .sampled_image = image.parts,
      .axes = cube ? images::kCubeAxes : axes,
      .at = Padded(Map(project, Slice(given, 0, axes)), 3, b.getFloatTy()),
      .layer = image.type->arrayed ? Slice(given, axes, 1).front() : zero,
      .offset = Padded(operands.offset() != 0 ? Integers32(reader, reader.Integers(operands.offset())) : Parts{}, 3,
                       b.getInt32Ty()),
      .reference = reference != 0 ? project(Singles(reader, reference).front()) : zero};
  llvm::Value*& mode = lookup.sampled_image.back();
  if (reference == 0) {
    mode = b.CreateAnd(mode, ~kCompareBits);
  } else if (b.CreateAnd(mode, kCompareBits) == b.getInt32(0)) {
    throw Refusal{InvalidArgument("this compares depths, but its sampler was given no comparison")};
  }
  return lookup;
}

Parts Sample(Reader& reader, const Instruction& it, bool compares, bool projects) {
  Builder& b = reader.builder();
  const Operands operands(it, compares ? 3 : 2);
  const images::Lookup lookup = LookupOf(reader, it, compares ? it[2] : 0, projects, operands);
  const auto along = [&](std::size_t side) {
    const Parts gradient = Singles(reader, operands.Find(spv::ImageOperandsGradShift, side));
    return images::DetailOf(b, lookup, Padded(gradient, 3, b.getFloatTy()));
  };
  const Id given = operands.Find(spv::ImageOperandsLodShift);
  llvm::Value* detail = given != 0 ? Singles(reader, given).front() : along(0);
  if (given == 0) detail = b.CreateMaxNum(detail, along(1));
  if (const Id least = operands.Find(spv::ImageOperandsMinLodShift); least != 0) {
    // The sampler's bias is added afterwards, and this bound holds for the sum.
    llvm::Value* const bias = b.CreateLoad(
        b.getFloatTy(), images::AddressInSlot(b, lookup.sampled_image[2], offsetof(abi::image::SamplerSlot, bias)));
    detail = b.CreateMaxNum(detail, b.CreateFSub(Singles(reader, least).front(), bias));
  }
  return AsResult(reader, it, images::Sample(b, lookup, detail));
}

Parts Gather(Reader& reader, const Instruction& it, bool compares) {
  Builder& b = reader.builder();
  const Operands operands(it, 3);
  if (operands.Find(spv::ImageOperandsLodShift) != 0 || operands.Find(spv::ImageOperandsBiasShift) != 0)
    Refuse("a gather takes only the first level");
  images::Lookup lookup = LookupOf(reader, it, compares ? it[2] : 0, /*projects=*/false, operands);
  llvm::Value* const channel = compares ? b.getInt32(0) : Integers32(reader, it[2]).front();
  if (operands.offsets() == 0) return AsResult(reader, it, images::Gather(b, lookup, channel));
  // Each offset gives the first texel of its own footprint.
  const Parts offsets = Integers32(reader, reader.PartsOf(operands.offsets()));
  Parts channels;
  for (std::size_t at = 0; at < 4; ++at) {
    lookup.offset = Padded(Slice(offsets, 2 * at, 2), 3, b.getInt32Ty());
    channels.push_back(images::Gather(b, lookup, channel).back());
  }
  return AsResult(reader, it, channels);
}

}  // namespace

std::optional<Value> ReadTexelPointer(Reader& reader, const Instruction& it) {
  if (it.opcode != spv::OpImageTexelPointer) return std::nullopt;
  Builder& b = reader.builder();
  const Value& variable = reader.Pointer(it[0]);
  Require(variable.pointee->opcode == spv::OpTypeImage, "an operand does not point to an image");
  const Parts image =
      variable.type->storage == spv::StorageClassUniformConstant ? variable.parts : Load(reader, variable);
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(image[1])) {
    const Format format{static_cast<std::uint16_t>(known->getZExtValue())};
    if (format.channels() > 1 || (format.channels() == 1 && format.channel_bytes() != 4)) {
      throw Refusal{InvalidArgument("an atomic needs an image of r32ui, r32i or r32f, not {}", image::NameOf(format))};
    }
  }
  llvm::Value* const index = images::IndexOf(b, image, TexelOf(reader, *variable.pointee, it[1], 0));
  const Parts buffer = LoadDescriptor(reader, images::AddressInSlot(b, image[0]));
  const ValueType& type = reader.types().Get(it.type);
  Require(type.element != nullptr && type.element->size == sizeof(std::uint32_t), "a texel's pointer is not to a word");
  return Value{.type = &type,
               .parts = {b.CreateGEP(b.getInt32Ty(), buffer[0], b.CreateZExt(index, b.getInt64Ty()))},
               .pointee = type.element,
               .position = {.buffer_bytes = buffer[1], .steps = {{index, sizeof(std::uint32_t), false}}}};
}

Result ReadImage(Reader& reader, const Instruction& it) {
  switch (it.opcode) {
    case spv::OpSampledImage:
      return Join(Operand(reader, it[0], spv::OpTypeImage).parts, Operand(reader, it[1], spv::OpTypeSampler).parts);
    case spv::OpImage: return Slice(reader.PartsOf(it[0]), 0, 2);
    case spv::OpImageFetch:
    case spv::OpImageRead: return Fetch(reader, it);
    case spv::OpImageWrite: Write(reader, it); return Parts{};
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod:
    case spv::OpImageQueryLevels: return Size(reader, it);
    case spv::OpImageSampleExplicitLod: return Sample(reader, it, /*compares=*/false, /*projects=*/false);
    case spv::OpImageSampleDrefExplicitLod: return Sample(reader, it, /*compares=*/true, /*projects=*/false);
    case spv::OpImageSampleProjExplicitLod: return Sample(reader, it, /*compares=*/false, /*projects=*/true);
    case spv::OpImageSampleProjDrefExplicitLod: return Sample(reader, it, /*compares=*/true, /*projects=*/true);
    case spv::OpImageGather: return Gather(reader, it, /*compares=*/false);
    case spv::OpImageDrefGather: return Gather(reader, it, /*compares=*/true);
    default: break;
  }
  if (NameOf(it.opcode).starts_with("OpImage")) Refuse("{} is not supported", NameOf(it.opcode));
  return std::nullopt;
}

}  // namespace hyb::front::spirv
