#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>
#include <bit>

#include "base/abi/cpu.h"
#include "compiler/back/simd/gang/emit.h"
#include "compiler/back/simd/gang/windows.h"
#include "compiler/hub/guarded_load.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::simd::gang {
namespace {

using llvm::Value;

constexpr unsigned kLineBytes = 64;

bool HasGather(const Gang& gang, const llvm::Type* type) {
  return gang.target().Gathers(ElementBytes(type)) && std::popcount(gang.mask().possible) > 1;
}

Value* MaskedGather(Gang& gang, llvm::Type* type, Value* addresses, Value* mask) {
  return gang.builder().CreateMaskedGather(gang.VectorOf(type), addresses, llvm::Align(), mask,
                                           llvm::Constant::getNullValue(gang.VectorOf(type)));
}

// A load or store goes one of three ways: through whole windows if all possible lanes are active, through masked
// windows, or lane by lane. Which of them are emitted depends on what is known and what is likely.
class Access {
 public:
  Access(Gang& gang, llvm::ArrayRef<Member> members)
      : gang_(gang),
        builder_(gang.builder()),
        members_(members),
        mask_(gang.mask()),
        pointer_(hub::AddressOf(*members.front().access).address),
        address_(gang.patterns().Of(pointer_)),
        type_(llvm::getLoadStoreType(const_cast<llvm::Instruction*>(members.front().access))),
        bytes_(ElementBytes(type_)) {
    if (bytes_ == 0) return;
    register_elements_ = gang.target().vector_bytes() / bytes_;
    windows_ = PlanWindows(address_, mask_.possible,
                           llvm::map_to_vector(members, [](const Member& each) { return each.offset; }), bytes_,
                           register_elements_);
    const auto [least, most] = address_.OffsetRange();
    // Half the margin is for the lanes, and the other half more than covers a window's rounding.
    constexpr std::int64_t kReach = abi::cpu::kSharedMargin / 4;
    const unsigned space = pointer_->getType()->getPointerAddressSpace();
    harmless_ = (space == hub::kSharedSpace || space == kInterleavedSpace) && address_.segment == gang.lanes() &&
                -kReach < least && most < kReach;
  }

  void Load() {
    // A phi carries one value, so the members travel as one long vector.
    const auto each_member = [&](llvm::function_ref<Value*(unsigned)> emit) {
      llvm::SmallVector<Value*> vectors;
      for (unsigned member = 0; member < members_.size(); ++member) vectors.push_back(emit(member));
      return Concatenate(builder_, vectors);
    };
    const auto by_windows = [&](const LaneSet& active) {
      const auto contents = llvm::map_to_vector(windows_, [&](const Window& each) { return Read(each, active); });
      return each_member([&](unsigned member) { return Pick(contents, member); });
    };
    const auto by_gathers = [&] { return each_member([&](unsigned member) { return GatherInside(member); }); };
    const auto by_runs = [&] {
      Value* const runs = windows_.empty() ? InRuns() : nullptr;
      return runs != nullptr ? runs : each_member([&](unsigned member) { return LoadScattered(member); });
    };
    const auto by_lanes = [&] {
      // Runs make much code, which the edges of a problem are not worth.
      if (bytes_ == 0 || (!windows_.empty() && !IsGuessOftenWrong())) return by_gathers();
      if (members_.size() == 1 && address_.varying() && !GoesInChunks(gang_, *members_.front().access))
        return by_gathers();
      return gang_.Choose(AllInside(), by_runs, by_gathers);
    };
    const bool maskable = llvm::all_of(windows_, [&](const Window& each) {
      return each.size <= 1 || (gang_.target().Masks(bytes_) && !each.HasRepeats());
    });
    if (harmless_) mask_ = mask_.Filled();
    // With mask registers, a mask costs a vector load less than a test would.
    const bool broadcasts = llvm::any_of(windows_, [](const Window& each) { return each.size == 1; });
    if (gang_.target().HasMaskRegisters() && maskable && !broadcasts) mask_.coherent = false;
    Value* const all = Dispatch(maskable, /*masks_are_cheap=*/true, by_windows, by_lanes);
    for (const auto [index, member] : llvm::enumerate(members_)) {
      gang_.Define(member.access, {.vector = Slice(builder_, all, index * gang_.lanes(), gang_.lanes())});
    }
  }

