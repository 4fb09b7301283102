#include "compiler/front/spirv/interface/interface.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

#include "base/images/image.h"
#include "compiler/front/spirv/interface/reflection.h"
#include "compiler/front/spirv/interface/rows.h"
#include "compiler/front/spirv/interface/usage.h"
#include "compiler/front/spirv/model/block_size.h"
#include "compiler/front/spirv/reader/declarations.h"

namespace hyb::front::spirv {
namespace {

constexpr std::uint32_t kMaxPushConstantBytes = 4096;

// The variable that the entry point uses, or else the first one declared; 0 if there is none.
Id FindPushConstants(const Binary& binary, const Usage& usage) {
  Id found = 0;
  for (const Instruction& instruction : binary.instructions) {
    if (instruction.opcode != spv::OpVariable || instruction[0] != spv::StorageClassPushConstant) continue;
    if (found == 0 || usage.Uses(instruction.result)) found = instruction.result;
  }
  return found;
}

absl::Status AddPushConstants(const Binary& binary, Reflection& reflection, const Usage& usage, Signature& signature) {
  const Id variable = FindPushConstants(binary, usage);
  if (variable == 0) return absl::OkStatus();
  const Id type = reflection.get_type_from_variable(variable).self;
  const Type block = reflection.DescribeBlock(type);
  if (block.size > kMaxPushConstantBytes) {
    return ResourceExhausted("the push constants take {} bytes, and the limit is {}", block.size,
                             kMaxPushConstantBytes);
  }
  signature.push_constant_bytes = RoundUp(block.size, sizeof(std::uint32_t));
  for (const auto& [index, member] : llvm::enumerate(block.members)) {
    Parameter parameter{.aliases = {member.name},
                        .type = member.type,
                        .offset = static_cast<std::uint32_t>(member.offset),
                        .optional = !usage.UsesMember(variable, index)};
    for (const std::string& outer : {reflection.get_name(variable), reflection.get_name(type)}) {
      if (!outer.empty()) parameter.aliases.push_back(fmt::format("{}.{}", outer, member.name));
    }
    signature.parameters.push_back(std::move(parameter));
  }
  return absl::OkStatus();
}

// Each parameter takes its best alias that is still free as its name. Buffers choose first: their names are global
// in the source, while a push constant's may be reached through its block.
void ChooseNames(std::vector<Parameter>& parameters) {
  std::set<std::string> taken;
  for (const bool buffers : {true, false}) {
    for (Parameter& parameter : parameters) {
      if (parameter.binding.has_value() != buffers) continue;
      const auto free =
          std::ranges::find_if(parameter.aliases, [&](const auto& name) { return !taken.contains(name); });
      parameter.name = free != parameter.aliases.end() ? *free : parameter.aliases.back();
      while (!taken.insert(parameter.name).second) parameter.name += '_';
    }
  }
  for (Parameter& parameter : parameters) {
    std::set<std::string> seen;
    std::erase_if(parameter.aliases,
                  [&](const auto& name) { return taken.contains(name) || !seen.insert(name).second; });
  }
}

void AddConstants(const Reflection& reflection, Signature& signature) {
  for (const spirv_cross::SpecializationConstant& found : reflection.get_specialization_constants()) {
    const spirv_cross::SPIRConstant& value = reflection.get_constant(found.id);
    const Scalar scalar = ScalarOf(reflection.get_type(value.constant_type));
    const std::uint64_t bits = value.scalar_u64() & (~std::uint64_t{0} >> (64 - 8 * SizeOf(scalar)));
    SpecializationConstant constant{found.constant_id, reflection.get_name(found.id), scalar, bits};
    // local_size_x_id makes a nameless constant, whose id a named one often has too.
    const auto twin = std::ranges::find(signature.constants, constant.id, &SpecializationConstant::id);
    if (twin == signature.constants.end()) {
      signature.constants.push_back(std::move(constant));
    } else if (twin->name.empty()) {
      *twin = std::move(constant);
    }
  }
  std::ranges::sort(signature.constants, {}, &SpecializationConstant::id);
}

absl::Status AddBlock(const Binary& binary, const Reflection& reflection, Signature& signature) {
  HYB_ASSIGN_OR_RETURN(const BlockSize size, FindBlockSize(binary));
  signature.block.emplace();
  for (const auto& [axis, side] : llvm::enumerate(size)) {
    std::uint32_t& threads = (*signature.block)[axis];
    threads = side.constant != 0 ? reflection.evaluate_constant_u32(side.constant) : side.literal;
    if (side.constant == 0 || !reflection.has_decoration(side.constant, spv::DecorationSpecId)) continue;
    const std::uint32_t id = reflection.get_decoration(side.constant, spv::DecorationSpecId);
    signature.block_constants[axis] = id;
    // A side without a default is 1, while the shader's arrays and loops go by the named constant's.
    const auto constant = std::ranges::find(signature.constants, id, &SpecializationConstant::id);
    if (constant == signature.constants.end()) continue;
    if (threads == 1) threads = constant->default_bits;
    constant->default_bits = threads;
  }
  return absl::OkStatus();
}

absl::StatusOr<Signature> Reflect(Binary& binary, const std::string& path, Sharing sharing) {
  Binary at_defaults = binary;
  if (const absl::Status folded = FoldConstants(at_defaults); !folded.ok()) return Annotate(folded, path + ": error");
  // SPIRV-Cross would spell these out, which it cannot where a constant gives an array's length.
  for (Instruction& it : at_defaults.instructions) {
    if (it.opcode == spv::OpConstantNull && at_defaults.Find(it.type)->opcode >= spv::OpTypeArray)
      it.opcode = spv::OpUndef;
    // Older releases know no such type, and no block can hold one.
    if (it.opcode == spv::OpTypeCooperativeMatrixKHR) it = {spv::OpTypeStruct, 0, it.result, {it[0]}};
  }
  Reflection reflection(Serialize(at_defaults));
  const Usage usage(binary, path);
  Signature signature;
  HYB_RETURN_IF_ERROR(AddPushConstants(binary, reflection, usage, signature));
  HYB_ASSIGN_OR_RETURN(std::vector<Parameter> buffers, BindResources(binary, reflection, usage, sharing));
  signature.argument_bytes = RoundUp(signature.push_constant_bytes, kBindingSlotBytes);
  for (Parameter& buffer : buffers) {
    buffer.offset = signature.argument_bytes;
    signature.argument_bytes += image::SlotBytes(buffer);
    signature.parameters.push_back(std::move(buffer));
  }
  if (signature.argument_bytes > kMaxArgumentBytes) {
    return ResourceExhausted("the arguments take {} bytes, and the limit is {}", signature.argument_bytes,
                             kMaxArgumentBytes);
  }
  ChooseNames(signature.parameters);
  AddConstants(reflection, signature);
  HYB_RETURN_IF_ERROR(AddBlock(binary, reflection, signature));
  signature.needs_rows = NeedsRows(binary, signature.block.value_or(kUnitShape));
  return signature;
}

}  // namespace

absl::StatusOr<Signature> ReadInterface(Binary& binary, const std::string& path, Sharing sharing) {
  try {
    return Reflect(binary, path, sharing);
  } catch (const spirv_cross::CompilerError& error) {
    return InvalidArgument("{}: error: the shader's interface cannot be read: {}", path, error.what());
  }
}

}  // namespace hyb::front::spirv
