#include "compiler/back/spirv/print/declarations.h"

#include "base/abi/vulkan.h"
#include "compiler/hub/waits/waits.h"

namespace hyb::back::spirv {
namespace {

namespace vulkan = abi::vulkan;
using Section = ModuleBuilder::Section;

// CUDA's defaults.
constexpr struct {
  std::string_view feature;
  spv::Capability capability;
  spv::ExecutionMode mode;
} kFloatControls[] = {
    {vulkan::kDenormPreserve, spv::CapabilityDenormPreserve, spv::ExecutionModeDenormPreserve},
    {vulkan::kSignedZeroInfNanPreserve, spv::CapabilitySignedZeroInfNanPreserve,
     spv::ExecutionModeSignedZeroInfNanPreserve},
    {vulkan::kRoundToNearestEven, spv::CapabilityRoundingModeRTE, spv::ExecutionModeRoundingModeRTE},
};

}  // namespace

Id Declarations::TypeOf(llvm::Type* type) {
  if (type->isVoidTy()) return module_.Type(spv::OpTypeVoid);
  if (type->isIntegerTy(1)) return module_.Type(spv::OpTypeBool);
  if (type->isStructTy()) {
    return module_.Type(spv::OpTypeVector, {TypeOf(type->getStructElementType(0)), type->getStructNumElements()});
  }
  const unsigned width = type->getScalarSizeInBits();
  if (type->isIntegerTy() && width < 32) module_.Require(width == 8 ? spv::CapabilityInt8 : spv::CapabilityInt16);
  if (type->isIntegerTy()) return module_.Type(spv::OpTypeInt, {width, 0});
  if (width != 32) module_.Require(width == 16 ? spv::CapabilityFloat16 : spv::CapabilityFloat64);
  float_widths_.insert(width);
  return module_.Type(spv::OpTypeFloat, width);
}

Id Declarations::ConstantOf(llvm::Constant* constant) {
  const Id type = TypeOf(constant->getType());
  if (constant->getType()->isStructTy()) return module_.Constant(spv::OpConstantNull, type);
  std::uint64_t bits = 0;
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(constant)) bits = integer->getZExtValue();
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(constant))
    bits = real->getValue().bitcastToAPInt().getZExtValue();
  if (constant->getType()->isIntegerTy(1))
    return module_.Constant(bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, type);
  Words words = {static_cast<Word>(bits)};
  if (constant->getType()->getScalarSizeInBits() == 64) words.push_back(bits >> 32);
  return module_.Constant(spv::OpConstant, type, words);
}

Id Declarations::AddVariable(spv::StorageClass storage, Id type) {
  const bool local = storage == spv::StorageClassFunction;
  const Id variable = module_.AddValue(local ? Section::kFunctionStart : Section::kDeclarations, spv::OpVariable,
                                       PointerType(storage, type), Word{storage});
  if (!local) interface_.push_back(variable);
  return variable;
}

Id Declarations::LengthOf(const Array& array) {
  if (!array.dynamic) return WordConstant(array.length);
  const Id bytes = module_.AddValue(Section::kDeclarations, spv::OpSpecConstant, WordType(), 16);
  module_.Add(Section::kDecorations, spv::OpDecorate, {bytes, spv::DecorationSpecId, vulkan::kDynamicSharedConstant});
  const Id more =
      module_.Constant(spv::OpSpecConstantOp, WordType(), {spv::OpUDiv, bytes, WordConstant(array.element_bytes())});
  return module_.Constant(spv::OpSpecConstantOp, WordType(), {spv::OpIAdd, more, WordConstant(array.length)});
}

// It is a type of its own: arrays outside blocks may not have a stride.
Id Declarations::ArrayWithStride(const Array& array) {
  const Id type = module_.NewId();
  module_.Add(Section::kDeclarations, spv::OpTypeArray, {type, TypeOf(array.element), LengthOf(array)});
  module_.Add(Section::kDecorations, spv::OpDecorate, {type, spv::DecorationArrayStride, array.element_bytes()});
  return type;
}

void Declarations::DeclareSharedBlock() {
  for (const spv::Capability capability : kSharedBlockCapabilities) module_.Require(capability);
  module_.Require("SPV_KHR_workgroup_memory_explicit_layout");
  const Id block = module_.NewId();
  Words operands = {block};
  Word offset = 0;
  for (const bool dynamic : {false, true}) {
    for (const auto& [index, array] : llvm::enumerate(lowering_.arrays)) {
      if (array.storage != spv::StorageClassWorkgroup || array.dynamic != dynamic) continue;
      const Word member = shared_members_[index] = operands.size() - 1;
      operands.push_back(ArrayWithStride(array));
      module_.Add(Section::kDecorations, spv::OpMemberDecorate, {block, member, spv::DecorationOffset, offset});
      offset += RoundUp(array.length * array.element_bytes(), kTileAlignment);
    }
  }
  module_.Add(Section::kDeclarations, spv::OpTypeStruct, operands);
  module_.Add(Section::kDecorations, spv::OpDecorate, {block, spv::DecorationBlock});
  shared_block_ = AddVariable(spv::StorageClassWorkgroup, block);
}

