#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>

#include "compiler/hub/blocks/calls.h"
#include "compiler/hub/check/access.h"
#include "compiler/hub/check/instrument.h"
#include "compiler/hub/check/origins.h"
#include "compiler/hub/check/quiet_reads.h"
#include "compiler/hub/check/steps.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"
#include "compiler/hub/recursion.h"

namespace hyb::hub::check {
namespace {

constexpr std::uint32_t kMaxGranule = 16;
constexpr std::uint64_t kMaxQuietBytes = 32;

// The largest power of two that divides the access's offset and size.
std::uint32_t UnitOf(const Access& access) {
  const auto* size = llvm::dyn_cast<llvm::ConstantInt>(access.bytes);
  return size != nullptr ? llvm::MinAlign(access.site.alignment, size->getZExtValue()) : 1;
}

llvm::Value* DigestOfStored(llvm::IRBuilderBase& builder, llvm::Instruction& instruction) {
  auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  if (store == nullptr || store->getValueOperand()->getType()->isAggregateType()) return builder.getInt32(0);
  llvm::Value* value = builder.CreateFreeze(store->getValueOperand());
  const std::uint64_t width = instruction.getDataLayout().getTypeSizeInBits(value->getType());
  value = builder.CreateBitOrPointerCast(value, builder.getIntNTy(width));
  llvm::Value* digest = builder.CreateZExtOrTrunc(value, builder.getInt32Ty());
  for (std::uint64_t shift = 32; shift < width; shift += 32) {
    llvm::Value* word = builder.CreateTrunc(builder.CreateLShr(value, shift), builder.getInt32Ty());
    digest = builder.CreateAdd(builder.CreateMul(digest, builder.getInt32(0x9e3779b1)), word);
  }
  return digest;
}

// What `body` gives where `condition` holds, else `otherwise`. The builder stays before the same instruction.
llvm::Value* Choose(llvm::IRBuilderBase& builder, llvm::Value* condition, llvm::function_ref<llvm::Value*()> body,
                    llvm::Value* otherwise) {
  if (condition == builder.getTrue()) return body();
  if (condition == builder.getFalse()) return otherwise;
  llvm::Instruction& place = *builder.GetInsertPoint();
  llvm::BasicBlock* before = place.getParent();
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, &place, /*Unreachable=*/false));
  llvm::Value* chosen = body();
  llvm::BasicBlock* inside = builder.GetInsertBlock();
  builder.SetInsertPoint(&place);
  if (chosen->getType()->isVoidTy()) return nullptr;
  llvm::PHINode* result = builder.CreatePHI(chosen->getType(), 2);
  result->addIncoming(chosen, inside);
  result->addIncoming(otherwise, before);
  return result;
}

bool IsOnlyShared(const Access& access) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(access.pointer->get(), objects, nullptr, 0);
  return llvm::all_of(objects,
                      [](const llvm::Value* it) { return it->getType()->getPointerAddressSpace() == kSharedSpace; });
}

// Whether the checker follows this block's shared memory and synchronisation.
llvm::Value* IsWatched(llvm::IRBuilderBase& builder, Probes& probes, const Origins& origins) {
  if (!probes.plan().blocks_alike) return builder.getTrue();
  return builder.CreateIsNull(
      origins.LoadSharedMemoryField(builder, builder.getInt64Ty(), offsetof(abi::check::SharedMemory, trusted)));
}

void SkipUnlessWatched(llvm::CallInst& call, Probes& probes, const Origins& origins) {
  llvm::IRBuilder<> builder(&call);
  call.moveBefore(llvm::SplitBlockAndInsertIfThen(IsWatched(builder, probes, origins), &call, /*Unreachable=*/false));
}

class Guard {
 public:
  Guard(Probes& probes, Origins& origins, llvm::Instruction& instruction, bool contested)
      : probes_(probes), origins_(origins), instruction_(instruction), contested_(contested), builder_(&instruction) {}

  void Emit() {
    llvm::Value* sound = builder_.getTrue();
    for (const Access& access : AccessesOf(instruction_)) {
      const auto is_sound = [&] { return IsSound(access); };
      llvm::Value* watched = IsOnlyShared(access) ? IsWatched(builder_, probes_, origins_) : builder_.getTrue();
      sound = builder_.CreateAnd(Choose(builder_, watched, is_sound, builder_.getTrue()), sound);
    }
    if (sound == builder_.getTrue()) return;
    llvm::Type* type = instruction_.getType();
    llvm::Value* result = Choose(
        builder_, sound, [&] { return builder_.Insert(instruction_.clone()); },
        type->isVoidTy() ? nullptr : llvm::Constant::getNullValue(type));
    if (result != nullptr) instruction_.replaceAllUsesWith(result);
    instruction_.eraseFromParent();
  }

 private:
  llvm::Value* IsOutside(const Access& access, llvm::Value* offset, llvm::Value* room) {
    llvm::Value* bytes = builder_.CreateZExt(access.bytes, builder_.getInt64Ty());
    return builder_.CreateOr({builder_.CreateICmpUGT(bytes, room),
                              builder_.CreateICmpUGT(offset, builder_.CreateSub(room, bytes)),
                              builder_.CreateIsNotNull(builder_.CreateAnd(offset, access.site.alignment - 1))});
  }