  void Store(const CacheHints& hints) {
    const bool maskable = harmless_ || gang_.target().Masks(bytes_);
    const bool skips_gaps = harmless_ || gang_.target().MasksStoresFast(bytes_);
    if (llvm::any_of(windows_,
                     [&](const Window& each) { return each.HasRepeats() || (!skips_gaps && each.HasGaps()); })) {
      windows_.clear();
    }
    const auto by_windows = [&](const LaneSet& active) {
      const auto values =
          llvm::map_to_vector(members_, [&](const Member& each) { return gang_.Vector(each.access->getOperand(0)); });
      const auto write = [&](bool stream) {
        for (const Window& window : windows_) Write(window, values, active, stream);
        return nullptr;
      };
      Value* const streams = active.constant() ? Streams(hints) : builder_.getFalse();
      return gang_.Choose(streams, [&] { return write(true); }, [&] { return write(false); }, /*likely=*/false);
    };
    const auto by_lanes = [&] {
      for (const auto [index, member] : llvm::enumerate(members_)) {
        if ((windows_.empty() || IsGuessOftenWrong()) && GoesInChunks(gang_, *member.access)) {
          StoreInChunks(gang_, *member.access, Addresses(index));
        } else {
          Widen(gang_, *member.access);
        }
      }
      return nullptr;
    };
    Dispatch(maskable, harmless_ || gang_.target().HasMaskRegisters(), by_windows, by_lanes);
  }

 private:
  Value* Dispatch(bool maskable, bool masks_are_cheap, llvm::function_ref<Value*(const LaneSet&)> by_windows,
                  Gang::Emitter by_lanes) {
    if (windows_.empty()) return by_lanes();
    Value* const holds = builder_.CreateAnd(gang_.Holds(pointer_), AllInside());
    const auto masked = [&] { return gang_.Choose(holds, [&] { return by_windows(mask_); }, by_lanes); };
    if (mask_.constant() || (maskable && masks_are_cheap && !mask_.coherent)) return masked();
    // The edges of a problem are not worth code for both of the slower ways.
    const bool masks = maskable && (address_.guesses == 0 || !mask_.coherent);
    return gang_.Choose(
        builder_.CreateAnd(IsFull(builder_, mask_), holds), [&] { return by_windows(mask_.Filled()); },
        [&] { return masks ? masked() : by_lanes(); }, /*likely=*/mask_.coherent);
  }

  Value* Addresses(unsigned member) {
    Value* const first = gang_.Vector(pointer_);
    return member == 0 ? first : builder_.CreateGEP(type_, first, builder_.getInt64(members_[member].offset));
  }

  // True only if every member's guard lets all active lanes through.
  Value* AllInside() {
    Value* all = builder_.getTrue();
    for (const Member& member : members_) {
      const hub::GuardedAddress it = hub::AddressOf(*member.access);
      if (it.guard != nullptr) all = builder_.CreateAnd(SurelyEverywhere(gang_, it.guard, !it.inverted), all);
    }
    return all;
  }

  // A block's own arrays are small, so that many gangs meet an edge.
  bool IsGuessOftenWrong() const {
    return address_.guesses != 0 && pointer_->getType()->getPointerAddressSpace() == hub::kSharedSpace;
  }

  // All active lanes pass the member's guard.
  Value* LoadScattered(unsigned member) {
    const bool reads_all = harmless_ || mask_.constant();
    if (!address_.varying() && address_.guesses == 0 && reads_all && !gang_.target().GathersFast(bytes_) &&
        gang_.Affords(3 * gang_.lanes())) {
      Value* vector = llvm::Constant::getNullValue(gang_.VectorOf(type_));
      for (unsigned lane = 0; lane < gang_.lanes(); ++lane) {
        if ((mask_.possible >> lane & 1) == 0) continue;
        Value* const address =
            builder_.CreateGEP(type_, gang_.Scalar(pointer_, lane), builder_.getInt64(members_[member].offset));
        vector = builder_.CreateInsertElement(vector, builder_.CreateAlignedLoad(type_, address, llvm::Align()), lane);
      }
      return vector;
    }
    const llvm::Instruction& load = *members_[member].access;
    return GoesInChunks(gang_, load) ? LoadInChunks(gang_, load, Addresses(member))
                                     : Gather(gang_, type_, Addresses(member));
  }

  Value* GatherInside(unsigned member) {
    const hub::GuardedAddress it = hub::AddressOf(*members_[member].access);
    if (it.guard == nullptr) return Gather(gang_, type_, Addresses(member));
    // Anew, so that the usual way need not compute it.
    const auto* const comparison = llvm::dyn_cast<llvm::ICmpInst>(it.guard);
    Value* const outcome = comparison != nullptr ? Widen(gang_, *comparison) : gang_.Vector(it.guard);
    Value* const inside = it.Inside(builder_, builder_.CreateFreeze(outcome));
    if (!HasGather(gang_, type_)) {
      return Gather(gang_, type_, builder_.CreateSelect(inside, Addresses(member), gang_.Splat(it.zeros)));
    }
    return MaskedGather(gang_, type_, Addresses(member), builder_.CreateAnd(inside, gang_.Spread(gang_.mask(), type_)));
  }

