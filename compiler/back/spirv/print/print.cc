#include "compiler/back/spirv/print/print.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PatternMatch.h>

#include "base/abi/vulkan.h"
#include "base/abi/vulkan_matrices.h"
#include "compiler/back/spirv/ir/editing.h"
#include "compiler/back/spirv/ir/native.h"
#include "compiler/back/spirv/ir/opcodes.h"
#include "compiler/back/spirv/print/declarations.h"
#include "compiler/back/spirv/print/module_builder.h"
#include "compiler/back/spirv/print/tiles.h"
#include "compiler/hub/diagnostics.h"
#include "compiler/hub/dump.h"

namespace hyb::back::spirv {
namespace {

namespace vulkan = abi::vulkan;
using Section = ModuleBuilder::Section;

absl::Status CheckTypes(const llvm::Instruction& instruction, const Lowering& lowering) {
  llvm::SmallVector<const llvm::Value*> values = {&instruction};
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  llvm::append_range(values, call != nullptr ? call->args() : instruction.operands());
  for (const llvm::Value* value : values) {
    llvm::Type* type = value->getType()->isStructTy() ? value->getType()->getStructElementType(0) : value->getType();
    if (type->isDoubleTy() && !lowering.Has(vulkan::kFloat64)) {
      return hub::Refuse(instruction,
                         fmt::format("this needs double, which device {} does not have", lowering.device.id()));
    }
    const bool printable = type->isIntegerTy() || type->isHalfTy() || type->isFloatTy() || type->isDoubleTy() ||
                           type->isVoidTy() || type->isLabelTy();
    if (!printable || llvm::isa<llvm::ConstantExpr>(value)) return RefuseUnknown(instruction, lowering);
  }
  return absl::OkStatus();
}

// Left to themselves, drivers reassociate, and take a conversion there and back for no conversion.
bool MustRoundAsWritten(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::FPTruncInst, llvm::FPExtInst, llvm::SIToFPInst, llvm::UIToFPInst, llvm::FPToSIInst,
                llvm::FPToUIInst>(instruction)) {
    return true;
  }
  if (!instruction.isBinaryOp() || !instruction.getType()->isFloatingPointTy()) return false;
  const bool approximate = instruction.hasApproxFunc() || instruction.hasAllowReciprocal();
  return !instruction.hasAllowReassoc() && !(approximate && instruction.getOpcode() == llvm::Instruction::FDiv);
}

// Whether the kernel orders memory at all. If not, no thread can rely on another's plain accesses.
bool Synchronizes(const llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](const llvm::Instruction& instruction) {
    const std::optional<Native> native = NativeOf(instruction);
    return native && (native->kind == Native::Kind::kBarrier ||
                      (native->kind == Native::Kind::kCollective && instruction.getType()->isVoidTy()));
  });
}

std::string BytesOf(const std::vector<Word>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)};
}

class Printer {
 public:
  explicit Printer(const Lowering& lowering)
      : lowering_(lowering), declare_(module_, lowering), synchronizes_(Synchronizes(lowering.kernel)) {}

  absl::StatusOr<std::string> Run() {
    const Id nothing = declare_.TypeOf(lowering_.kernel.getReturnType());
    const Id function = module_.AddValue(Section::kFunctionStart, spv::OpFunction, nothing,
                                         {spv::FunctionControlMaskNone, module_.Type(spv::OpTypeFunction, nothing)});
    declare_.VariableOf(Lowering::kPushConstants);
    for (llvm::BasicBlock& block : lowering_.kernel) {
      module_.Add(block.isEntryBlock() ? Section::kFunctionStart : Section::kCode, spv::OpLabel, IdOf(&block));
      for (llvm::Instruction& instruction : block) {
        HYB_RETURN_IF_ERROR(CheckTypes(instruction, lowering_));
        if (!PrintInstruction(instruction)) return RefuseUnknown(instruction, lowering_);
      }
    }
    module_.Add(Section::kCode, spv::OpFunctionEnd, {});
    declare_.DeclareEntryPoint(function);
    if (has_tiles_) module_.Add(Section::kNames, spv::OpName, {function}, vulkan::kTilesName);

    if (lowering_.subgroup_size != 0 && lowering_.Has(vulkan::kMaximalReconvergence)) {
      module_.Require("SPV_KHR_maximal_reconvergence");
      module_.Add(Section::kEntryPoint, spv::OpExecutionMode, {function, spv::ExecutionModeMaximallyReconvergesKHR});
    }
    return BytesOf(module_.Finish());
  }