  // A small read of a known shared array, which cannot race.
  std::optional<std::uint32_t> ObjectOfQuietRead(const Access& access, const Origin& origin) const {
    const auto* object = llvm::dyn_cast<llvm::ConstantInt>(origin.object);
    const auto* size = llvm::dyn_cast<llvm::ConstantInt>(access.bytes);
    if (contested_ || access.site.writes || object == nullptr || size == nullptr || size->uge(kMaxQuietBytes + 1)) {
      return std::nullopt;
    }
    const abi::check::Object& array = probes_.plan().objects[object->getZExtValue()];
    return array.shared() && !array.unwatched ? std::optional<std::uint32_t>(object->getZExtValue()) : std::nullopt;
  }

  // The map is read in the pattern of the array itself, so this is vectorised as well as the access is.
  llvm::Value* IsOutsideOrUnwritten(const Access& access, llvm::Value* offset, std::uint32_t object) {
    using abi::check::SharedMemory;
    const abi::check::Object& array = probes_.plan().objects[object];
    llvm::Value* room = builder_.getInt64(array.bytes);
    if (array.kind == abi::check::Object::Kind::kDynamicShared) {
      room = origins_.LoadSharedMemoryField(builder_, builder_.getInt64Ty(), offsetof(SharedMemory, dynamic_bytes));
    }
    const auto is_unwritten = [&] {
      llvm::Value* map =
          origins_.LoadSharedMemoryField(builder_, builder_.getPtrTy(kGlobalSpace), offsetof(SharedMemory, written));
      map = builder_.CreatePtrAdd(map, builder_.getInt64(abi::check::PlacesInMap(probes_.plan())[object]));
      map = builder_.CreatePtrAdd(map, offset);
      const std::uint32_t unit = std::min<std::uint32_t>(UnitOf(access), sizeof(std::uint32_t));
      llvm::Constant* ones = llvm::Constant::getAllOnesValue(builder_.getIntNTy(8 * unit));
      llvm::Value* marks = ones;
      for (std::uint64_t at = 0; at < llvm::cast<llvm::ConstantInt>(access.bytes)->getZExtValue(); at += unit) {
        marks = builder_.CreateAnd(
            builder_.CreateLoad(ones->getType(), builder_.CreatePtrAdd(map, builder_.getInt64(at))), marks);
      }
      return builder_.CreateICmpNE(marks, ones);
    };
    return Choose(builder_, builder_.CreateNot(IsOutside(access, offset, room)), is_unwritten, builder_.getTrue());
  }

  llvm::Value* IsSound(const Access& access) {
    const Origin origin = origins_.Of(access.pointer->get());
    llvm::Value* bytes = builder_.CreateZExt(access.bytes, builder_.getInt64Ty());
    // An index that was never set is wrong in one way or another, and must not take the check down with it.
    llvm::Value* offset =
        llvm::isa<llvm::ConstantInt>(origin.offset) ? origin.offset : builder_.CreateFreeze(origin.offset);
    llvm::Value* doubtful = builder_.getTrue();
    if (origin.room != builder_.getInt64(0)) {
      doubtful = IsOutside(access, offset, origin.room);
    } else if (const std::optional<std::uint32_t> object = ObjectOfQuietRead(access, origin)) {
      doubtful = IsOutsideOrUnwritten(access, offset, *object);
    }
    std::uint32_t& granule = probes_.plan().granule;
    if (MayBeShared(access.pointer->get())) granule = std::min(granule, UnitOf(access));
    const auto ask = [&] {
      llvm::Value* site = probes_.AddSite(instruction_, access.site);
      return builder_.CreateIsNotNull(probes_.Call(
          builder_, abi::check::kAccess, {site, origin.object, offset, bytes, DigestOfStored(builder_, instruction_)}));
    };
    return Choose(builder_, doubtful, ask, builder_.getTrue());
  }

  Probes& probes_;
  Origins& origins_;
  llvm::Instruction& instruction_;
  bool contested_;
  llvm::IRBuilder<> builder_;
};

}  // namespace

void GuardAccesses(Probes& probes, const Signature& signature) {
  // Backwards, so that a loaded pointer is replaced only after the accesses through it, and blocks split cheaply.
  std::vector<llvm::Instruction*> accesses;
  for (llvm::BasicBlock* block : llvm::post_order(&probes.kernel())) {
    for (llvm::Instruction& instruction : llvm::reverse(*block)) {
      if (!AccessesOf(instruction).empty()) accesses.push_back(&instruction);
    }
  }
  const llvm::DenseSet<const llvm::Instruction*> contested = FindContestedReads(probes.kernel());
  std::vector<llvm::CallInst*> synchronizations = passes::Collect<llvm::CallInst>(probes.kernel());
  std::erase_if(synchronizations, [](const llvm::CallInst* call) { return !IsCheckerCall(*call); });
  Origins origins(probes, signature);
  probes.plan().granule = kMaxGranule;
  // The map that quiet reads look at does not outlast a phase, nor has it the writes of other blocks. And a barrier
  // that warps may only arrive at ends no epoch.
  const bool none_quiet =
      probes.plan().has_phases || probes.plan().maps_shared_memory || MayArriveAtBlockBarrier(probes.kernel());
  for (llvm::Instruction* instruction : accesses) {
    Guard(probes, origins, *instruction, none_quiet || contested.contains(instruction)).Emit();
  }
  for (llvm::CallInst* mark : blocks::CallsTo(kFrameVariable, probes.kernel()))
    passes::Replace(*mark, mark->getArgOperand(0));
  if (!probes.plan().blocks_alike) return;
  for (llvm::CallInst* call : llvm::reverse(synchronizations)) SkipUnlessWatched(*call, probes, origins);
}

}  // namespace hyb::hub::check
