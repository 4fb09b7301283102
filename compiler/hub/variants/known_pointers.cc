#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

#include <map>
#include <set>

#include "compiler/hub/checks.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/variants/facts.h"
#include "compiler/hub/variants/variants.h"

namespace hyb::hub::variants {
namespace {

using llvm::Instruction;
using Pointers = llvm::ArrayRef<LaunchFacts::Pointer>;
using Buffers = std::set<std::uint32_t>;

// How many steps of arithmetic may lie between an address and its argument.
constexpr unsigned kMaxPointerDepth = 32;

const LaunchFacts::Pointer* FactOf(const llvm::Value& load, Pointers pointers) {
  const std::optional<std::uint64_t> offset = ArgumentOffsetOf(load);
  if (!offset || !(load.getType()->isPointerTy() || load.getType()->isIntegerTy(64))) return nullptr;
  const auto* const found = llvm::find_if(pointers, [&](const auto& one) { return one.offset == *offset; });
  return found != pointers.end() ? found : nullptr;
}

// Stands for shared and private memory, as two addresses that may each be in a buffer of its own could also meet there.
constexpr std::uint32_t kNoBuffer = 0;

// Gives false if the address may lie in a buffer of which nothing is known.
bool AddBuffers(const llvm::Value* address, Pointers pointers, Buffers& buffers) {
  llvm::SmallVector<const llvm::Value*, 2> objects;
  llvm::getUnderlyingObjects(address, objects, nullptr, kMaxPointerDepth);
  return llvm::all_of(objects, [&](const llvm::Value* object) {
    if (llvm::isa<llvm::GlobalVariable, llvm::AllocaInst>(object)) {
      buffers.insert(kNoBuffer);
      return true;
    }
    if (const auto* cast = llvm::dyn_cast<llvm::IntToPtrInst>(object)) object = cast->getOperand(0);
    const LaunchFacts::Pointer* const fact = FactOf(*object, pointers);
    if (fact != nullptr && fact->buffer != 0) buffers.insert(fact->buffer);
    return fact != nullptr && fact->buffer != 0;
  });
}

llvm::SmallVector<const llvm::Value*, 2> AddressesOf(const Instruction& instruction) {
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) return {update->getPointerOperand()};
  if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction))
    return {copy->getRawDest(), copy->getRawSource()};
  if (const auto* fill = llvm::dyn_cast<llvm::MemSetInst>(&instruction)) return {fill->getRawDest()};
  if (const llvm::Value* address = llvm::getLoadStorePointerOperand(&instruction)) return {address};
  return {};
}

// Whether the thread may learn how far another has come, other than at a barrier or a warp operation. Those keep all
// accesses in their places, as they belong to no scope.
bool Listens(const Instruction& instruction) {
  if (instruction.hasMetadata(kRecordsFault)) return false;
  const bool only_updates = llvm::isa<llvm::AtomicRMWInst>(instruction) && instruction.use_empty();
  return instruction.isVolatile() || (instruction.isAtomic() && !only_updates);
}

// With one, a thread could step from one buffer into another.
bool SubtractsAddresses(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::Sub && llvm::isa<llvm::PtrToIntInst>(instruction.getOperand(1));
}

void AddScopes(Instruction& access, unsigned kind, llvm::ArrayRef<llvm::Metadata*> scopes) {
  if (scopes.empty()) return;
  access.setMetadata(
      kind, llvm::MDNode::concatenate(access.getMetadata(kind), llvm::MDNode::get(access.getContext(), scopes)));
}

void SeparateBuffers(llvm::Function& kernel, Pointers pointers) {
  llvm::MDBuilder metadata(kernel.getContext());
  llvm::MDNode* const domain = metadata.createAnonymousAliasScopeDomain("buffers");
  std::map<std::uint32_t, llvm::MDNode*> scopes;
  llvm::MapVector<Instruction*, Buffers> accesses;
  for (Instruction& instruction : llvm::instructions(kernel)) {
    if (Listens(instruction) || SubtractsAddresses(instruction)) return;
    Buffers buffers;
    const auto add = [&](const llvm::Value* address) { return AddBuffers(address, pointers, buffers); };
    if (!llvm::all_of(AddressesOf(instruction), add) || buffers.size() == buffers.count(kNoBuffer)) continue;
    for (const std::uint32_t buffer : buffers) {
      if (!scopes.contains(buffer)) scopes[buffer] = metadata.createAnonymousAliasScope(domain);
    }
    accesses[&instruction] = std::move(buffers);
  }
  for (auto& [access, buffers] : accesses) {
    llvm::SmallVector<llvm::Metadata*> own;
    llvm::SmallVector<llvm::Metadata*> others;
    for (const auto& [buffer, scope] : scopes) (buffers.contains(buffer) ? own : others).push_back(scope);
    AddScopes(*access, llvm::LLVMContext::MD_alias_scope, own);
    AddScopes(*access, llvm::LLVMContext::MD_noalias, others);
  }
}

}  // namespace

void DescribePointers(llvm::Function& kernel, Pointers pointers) {
  llvm::LLVMContext& context = kernel.getContext();
  for (Instruction& load : llvm::instructions(kernel)) {
    const LaunchFacts::Pointer* const fact = FactOf(load, pointers);
    if (fact == nullptr || fact->alignment == 1 || !load.getType()->isPointerTy()) continue;
    llvm::Constant* const alignment = llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), fact->alignment);
    load.setMetadata(llvm::LLVMContext::MD_align, llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(alignment)));
  }
  SeparateBuffers(kernel, pointers);
}

}  // namespace hyb::hub::variants
