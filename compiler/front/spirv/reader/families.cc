#include "compiler/front/spirv/reader/families.h"

#include <array>

#include "compiler/front/spirv/reader/cooperative_matrix.h"

namespace hyb::front::spirv {
namespace {

constexpr std::array kCoreFamilies = {
    ReadCooperativeMatrix, ReadMemory,   ReadComposite,          ReadInteger, ReadFloat, ReadConversion, ReadMatrix,
    ReadSynchronization,   ReadSubgroup, ReadSubgroupArithmetic, ReadImage};
constexpr std::array kGlslFamilies = {ReadGlslMath, ReadGlslGeometry, ReadGlslPacking};

// What Vulkan allows, short of reordering sums or assuming that values are finite. Doubles are asked for when
// precision matters, so they get no approximations.
llvm::FastMathFlags FlagsOf(Reader& reader, const Instruction& it) {
  llvm::FastMathFlags flags;
  if (it.type == 0 || reader.annotations().Has(it.result, spv::DecorationNoContraction)) return flags;
  const llvm::Type* const part = reader.types().Get(it.type).part;
  if (part == nullptr || !part->isFloatingPointTy()) return flags;
  flags.setAllowContract();
  flags.setAllowReciprocal(!part->isDoubleTy());
  flags.setApproxFunc(!part->isDoubleTy());
  return flags;
}

bool TryFamilies(Reader& reader, const Instruction& it, std::span<Result (*const)(Reader&, const Instruction&)> all) {
  for (const auto family : all) {
    Result parts = family(reader, it);
    if (!parts) continue;
    if (it.result != 0) reader.Define(it, *std::move(parts));
    return true;
  }
  return false;
}

void ReadExtended(Reader& reader, const Instruction& it) {
  const std::string set = reader.annotations().TextOf(it[0]);
  if (set == "GLSL.std.450" && TryFamilies(reader, it, kGlslFamilies)) return;
  if (set == "NonSemantic.DebugPrintf") return ReadPrint(reader, it);
  if (!set.starts_with("NonSemantic."))
    Refuse("instruction {} of {} is supported only where a Vulkan driver has it", it[1], set);
}

}  // namespace

void ReadInstruction(Reader& reader, const Instruction& it) {
  reader.builder().setFastMathFlags(FlagsOf(reader, it));
  switch (it.opcode) {
    case spv::OpNop:
    case spv::OpNoLine:
    case spv::OpAssumeTrueKHR: return;
    case spv::OpLine: return reader.SetLine(reader.annotations().TextOf(it[0]), it[1], it[2]);
    case spv::OpExtInst: return ReadExtended(reader, it);
    default: break;
  }
  for (const auto family : {ReadImageVariable, ReadTexelPointer, ReadAddress}) {
    if (std::optional<Value> value = family(reader, it)) return reader.Define(it.result, *std::move(value));
  }
  if (!TryFamilies(reader, it, kCoreFamilies))
    Refuse("{} is supported only where a Vulkan driver has it", NameOf(it.opcode));
}

}  // namespace hyb::front::spirv
