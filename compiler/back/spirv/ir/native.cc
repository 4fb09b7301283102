#include "compiler/back/spirv/ir/native.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/ModRef.h>
#include <llvm/Support/raw_ostream.h>

#include <array>
#include <string>

#include "base/abi/vulkan.h"

namespace hyb::back::spirv {
namespace {

using Kind = Native::Kind;
using Fields = std::array<std::uint32_t, 6>;

// The callee's metadata holds the fields. As arguments, the optimiser could merge those of two calls.
constexpr llvm::StringLiteral kFields = "spirv";

bool IsConvergent(const Native& native) {
  return native.kind == Kind::kCollective || native.kind == Kind::kBarrier || native.kind == Kind::kTile;
}

llvm::MemoryEffects EffectsOf(const Native& native) {
  if (IsConvergent(native)) return llvm::MemoryEffects::unknown();
  if (native.kind != Kind::kAccess || native.array == Lowering::kPushConstants) return llvm::MemoryEffects::none();
  if (native.code == spv::OpLoad && native.sharing != Sharing::kCoherent) return llvm::MemoryEffects::readOnly();
  return llvm::MemoryEffects::unknown();
}

llvm::Function* Declare(llvm::Module& module, const Native& native, llvm::FunctionType* type) {
  const Fields fields = {
      static_cast<std::uint32_t>(native.kind),   native.code, native.array, native.narrow_bits, native.alignment,
      static_cast<std::uint32_t>(native.sharing)};
  std::string name = fmt::format("spirv.{} ", fmt::join(fields, "."));
  llvm::raw_string_ostream(name) << *type;
  if (llvm::Function* known = module.getFunction(name)) return known;

  llvm::LLVMContext& context = module.getContext();
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  llvm::Metadata* packed = llvm::ConstantAsMetadata::get(llvm::ConstantDataArray::get(context, fields));
  function->setMetadata(kFields, llvm::MDNode::get(context, packed));
  function->setMemoryEffects(EffectsOf(native));
  function->setDoesNotThrow();
  function->setWillReturn();
  if (IsConvergent(native)) function->setConvergent();
  return function;
}

llvm::Value* Emit(Builder& builder, const Native& native, llvm::Type* result, llvm::ArrayRef<llvm::Value*> operands) {
  const auto types = llvm::map_to_vector(operands, [](llvm::Value* operand) { return operand->getType(); });
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(Declare(module, native, llvm::FunctionType::get(result, types, false)), operands);
}

llvm::Value* EmitAccess(Builder& builder, spv::Op op, const Cell& cell, llvm::ArrayRef<llvm::Value*> operands) {
  const bool narrow = cell.type->isIntegerTy(8) || cell.type->isIntegerTy(16);
  const Native native = {.kind = Kind::kAccess,
                         .code = op,
                         .array = cell.array,
                         .narrow_bits = narrow ? cell.type->getIntegerBitWidth() : 0,
                         .alignment = cell.alignment,
                         .sharing = cell.sharing};
  llvm::SmallVector<llvm::Value*> arguments = {cell.at};
  llvm::append_range(arguments, operands);
  llvm::Type* value = narrow ? builder.getInt32Ty() : cell.type;
  return Emit(builder, native, op == spv::OpStore ? builder.getVoidTy() : value, arguments);
}

llvm::Value* OrderingOfAllMemory(Builder& builder, const Lowering& lowering, bool at_barrier) {
  std::uint32_t semantics = spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsWorkgroupMemoryMask;
  if (!at_barrier || !lowering.Has(abi::vulkan::kBarriersOrderBuffers)) {
    semantics |= spv::MemorySemanticsUniformMemoryMask;
  }
  if (lowering.UsesMemoryModel()) {
    semantics |= spv::MemorySemanticsMakeAvailableMask | spv::MemorySemanticsMakeVisibleMask;
  }
  return builder.getInt32(semantics);
}

}  // namespace

std::optional<Native> NativeOf(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  const llvm::MDNode* node = callee != nullptr ? callee->getMetadata(kFields) : nullptr;
  if (node == nullptr) return std::nullopt;
  const auto* fields = llvm::mdconst::extract<llvm::Constant>(node->getOperand(0));
  const auto field = [&](unsigned index) -> std::uint32_t {
    return fields->getAggregateElement(index)->getUniqueInteger().getZExtValue();
  };
  return Native{static_cast<Kind>(field(0)), field(1), field(2), field(3), field(4), static_cast<Sharing>(field(5))};
}

Barrier BarrierOf(const llvm::Value& value) {
  const std::optional<Native> native = NativeOf(value);
  return native && native->kind == Kind::kBarrier ? static_cast<Barrier>(native->code) : Barrier::kNone;
}

llvm::Value* EmitArithmetic(Builder& builder, spv::Op op, llvm::Type* result, llvm::ArrayRef<llvm::Value*> operands) {
  return Emit(builder, {Kind::kArithmetic, op}, result, operands);
}

llvm::Value* EmitSubgroupOperation(Builder& builder, spv::Op op, llvm::Type* result,
                                   llvm::ArrayRef<llvm::Value*> operands) {
  llvm::SmallVector<llvm::Value*> arguments = {builder.getInt32(spv::ScopeSubgroup)};
  llvm::append_range(arguments, operands);
  return Emit(builder, {Kind::kCollective, op}, result, arguments);
}

llvm::Value* EmitGlsl(Builder& builder, GLSLstd450 instruction, llvm::ArrayRef<llvm::Value*> operands) {
  return Emit(builder, {Kind::kGlsl, instruction}, operands.front()->getType(), operands);
}

llvm::Value* EmitBuiltIn(Builder& builder, spv::BuiltIn built_in, std::optional<unsigned> axis) {
  llvm::SmallVector<llvm::Value*, 1> arguments;
  if (axis) arguments.push_back(builder.getInt32(*axis));
  return Emit(builder, {Kind::kBuiltIn, built_in}, builder.getInt32Ty(), arguments);
}

llvm::Value* EmitLoad(Builder& builder, const Cell& cell) { return EmitAccess(builder, spv::OpLoad, cell, {}); }

void EmitStore(Builder& builder, const Cell& cell, llvm::ArrayRef<llvm::Value*> values) {
  EmitAccess(builder, spv::OpStore, cell, values);
}

llvm::Value* EmitAtomic(Builder& builder, spv::Op op, const Cell& cell, llvm::ArrayRef<llvm::Value*> operands) {
  const spv::Scope scope = cell.array == Cell::kGlobal ? spv::ScopeDevice : spv::ScopeWorkgroup;
  llvm::Value* relaxed = builder.getInt32(spv::MemorySemanticsMaskNone);
  llvm::SmallVector<llvm::Value*> arguments = {builder.getInt32(scope), relaxed};
  if (op == spv::OpAtomicCompareExchange) arguments.push_back(relaxed);
  llvm::append_range(arguments, operands);
  return EmitAccess(builder, op, cell, arguments);
}

llvm::Value* EmitTile(Builder& builder, hub::TileOperation operation, llvm::Type* result,
                      llvm::ArrayRef<llvm::Value*> operands, std::uint32_t array) {
  return Emit(builder, {Kind::kTile, static_cast<std::uint32_t>(operation), array}, result, operands);
}

void EmitBarrier(Builder& builder, const Lowering& lowering, Barrier barrier) {
  llvm::Value* scope = builder.getInt32(spv::ScopeWorkgroup);
  Emit(builder, {Kind::kBarrier, static_cast<std::uint32_t>(barrier)}, builder.getVoidTy(),
       {scope, scope, OrderingOfAllMemory(builder, lowering, /*at_barrier=*/true)});
}

void EmitSubgroupBarrier(Builder& builder, const Lowering& lowering) {
  EmitSubgroupOperation(
      builder, spv::OpControlBarrier, builder.getVoidTy(),
      {builder.getInt32(spv::ScopeSubgroup), OrderingOfAllMemory(builder, lowering, /*at_barrier=*/true)});
}

void EmitFence(Builder& builder, const Lowering& lowering, spv::Scope scope) {
  Emit(builder, {Kind::kCollective, spv::OpMemoryBarrier}, builder.getVoidTy(),
       {builder.getInt32(scope), OrderingOfAllMemory(builder, lowering, /*at_barrier=*/false)});
}

}  // namespace hyb::back::spirv