  Value* AddressOf(const Window& window) {
    return builder_.CreateGEP(type_, gang_.Scalar(pointer_, window.first_lane), builder_.getInt64(window.start));
  }

  Value* InRuns() {
    if (members_.size() > 1 && 2U * std::popcount(mask_.possible) > gang_.lanes()) {
      return Concatenate(builder_, LoadRunsOfMembers(gang_, type_, Addresses(0), members_));
    }
    const bool reads_all = harmless_ || mask_.certain == mask_.universe();
    return members_.size() == 1 && reads_all ? LoadRunsOfLanes(gang_, type_, pointer_) : nullptr;
  }

  // Whole registers, or a power of two below one.
  unsigned RoundedSize(const Window& window) const {
    return RoundUp(window.size, std::min(std::bit_ceil(window.size), register_elements_));
  }

  // Which of the window's first `size` elements an active lane accesses.
  Value* MaskOf(const Window& window, unsigned size, const LaneSet& active) {
    llvm::SmallVector<int, 16> lanes = window.Accesses(size, -1);
    for (int& lane : lanes) lane = lane < 0 ? lane : static_cast<int>(window.first_lane + lane % window.lanes);
    return gang_.Spread(active, lanes, type_);
  }

  Value* Read(const Window& window, const LaneSet& active) {
    if (window.size == 0) return llvm::Constant::getNullValue(llvm::FixedVectorType::get(type_, 1));
    Value* address = AddressOf(window);
    const auto plain = [&](unsigned size) {
      return builder_.CreateAlignedLoad(llvm::FixedVectorType::get(type_, size), address, llvm::Align());
    };
    if (window.size == 1) {
      if (!active.constant()) {
        const LaneSet readers = LaneSet::Constant(active.bits->getType(), window.LaneBits());
        Value* const anywhere = builder_.CreateAddrSpaceCast(gang_.NewVariable(type_), address->getType());
        address = builder_.CreateSelect(Any(builder_, Intersection(builder_, active, readers)), address, anywhere);
      }
      return builder_.CreateVectorSplat(1, builder_.CreateAlignedLoad(type_, address, llvm::Align()));
    }
    const unsigned size = RoundedSize(window);
    if (harmless_) return plain(size);
    // A gap is shorter than a page, so it can be read if both its ends can.
    if (active.constant() && (size == window.size || !gang_.target().Masks(bytes_))) return plain(window.size);
    auto* const type = llvm::FixedVectorType::get(type_, size);
    return builder_.CreateMaskedLoad(type, address, llvm::Align(), MaskOf(window, size, active),
                                     llvm::Constant::getNullValue(type));
  }

  // One member's vector, out of what all windows hold.
  Value* Pick(llvm::ArrayRef<Value*> contents, unsigned member) {
    llvm::SmallVector<Value*> pieces;
    for (const auto [window, content] : llvm::zip(windows_, contents)) {
      const llvm::ArrayRef<int> places = llvm::ArrayRef(window.places).slice(member * window.lanes, window.lanes);
      const unsigned stride =
          window.StrideOf(member, llvm::cast<llvm::FixedVectorType>(content->getType())->getNumElements());
      pieces.push_back(std::has_single_bit(stride) && 2 * members_.size() > stride
                           ? EveryNth(builder_, content, places.front(), stride)
                           : builder_.CreateShuffleVector(content, places));
    }
    return Concatenate(builder_, pieces);
  }

  // Whether the store should pass the caches by. For that, each segment has to fill whole lines.
  Value* Streams(const CacheHints& hints) {
    llvm::SmallVector<const Window*> starts;
    std::int64_t end = 0;
    for (const Window& window : windows_) {
      if (window.size == 0 || window.size % register_elements_ != 0 || window.HasGaps()) return builder_.getFalse();
      const std::int64_t start = address_.offset(window.first_lane) + window.start * bytes_;
      if (window.first_lane % address_.segment == 0) {
        starts.push_back(&window);
      } else if (start != end) {
        return builder_.getFalse();
      }
      end = start + std::int64_t{window.size} * bytes_;
    }
    if (address_.segment * members_.size() * bytes_ % kLineBytes != 0) return builder_.getFalse();
    Value* const worthwhile = hints.MayStream(gang_, *members_.front().access);
    if (worthwhile == nullptr) return builder_.getFalse();
    Value* addresses = builder_.getInt64(0);
    for (const Window* window : starts) {
      addresses = builder_.CreateOr(builder_.CreatePtrToInt(AddressOf(*window), builder_.getInt64Ty()), addresses);
    }
    return builder_.CreateAnd(worthwhile, builder_.CreateIsNull(builder_.CreateAnd(addresses, kLineBytes - 1)));
  }