Words Declarations::PathTo(unsigned array) {
  if (array == Lowering::kPushConstants) return {VariableOf(array), WordConstant(0)};
  if (!lowering_.places_shared || lowering_.arrays[array].storage != spv::StorageClassWorkgroup)
    return {VariableOf(array)};
  if (shared_block_ == 0) DeclareSharedBlock();
  return {shared_block_, WordConstant(shared_members_.at(array))};
}

Id Declarations::BlockOf(Id member) {
  const Id block = module_.Type(spv::OpTypeStruct, member);
  module_.Add(Section::kDecorations, spv::OpDecorate, {block, spv::DecorationBlock});
  module_.Add(Section::kDecorations, spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
  return block;
}

Id Declarations::ReadOnlyBlock(Id member) {
  Id& block = read_only_blocks_[member];
  if (block != 0) return block;
  block = BlockOf(member);
  module_.Add(Section::kDecorations, spv::OpMemberDecorate, {block, 0, spv::DecorationNonWritable});
  return block;
}

Id Declarations::VariableOf(unsigned array) {
  Id& variable = arrays_[array];
  if (variable != 0) return variable;
  const Array& described = lowering_.arrays[array];
  const Id type = array == Lowering::kPushConstants
                      ? BlockOf(ArrayWithStride(described))
                      : module_.Type(spv::OpTypeArray, {TypeOf(described.element), LengthOf(described)});
  variable = AddVariable(described.storage, type);
  module_.Add(Section::kNames, spv::OpName, {variable}, described.name);
  return variable;
}

Id Declarations::VariableOf(spv::BuiltIn built_in, bool has_axes) {
  Id& variable = built_ins_[built_in];
  if (variable != 0) return variable;
  if (built_in == spv::BuiltInSubgroupLocalInvocationId) module_.Require(spv::CapabilityGroupNonUniform);
  variable =
      AddVariable(spv::StorageClassInput, has_axes ? module_.Type(spv::OpTypeVector, {WordType(), 3}) : WordType());
  module_.Add(Section::kDecorations, spv::OpDecorate, {variable, spv::DecorationBuiltIn, built_in});
  return variable;
}

Id Declarations::GlslImport() {
  if (glsl_ == 0) module_.Add(Section::kImports, spv::OpExtInstImport, {glsl_ = module_.NewId()}, "GLSL.std.450");
  return glsl_;
}

void Declarations::DeclareFloatControls(Id function) {
  if (lowering_.Has(vulkan::kTiesHalvesToDoubles) && (float_widths_.contains(16) || float_widths_.contains(64))) {
    float_widths_.insert({16, 64});
  }
  for (const auto& control : kFloatControls) {
    for (const unsigned width : float_widths_) {
      if (!lowering_.Has(control.feature, width)) continue;
      module_.Require(control.capability);
      module_.Add(Section::kEntryPoint, spv::OpExecutionMode, {function, control.mode, width});
    }
  }
}

void Declarations::DeclareEntryPoint(Id function) {
  module_.Require(spv::CapabilityShader);
  module_.Require(spv::CapabilityInt64);
  module_.Require(spv::CapabilityPhysicalStorageBufferAddresses);
  if (lowering_.subgroup_size != 0) {
    module_.Require(spv::CapabilityGroupNonUniformBallot);
    module_.Require(spv::CapabilityGroupNonUniformShuffle);
  }
  const bool vulkan_model = lowering_.UsesMemoryModel();
  if (vulkan_model) {
    module_.Require(spv::CapabilityVulkanMemoryModel);
    module_.Require(spv::CapabilityVulkanMemoryModelDeviceScope);
  }
  module_.Add(
      Section::kEntryPoint, spv::OpMemoryModel,
      {spv::AddressingModelPhysicalStorageBuffer64, vulkan_model ? spv::MemoryModelVulkan : spv::MemoryModelGLSL450});

  module_.Add(Section::kEntryPoint, spv::OpEntryPoint, {spv::ExecutionModelGLCompute, function}, "main", interface_);
  // Such a driver deals long ranges of work groups to the host's threads. A group that waits for an earlier one would
  // spin through all of another thread's range, or past the limit on loops whenever that thread is not running.
  const DeviceInfo& device = lowering_.device;
  if (lowering_.kernel.hasFnAttribute(hub::kWaitsForBlocks) &&
      (device.feature(abi::vulkan::fault::kSubgroupsTakeTurns) != 0 ||
       device.feature(abi::vulkan::fault::kLoopRoundLimit) != 0)) {
    module_.Add(Section::kNames, spv::OpName, {function}, abi::vulkan::kSerialName);
  }
  module_.Add(Section::kEntryPoint, spv::OpExecutionMode,
              {function, spv::ExecutionModeLocalSize, lowering_.invocations(), 1, 1});
  DeclareFloatControls(function);
}

}  // namespace hyb::back::spirv
