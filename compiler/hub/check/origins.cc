#include "compiler/hub/check/origins.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"
#include "compiler/hub/recursion.h"

namespace hyb::hub::check {
namespace {

using abi::check::Extent;
using abi::check::kSlotBytes;
using abi::check::Object;

constexpr llvm::Value* Origin::* kParts[] = {&Origin::object, &Origin::offset, &Origin::room};

// Origins take three times a stack's room, and a thread's private memory has a limit.
constexpr std::uint64_t kMaxStackWithOrigins = 96 << 10;

// "tile" for clang's "_ZZ4blurPfE4tile" and "tile.i", and for a shader's "shared.tile".
std::string SourceName(const llvm::Value& variable) {
  const auto* mark = llvm::dyn_cast<llvm::CallInst>(&variable);
  const std::string demangled =
      llvm::demangle(mark != nullptr ? mark->getFnAttr(kFrameVariable).getValueAsString() : variable.getName());
  llvm::StringRef name = demangled;
  if (name.contains("::")) name = name.rsplit("::").second;
  if (llvm::isa<llvm::GlobalVariable>(variable)) name.consume_front("shared.");
  if (name.starts_with("__const.")) name = name.rsplit('.').second;
  return name.split('.').first.str();
}

std::string Describe(std::string_view kind, const llvm::Value& variable) {
  const std::string name = SourceName(variable);
  return name.empty() ? std::string(kind) : fmt::format("{} '{}'", kind, name);
}

// The argument block with room for what the checker puts after it.
llvm::GlobalVariable* WidenArguments(llvm::Module& module, std::uint32_t slots) {
  llvm::GlobalVariable* narrow = DeclareArguments(module, 0);
  narrow->setName("");
  llvm::GlobalVariable* wide =
      DeclareArguments(module, abi::check::SharedMemoryAt(slots) + sizeof(abi::check::SharedMemory));
  narrow->replaceAllUsesWith(wide);
  narrow->eraseFromParent();
  return wide;
}

void NameSlot(std::uint64_t offset, std::string name, abi::check::Plan& plan) {
  if (offset % kSlotBytes == 0) plan.objects[abi::check::ObjectOfSlot(offset / kSlotBytes)].name = std::move(name);
}

void NamePointers(const Type& type, std::uint64_t offset, const std::string& path, abi::check::Plan& plan) {
  if (type.kind == Type::Kind::kPointer) NameSlot(offset, fmt::format("buffer '{}'", path), plan);
  for (const Member& member : type.members) {
    NamePointers(member.type, offset + member.offset, member.name.empty() ? path : path + "." + member.name, plan);
  }
  for (std::uint64_t i = 0; type.kind == Type::Kind::kArray && i < type.count; ++i) {
    NamePointers(type.element(), offset + i * type.stride, fmt::format("{}[{}]", path, i), plan);
  }
}

}  // namespace

Origins::Origins(Probes& probes, const Signature& signature) : probes_(probes), builder_(probes.kernel().getContext()) {
  AddBuffers(signature);
  AddOwnObjects();
  AddSavedOrigins();
  std::vector<llvm::Instruction*> pointers;
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&probes.kernel())) {
    for (llvm::Instruction& instruction : *block) {
      if (instruction.getType()->isPointerTy() && !origins_.contains(&instruction)) pointers.push_back(&instruction);
    }
  }
  for (llvm::Instruction* pointer : pointers) {
    const Origin origin = Derive(*pointer);
    origins_[pointer] = origin;
  }
  for (llvm::Instruction* pointer : pointers) {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(pointer);
    for (unsigned way = 0; phi != nullptr && way < phi->getNumIncomingValues(); ++way) {
      const Origin incoming = Of(phi->getIncomingValue(way));
      for (const auto part : kParts) {
        llvm::cast<llvm::PHINode>(Of(pointer).*part)->addIncoming(incoming.*part, phi->getIncomingBlock(way));
      }
    }
  }
  SaveOrigins();
  if (any_untraced_) TellPlaces();
}

void Origins::AddBuffers(const Signature& signature) {
  abi::check::Plan& plan = probes_.plan();
  plan.argument_bytes = signature.argument_bytes;
  const std::uint32_t slots = abi::check::Slots(signature.argument_bytes);
  plan.objects.resize(abi::check::ObjectOfSlot(slots), {.name = "a buffer"});
  for (const Parameter& parameter : signature.parameters) {
    NamePointers(parameter.type, parameter.offset, parameter.name, plan);
  }
  for (const VariableSlot& variable : signature.variables) {
    NameSlot(variable.offset, fmt::format("variable '{}'", variable.name.substr(0, variable.name.find('@'))), plan);
  }
  arguments_ = WidenArguments(*probes_.kernel().getParent(), slots);
}

void Origins::AddOwn(llvm::Value& address, Object object) {
  std::vector<Object>& objects = probes_.plan().objects;
  origins_[&address] = {builder_.getInt32(objects.size()), builder_.getInt64(0),
                        builder_.getInt64(object.shared() ? 0 : object.bytes)};
  objects.push_back(std::move(object));
  own_objects_.push_back(&address);
}