  // The window's first `size` elements, out of each member's vector.
  Value* Arrange(const Window& window, llvm::ArrayRef<Value*> values, unsigned size) {
    const auto pieces = llvm::map_to_vector(
        values, [&](Value* each) { return Slice(builder_, each, window.first_lane, window.lanes); });
    llvm::SmallVector<Value*> in_order(pieces.size());
    for (const auto [member, piece] : llvm::enumerate(pieces)) {
      if (window.StrideOf(member, size) == pieces.size()) in_order[window.places[member * window.lanes]] = piece;
    }
    if (std::has_single_bit(pieces.size()) && !llvm::is_contained(in_order, nullptr))
      return Interleave(builder_, in_order);
    return builder_.CreateShuffleVector(Concatenate(builder_, pieces), window.Accesses(size, llvm::PoisonMaskElem));
  }

  void Write(const Window& window, llvm::ArrayRef<Value*> values, const LaneSet& active, bool stream) {
    if (window.size == 0) return;
    // What is read from harmless memory is rounded up too, and is forwarded only from a store that covers it.
    const bool whole = active.constant() && !window.HasGaps() && (!harmless_ || RoundedSize(window) == window.size);
    const unsigned size = whole ? window.size : RoundedSize(window);
    Value* content = Arrange(window, values, size);
    Value* const address = AddressOf(window);
    if (!whole) {
      Value* const mask = MaskOf(window, size, active);
      if (!harmless_) {
        builder_.CreateMaskedStore(content, address, llvm::Align(), mask);
        return;
      }
      content =
          builder_.CreateSelect(mask, content, builder_.CreateAlignedLoad(content->getType(), address, llvm::Align()));
    }
    llvm::StoreInst* const store =
        builder_.CreateAlignedStore(content, address, llvm::Align(stream ? gang_.target().vector_bytes() : 1));
    if (!stream) return;
    store->setMetadata(llvm::LLVMContext::MD_nontemporal,
                       llvm::MDNode::get(store->getContext(), llvm::ConstantAsMetadata::get(builder_.getInt32(1))));
  }

  Gang& gang_;
  llvm::IRBuilder<>& builder_;
  llvm::ArrayRef<Member> members_;
  LaneSet mask_;
  const Value* pointer_;  // Of the first member.
  const Pattern& address_;
  llvm::Type* type_;
  unsigned bytes_;
  unsigned register_elements_ = 0;
  std::vector<Window> windows_;
  // Inactive lanes' places may be read and written back: they lie in or near memory that no other block sees.
  bool harmless_ = false;
};

// The last active lane wins, as it would lane by lane.
void StoreToOnePlace(Gang& gang, const llvm::Instruction& store) {
  llvm::IRBuilder<>& builder = gang.builder();
  Value* const bits = builder.CreateZExt(gang.mask().bits, builder.getInt64Ty());
  Value* const last =
      builder.CreateXor(builder.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, bits, builder.getTrue()), 63);
  Repeat(gang, store,
         {builder.CreateExtractElement(gang.Vector(store.getOperand(0)), last), gang.Scalar(store.getOperand(1))});
}

}  // namespace

unsigned ElementBytes(const llvm::Type* type) {
  const unsigned bits = type->isPointerTy() ? 64 : type->getScalarSizeInBits();
  return bits >= 8 && bits <= 64 && std::has_single_bit(bits) ? bits / 8 : 0;
}

Value* Gather(Gang& gang, llvm::Type* type, Value* addresses) {
  llvm::IRBuilder<>& builder = gang.builder();
  if (HasGather(gang, type)) return MaskedGather(gang, type, addresses, gang.Spread(gang.mask(), type));
  return ForEachLane(gang, {addresses}, [&](llvm::ArrayRef<Value*> address) {
    return builder.CreateAlignedLoad(type, address.front(), llvm::Align());
  });
}

void EmitLoads(Gang& gang, llvm::ArrayRef<Member> loads, CacheHints& hints) {
  hints.Prefetch(gang, *loads.front().access);
  Access(gang, loads).Load();
}

void EmitStores(Gang& gang, llvm::ArrayRef<Member> stores, CacheHints& hints) {
  const llvm::Instruction& first = *stores.front().access;
  if (gang.patterns().Of(first.getOperand(1)).uniform()) return StoreToOnePlace(gang, first);
  Access(gang, stores).Store(hints);
}

}  // namespace hyb::back::simd::gang