 private:
  Id IdOf(llvm::Value* value) {
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(value)) return declare_.ConstantOf(constant);
    Id& id = ids_[value];
    if (id == 0) id = module_.NewId();
    return id;
  }

  template <typename Range>
  Words IdsOf(Range&& values) {
    return llvm::map_to_vector<8>(values, [&](llvm::Value* value) { return IdOf(value); });
  }

  // Prints the instruction that stands for `instruction` itself.
  void Define(llvm::Instruction& instruction, spv::Op op, llvm::ArrayRef<Word> operands) {
    Words all;
    if (!instruction.getType()->isVoidTy()) all = {declare_.TypeOf(instruction.getType()), IdOf(&instruction)};
    llvm::append_range(all, operands);
    module_.Add(Section::kCode, op, all);
  }

  // Prints one that only helps.
  Id Temporary(spv::Op op, Id type, llvm::ArrayRef<Word> operands) {
    return module_.AddValue(Section::kCode, op, type, operands);
  }

  Id VectorOf(llvm::Type* component, llvm::ArrayRef<Id> components) {
    const Id type = module_.Type(spv::OpTypeVector, {declare_.TypeOf(component), static_cast<Word>(components.size())});
    return Temporary(spv::OpCompositeConstruct, type, components);
  }

  void KeepExact(llvm::Instruction& instruction) {
    module_.Add(Section::kDecorations, spv::OpDecorate, {IdOf(&instruction), spv::DecorationNoContraction});
  }

  bool PrintInstruction(llvm::Instruction& instruction) {
    namespace pattern = llvm::PatternMatch;
    llvm::Value* operand = nullptr;
    if (pattern::match(&instruction, pattern::m_Not(pattern::m_Value(operand)))) {
      Define(instruction, instruction.getType()->isIntegerTy(1) ? spv::OpLogicalNot : spv::OpNot, IdOf(operand));
    } else if (const std::optional<spv::Op> op = OpcodeOf(instruction)) {
      Define(instruction, *op, IdsOf(instruction.operands()));
      if (MustRoundAsWritten(instruction)) KeepExact(instruction);
    } else if (const std::optional<Native> native = NativeOf(instruction)) {
      PrintNative(llvm::cast<llvm::CallInst>(instruction), *native);
    } else if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      Words operands;
      for (const auto [value, block] : llvm::zip(phi->incoming_values(), phi->blocks())) {
        operands.append({IdOf(value), IdOf(block)});
      }
      Define(*phi, spv::OpPhi, operands);
    } else if (auto* extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
      Define(*extract, spv::OpCompositeExtract, {IdOf(extract->getAggregateOperand()), extract->getIndices().front()});
    } else if (auto* comparison = llvm::dyn_cast<llvm::FCmpInst>(&instruction)) {
      return PrintNanTest(*comparison);
    } else if (auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
      PrintBranch(*branch);
    } else if (llvm::isa<llvm::ReturnInst>(instruction)) {
      Define(instruction, spv::OpReturn, {});
    } else {
      return false;
    }
    return true;
  }

  // OpOrdered and OpUnordered are OpenCL's alone.
  bool PrintNanTest(llvm::FCmpInst& comparison) {
    const bool ordered = comparison.getPredicate() == llvm::CmpInst::FCMP_ORD;
    if (!ordered && comparison.getPredicate() != llvm::CmpInst::FCMP_UNO) return false;
    const Id boolean = declare_.TypeOf(comparison.getType());
    Words tests = IdsOf(comparison.operands());
    for (Id& test : tests) test = Temporary(spv::OpIsNan, boolean, test);
    Define(comparison, ordered ? spv::OpLogicalNot : spv::OpCopyObject, Temporary(spv::OpLogicalOr, boolean, tests));
    return true;
  }

  void PrintBranch(llvm::BranchInst& branch) {
    const Construct construct = lowering_.constructs.lookup(branch.getParent());
    if (construct.continue_target != nullptr) {
      Define(branch, spv::OpLoopMerge,
             {IdOf(construct.merge), IdOf(construct.continue_target), spv::LoopControlMaskNone});
    } else if (construct.merge != nullptr) {
      Define(branch, spv::OpSelectionMerge,
             {IdOf(construct.merge),
              construct.dont_flatten ? spv::SelectionControlDontFlattenMask : spv::SelectionControlMaskNone});
    }
    if (branch.isUnconditional()) return Define(branch, spv::OpBranch, IdOf(branch.getSuccessor(0)));
    Define(branch, spv::OpBranchConditional,
           {IdOf(branch.getCondition()), IdOf(branch.getSuccessor(0)), IdOf(branch.getSuccessor(1))});
  }

  void PrintNative(llvm::CallInst& call, const Native& native) {
    Words operands = IdsOf(call.args());
    switch (native.kind) {
      case Native::Kind::kArithmetic:
      case Native::Kind::kCollective:
        if (native.code == spv::OpMemoryBarrier && lowering_.Has(fault::kFencesAreBarriers)) return;
        if (native.code == spv::OpReadClockKHR) {
          module_.Require(spv::CapabilityShaderClockKHR);
          module_.Require("SPV_KHR_shader_clock");
        }
        if (native.code == spv::OpFConvert || call.getType()->isHalfTy()) KeepExact(call);
        if (native.code == spv::OpBitcast && operands.size() > 1) {
          operands = {VectorOf(call.getArgOperand(0)->getType(), operands)};
        }
        return Define(call, static_cast<spv::Op>(native.code), operands);
      case Native::Kind::kGlsl:
        if (native.code == GLSLstd450Fma) KeepExact(call);
        operands.insert(operands.begin(), {declare_.GlslImport(), native.code});
        return Define(call, spv::OpExtInst, operands);
      case Native::Kind::kBuiltIn: {
        Id pointer = declare_.VariableOf(static_cast<spv::BuiltIn>(native.code), !operands.empty());
        if (!operands.empty()) {
          const Id type = declare_.PointerType(spv::StorageClassInput, declare_.WordType());
          pointer = Temporary(spv::OpAccessChain, type, {pointer, operands.front()});
        }
        return Define(call, spv::OpLoad, pointer);
      }
      case Native::Kind::kAccess: return PrintAccess(call, native, std::move(operands));
      case Native::Kind::kBarrier: return Define(call, spv::OpControlBarrier, operands);
      case Native::Kind::kTile: return Define(call, spv::OpCompositeConstruct, PrintTile(native, operands));
    }
  }

  Words PrintTile(const Native& native, llvm::ArrayRef<Id> operands) {
    has_tiles_ = true;
    const auto operation = static_cast<hub::TileOperation>(native.code);
    if (!hub::IsLoad(operation)) return PrintTileProduct(module_, operation, operands);
    const Id pointer = PointerTo(native, declare_.TypeOf(lowering_.arrays[native.array].element), operands[0]);
    return PrintTileLoad(module_, operation, pointer, operands[1], MemoryOperands(native));
  }

  spv::StorageClass StorageOf(const Native& access) const {
    return access.array == Cell::kGlobal ? spv::StorageClassPhysicalStorageBuffer
                                         : lowering_.arrays[access.array].storage;
  }

  Id PointerTo(const Native& access, Id cell_type, Id at) {
    const Id type = declare_.PointerType(StorageOf(access), cell_type);
    if (access.array == Cell::kGlobal) {
      if (access.narrow_bits == 8) module_.Require(spv::CapabilityStorageBuffer8BitAccess);
      if (access.narrow_bits == 16) module_.Require(spv::CapabilityStorageBuffer16BitAccess);
      if (access.sharing != Sharing::kInvariant) return Temporary(spv::OpConvertUToPtr, type, at);
      const Id block = Temporary(spv::OpConvertUToPtr,
                                 declare_.PointerType(StorageOf(access), declare_.ReadOnlyBlock(cell_type)), at);
      return Temporary(spv::OpAccessChain, type, {block, declare_.WordConstant(0)});
    }
    Words chain = declare_.PathTo(access.array);
    chain.push_back(at);
    return Temporary(spv::OpAccessChain, type, chain);
  }

  Words MemoryOperands(const Native& access) {
    const bool global = access.array == Cell::kGlobal;
    if (!global && StorageOf(access) != spv::StorageClassWorkgroup) return {};
    Words operands = {global ? spv::MemoryAccessAlignedMask : spv::MemoryAccessMaskNone};
    if (global) operands.push_back(access.alignment);
    if (access.sharing == Sharing::kInvariant) return operands;
    const bool coherent = access.sharing == Sharing::kCoherent;
    if (!lowering_.UsesMemoryModel()) {
      // An address cannot be declared coherent, and this is the nearest that the old model has.
      if (coherent || (global && synchronizes_)) operands.front() |= spv::MemoryAccessVolatileMask;
      return operands;
    }
    if (coherent || synchronizes_) operands.front() |= spv::MemoryAccessNonPrivatePointerMask;
    if (coherent) {
      operands.front() |= spv::MemoryAccessVolatileMask;
      operands.front() |= access.code == spv::OpLoad ? spv::MemoryAccessMakePointerVisibleMask
                                                     : spv::MemoryAccessMakePointerAvailableMask;
      operands.push_back(declare_.WordConstant(global ? spv::ScopeDevice : spv::ScopeWorkgroup));
    }
    return operands;
  }

  void PrintAccess(llvm::CallInst& call, const Native& access, Words operands) {
    const bool stores = access.code == spv::OpStore;
    llvm::Type* type = stores ? call.getArgOperand(1)->getType() : call.getType();
    Id cell = access.narrow_bits != 0 ? module_.Type(spv::OpTypeInt, {access.narrow_bits, 0}) : declare_.TypeOf(type);
    if (stores && access.narrow_bits != 0) operands[1] = Temporary(spv::OpUConvert, cell, operands[1]);
    if (const Word lanes = operands.size() - 1; stores && lanes > 1) {
      cell = module_.Type(spv::OpTypeVector, {cell, lanes});
      operands = {operands.front(), VectorOf(type, llvm::ArrayRef(operands).drop_front())};
    }
    operands.front() = PointerTo(access, cell, operands.front());

    if (stores || access.code == spv::OpLoad) {
      operands.append(MemoryOperands(access));
    } else if (access.code == spv::OpAtomicFAddEXT) {
      module_.Require("SPV_EXT_shader_atomic_float_add");
      module_.Require(type->isFloatTy() ? spv::CapabilityAtomicFloat32AddEXT : spv::CapabilityAtomicFloat64AddEXT);
    } else if (type->isIntegerTy(64)) {
      module_.Require(spv::CapabilityInt64Atomics);
    }
    if (!stores && access.narrow_bits != 0)
      return Define(call, spv::OpUConvert, Temporary(spv::OpLoad, cell, operands));
    Define(call, static_cast<spv::Op>(access.code), operands);
  }

  const Lowering& lowering_;
  ModuleBuilder module_;
  Declarations declare_;
  bool synchronizes_;
  bool has_tiles_ = false;
  llvm::DenseMap<llvm::Value*, Id> ids_;
};

}  // namespace

absl::StatusOr<std::string> Print(const Lowering& lowering) { return Printer(lowering).Run(); }

}  // namespace hyb::back::spirv