void Origins::AddOwnObjects() {
  llvm::Module& module = *probes_.kernel().getParent();
  const llvm::DataLayout& layout = module.getDataLayout();
  for (llvm::GlobalVariable& global : module.globals()) {
    const std::uint64_t bytes = global.getValueType()->isSized() ? layout.getTypeAllocSize(global.getValueType()) : 0;
    if (&global == arguments_) {
      AddOwn(global, {Object::Kind::kConstant, probes_.plan().argument_bytes, "the arguments"});
    } else if (global.getAddressSpace() != kSharedSpace) {
      AddOwn(global, {Object::Kind::kConstant, bytes, Describe("constant", global)});
    } else if (global.isDeclaration()) {
      AddOwn(global, {Object::Kind::kDynamicShared, 0, Describe("dynamic shared memory", global)});
    } else {
      AddOwn(global, {.kind = Object::Kind::kShared,
                      .bytes = bytes,
                      .name = Describe("shared memory", global),
                      .unwatched = SourceName(global).starts_with("__hyb")});
    }
  }
  for (llvm::AllocaInst* variable : passes::Collect<llvm::AllocaInst>(probes_.kernel())) {
    if (const std::optional<llvm::TypeSize> bytes = variable->getAllocationSize(layout)) {
      AddOwn(*variable, {Object::Kind::kPrivate, *bytes, Describe("private memory", *variable)});
    }
  }
}

llvm::Value* Origins::LoadSharedMemoryField(llvm::IRBuilderBase& builder, llvm::Type* type, std::size_t at) const {
  const std::uint32_t start = abi::check::SharedMemoryAt(abi::check::Slots(probes_.plan().argument_bytes));
  return builder.CreateLoad(type, builder.CreatePtrAdd(arguments_, builder.getInt64(start + at)));
}

Origin Origins::Of(llvm::Value* pointer) {
  if (const auto found = origins_.find(pointer); found != origins_.end()) return found->second;
  // What is left is a constant.
  llvm::APInt offset(64, 0);
  const auto base = origins_.find(pointer->stripAndAccumulateConstantOffsets(probes_.kernel().getDataLayout(), offset,
                                                                             /*AllowNonInbounds=*/true));
  if (base != origins_.end()) return {base->second.object, builder_.getInt(offset), base->second.room};
  llvm::Constant* address = llvm::ConstantExpr::getPtrToInt(llvm::cast<llvm::Constant>(pointer), builder_.getInt64Ty());
  return {builder_.getInt32(abi::check::kUntraced),
          llvm::isa<llvm::UndefValue>(address) ? builder_.getInt64(0) : address, builder_.getInt64(0)};
}

Origin Origins::Derive(llvm::Instruction& pointer) {
  Origin origin;
  if (llvm::isa<llvm::PHINode>(pointer)) {
    builder_.SetInsertPoint(&pointer);
    return {builder_.CreatePHI(builder_.getInt32Ty(), 2), builder_.CreatePHI(builder_.getInt64Ty(), 2),
            builder_.CreatePHI(builder_.getInt64Ty(), 2)};
  }
  builder_.SetInsertPoint(pointer.getNextNode());
  if (llvm::isa<llvm::AddrSpaceCastInst, llvm::FreezeInst>(pointer)) return Of(pointer.getOperand(0));
  if (llvm::isa<llvm::GetElementPtrInst>(pointer)) {
    origin = Of(pointer.getOperand(0));
    llvm::Value* step = llvm::emitGEPOffset(&builder_, pointer.getDataLayout(), &pointer, /*NoAssumptions=*/true);
    origin.offset = builder_.CreateAdd(origin.offset, step);
    return origin;
  }
  if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&pointer)) {
    const Origin if_true = Of(select->getTrueValue());
    const Origin if_false = Of(select->getFalseValue());
    for (const auto part : kParts)
      origin.*part = builder_.CreateSelect(select->getCondition(), if_true.*part, if_false.*part);
    return origin;
  }
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&pointer); load != nullptr && load->getAlign() >= kSlotBytes) {
    const Origin slot = Of(load->getPointerOperand());
    if (slot.object == Of(arguments_).object) return OfArgument(slot.offset);
    if (SavedOriginsFor(load->getPointerOperand()) == nullptr) return Untraced(&pointer);
    for (const auto [index, part] : llvm::enumerate(kParts))
      origin.*part = builder_.CreateLoad((slot.*part)->getType(), SavedPart(load->getPointerOperand(), index));
    return origin;
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&pointer);
  if (call != nullptr && call->getCalledOperand()->getName() == kFrameVariable) return OfFrameVariable(*call);
  return Untraced(&pointer);
}

