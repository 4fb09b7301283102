#include "compiler/front/spirv/reader/read_shader.h"

#include <llvm/IR/Verifier.h>

#include <algorithm>

#include "compiler/front/spirv/images/calls.h"
#include "compiler/front/spirv/model/block_size.h"
#include "compiler/front/spirv/reader/control_flow.h"
#include "compiler/front/spirv/reader/declarations.h"
#include "compiler/front/spirv/reader/variables.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/waits/waits.h"

namespace hyb::front::spirv {
namespace {

std::string SourceName(const Binary& binary, const Signature& signature) {
  const auto source = std::ranges::find(binary.instructions, spv::OpSource, &Instruction::opcode);
  const Instruction* file = source != binary.instructions.end() ? binary.Find((*source)[2]) : nullptr;
  return file != nullptr ? file->StringAt(0) : signature.name;
}

// The modes that are accepted ask for what the hub does anyway.
void CheckMode(std::uint32_t mode) {
  switch (mode) {
    case spv::ExecutionModeLocalSize:
    case spv::ExecutionModeDenormPreserve:
    case spv::ExecutionModeSignedZeroInfNanPreserve:
    case spv::ExecutionModeRoundingModeRTE:
    case spv::ExecutionModeMaximallyReconvergesKHR:
    case spv::ExecutionModeSubgroupUniformControlFlowKHR: return;
    case spv::ExecutionModeDenormFlushToZero:
      Refuse("the mode DenormFlushToZero is supported only where a Vulkan driver has it");
    case spv::ExecutionModeRoundingModeRTZ:
      Refuse("the mode RoundingModeRTZ is supported only where a Vulkan driver has it");
    case spv::ExecutionModeDerivativeGroupQuadsNV:
    case spv::ExecutionModeDerivativeGroupLinearNV:
      Refuse("derivatives need a Vulkan driver and a shader without images; give each sample its level of detail");
    default: Refuse("execution mode {} is supported only where a Vulkan driver has it", mode);
  }
}

void ReadAll(Reader& reader, const Binary& binary, const Signature& signature, const Variant& variant) {
  const auto functions = std::ranges::find(binary.instructions, spv::OpFunction, &Instruction::opcode);
  std::vector<const Instruction*> variables;
  Id entry = 0;
  for (const Instruction& it : std::span(binary.instructions.begin(), functions)) {
    if (it.opcode == spv::OpEntryPoint) {
      entry = it[1];
    } else if (it.opcode == spv::OpExecutionMode || it.opcode == spv::OpExecutionModeId) {
      CheckMode(it[1]);
    } else if (it.opcode == spv::OpTypeFloat && it.operands.size() > 1) {
      Refuse("bfloat16 and 8-bit floats are supported only where a Vulkan driver has them");
    } else if (it.opcode == spv::OpVariable) {
      variables.push_back(&it);
    } else {
      ReadDeclaration(reader, it);
    }
  }
  DefineGlobals(reader, variables, signature, variant.constants);
  ReadEntryFunction(reader, {functions, binary.instructions.end()}, entry);
}

}  // namespace

absl::Status ReadShader(const Binary& binary, const Signature& signature, const Variant& variant, bool guards_buffers,
                        llvm::Module& module) {
  module.setSourceFileName(SourceName(binary, signature));
  module.setTargetTriple(hub::kTriple);
  module.setDataLayout(hub::kDataLayout);
  HYB_ASSIGN_OR_RETURN(const Shape block, FixedBlockSize(binary));
  module.getOrInsertNamedMetadata(hub::kMembersAreTogether);
  Reader reader(binary, block, guards_buffers, module);
  try {
    ReadAll(reader, binary, signature, variant);
  } catch (const Refusal& refusal) {
    return Annotate(refusal.status, reader.Location() + ": error");
  }
  reader.Finish();

  std::string flaw;
  llvm::raw_string_ostream stream(flaw);
  if (!llvm::verifyModule(module, &stream)) return images::Link(module);
  return InvalidArgument("{}: error: invalid SPIR-V: {}", module.getSourceFileName(), flaw.substr(0, flaw.find('\n')));
}

}  // namespace hyb::front::spirv