Origin Origins::OfFrameVariable(const llvm::CallInst& mark) {
  std::vector<Object>& objects = probes_.plan().objects;
  auto* bytes = llvm::cast<llvm::ConstantInt>(mark.getArgOperand(1));
  objects.push_back({Object::Kind::kPrivate, bytes->getZExtValue(), Describe("private memory", mark)});
  return {builder_.getInt32(objects.size() - 1), builder_.getInt64(0), bytes};
}

void Origins::AddSavedOrigins() {
  for (llvm::AllocaInst* stack : passes::Collect<llvm::AllocaInst>(probes_.kernel())) {
    if (!stack->hasMetadata(kRecurses)) continue;
    const std::uint64_t bytes = *stack->getAllocationSize(stack->getDataLayout());
    if (bytes > kMaxStackWithOrigins) continue;
    builder_.SetInsertPoint(stack);
    const std::uint64_t words = std::size(kParts) * DivideRoundingUp(bytes, kSlotBytes);
    llvm::AllocaInst* saved = builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt64Ty(), words));
    saved_origins_[stack] = saved;
    origins_[saved] = {};
  }
}

// The source's own variables in a stack are behind marks, so these are the accesses of calls and returns.
llvm::AllocaInst* Origins::SavedOriginsFor(llvm::Value* address) const {
  if (saved_origins_.empty()) return nullptr;
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(address, objects, nullptr, 0);
  return objects.size() == 1 ? saved_origins_.lookup(objects.front()) : nullptr;
}

llvm::Value* Origins::SavedPart(llvm::Value* address, std::size_t part) {
  llvm::Value* start = builder_.CreateMul(Of(address).offset, builder_.getInt64(std::size(kParts)));
  return builder_.CreatePtrAdd(SavedOriginsFor(address),
                               builder_.CreateAdd(start, builder_.getInt64(part * kSlotBytes)));
}

void Origins::SaveOrigins() {
  for (llvm::StoreInst* store : passes::Collect<llvm::StoreInst>(probes_.kernel())) {
    llvm::Value* address = store->getPointerOperand();
    if (!store->getValueOperand()->getType()->isPointerTy() || SavedOriginsFor(address) == nullptr) continue;
    builder_.SetInsertPoint(store);
    const Origin origin = Of(store->getValueOperand());
    for (const auto [index, part] : llvm::enumerate(kParts))
      builder_.CreateStore(origin.*part, SavedPart(address, index));
  }
}

Origin Origins::OfArgument(llvm::Value* offset) {
  const std::uint32_t slots = abi::check::Slots(probes_.plan().argument_bytes);
  llvm::Value* slot = builder_.CreateUDiv(offset, builder_.getInt64(kSlotBytes));
  slot = builder_.CreateSelect(builder_.CreateICmpULT(slot, builder_.getInt64(slots)), slot, builder_.getInt64(0));
  const auto field = [&](std::size_t at) {
    llvm::Value* first = builder_.CreatePtrAdd(arguments_, builder_.getInt64(slots * kSlotBytes + at));
    llvm::Value* address = builder_.CreatePtrAdd(first, builder_.CreateMul(slot, builder_.getInt64(sizeof(Extent))));
    return builder_.CreateLoad(builder_.getInt64Ty(), address);
  };
  return {builder_.CreateAdd(builder_.CreateTrunc(slot, builder_.getInt32Ty()),
                             builder_.getInt32(abi::check::ObjectOfSlot(0))),
          field(offsetof(Extent, offset)), field(offsetof(Extent, bytes))};
}

Origin Origins::Untraced(llvm::Value* pointer) {
  any_untraced_ = true;
  return {builder_.getInt32(abi::check::kUntraced), builder_.CreatePtrToInt(pointer, builder_.getInt64Ty()),
          builder_.getInt64(0)};
}

void Origins::TellPlaces() {
  llvm::Instruction* start = llvm::cast<llvm::Instruction>(probes_.thread())->getNextNode();
  // The checker remembers nothing from one phase to the next.
  std::vector<llvm::CallInst*> stops = blocks::CallsTo(blocks::kGridBarrier, probes_.kernel());
  llvm::append_range(stops, blocks::CallsTo(blocks::kClusterBarrier, probes_.kernel()));
  for (llvm::Value* object : own_objects_) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(object);
    const bool hidden = variable != nullptr ? !llvm::PointerMayBeCaptured(variable, true, true) : object == arguments_;
    if (hidden) continue;
    const auto tell = [&](llvm::Instruction* before) {
      builder_.SetInsertPoint(before);
      llvm::Value* address = builder_.CreateAddrSpaceCast(object, builder_.getPtrTy());
      probes_.Call(builder_, abi::check::kPlace,
                   {Of(object).object, builder_.CreatePtrToInt(address, builder_.getInt64Ty())});
    };
    tell(variable != nullptr ? variable->getNextNode() : start);
    if (variable != nullptr && !variable->isStaticAlloca()) continue;
    for (llvm::CallInst* stop : stops) tell(stop->getNextNode());
  }
}

}  // namespace hyb::hub::check
