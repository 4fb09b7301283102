// Atomics and barriers. An ordered atomic becomes a relaxed one between fences, which every back end has.
#include "compiler/front/spirv/reader/bounds.h"
#include "compiler/front/spirv/reader/families.h"
#include "compiler/front/spirv/reader/memory.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::spirv {
namespace {

using llvm::AtomicOrdering;
using Rmw = llvm::AtomicRMWInst;

constexpr std::uint64_t kBothWays =
    std::uint64_t{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsSequentiallyConsistentMask;
constexpr std::uint64_t kAcquires = spv::MemorySemanticsAcquireMask | kBothWays;
constexpr std::uint64_t kReleases = spv::MemorySemanticsReleaseMask | kBothWays;
constexpr std::uint64_t kInBuffers =
    std::uint64_t{spv::MemorySemanticsUniformMemoryMask} | spv::MemorySemanticsImageMemoryMask;

// What a scope and memory semantics ask for.
struct Ordering {
  Ordering(const Reader& reader, Id scope, Id memory_semantics) : semantics(reader.Literal(memory_semantics)) {
    const std::uint64_t reach = reader.Literal(scope);
    beyond_block = reach != spv::ScopeWorkgroup && reach != spv::ScopeSubgroup && reach != spv::ScopeInvocation;
  }

  bool OrdersBuffers() const { return beyond_block && (semantics & kInBuffers) != 0; }

  std::uint64_t semantics;
  bool beyond_block;
};

llvm::SyncScope::ID ScopeOf(Builder& b, bool device) {
  return device ? llvm::SyncScope::ID{llvm::SyncScope::System}
                : b.getContext().getOrInsertSyncScopeID(hub::kBlockScope);
}

// A fence, if the ordering has any of the semantics `wanted`.
void Fence(Builder& b, const Ordering& ordering, std::uint64_t wanted) {
  if ((ordering.semantics & wanted) == 0) return;
  const bool total = (ordering.semantics & spv::MemorySemanticsSequentiallyConsistentMask) != 0;
  b.CreateFence(total ? AtomicOrdering::SequentiallyConsistent : AtomicOrdering::AcquireRelease,
                ScopeOf(b, ordering.OrdersBuffers()));
}

void ControlBarrier(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const Ordering ordering(reader, it[1], it[2]);
  // The barrier orders the memory of those who wait at it. Only a wider scope needs fences too.
  if (ordering.OrdersBuffers()) Fence(b, ordering, kReleases);
  if (reader.Literal(it[0]) == spv::ScopeSubgroup) {
    hub::Emit(b, hub::Intrinsic::kWarpSync, reader.Members());
  } else {
    hub::Emit(b, hub::Intrinsic::kBarrier);
  }
  if (ordering.OrdersBuffers()) Fence(b, ordering, kAcquires);
}

std::optional<Rmw::BinOp> UpdateOf(spv::Op opcode) {
  switch (opcode) {
    case spv::OpAtomicExchange: return Rmw::Xchg;
    case spv::OpAtomicIIncrement:
    case spv::OpAtomicIAdd: return Rmw::Add;
    case spv::OpAtomicIDecrement:
    case spv::OpAtomicISub: return Rmw::Sub;
    case spv::OpAtomicSMin: return Rmw::Min;
    case spv::OpAtomicUMin: return Rmw::UMin;
    case spv::OpAtomicSMax: return Rmw::Max;
    case spv::OpAtomicUMax: return Rmw::UMax;
    case spv::OpAtomicAnd: return Rmw::And;
    case spv::OpAtomicOr: return Rmw::Or;
    case spv::OpAtomicXor: return Rmw::Xor;
    case spv::OpAtomicFAddEXT: return Rmw::FAdd;
    case spv::OpAtomicFMinEXT: return Rmw::FMin;
    case spv::OpAtomicFMaxEXT: return Rmw::FMax;
    default: return std::nullopt;
  }
}

Parts RelaxedAtomic(Reader& reader, const Instruction& it, bool beyond_block) {
  Builder& b = reader.builder();
  const Value& pointer = reader.Pointer(it[0]);
  Require(pointer.pointee->kind == ValueType::Kind::kScalar, "an atomic is not on a number");
  if (it.opcode != spv::OpAtomicLoad) RequireWritable(pointer);
  llvm::Value* const address = pointer.parts.front();
  llvm::Type* const type = pointer.pointee->part;
  const llvm::Align alignment(StoredSize(type));
  const auto scope = ScopeOf(b, beyond_block && address->getType()->getPointerAddressSpace() == hub::kGlobalSpace);
  constexpr AtomicOrdering kRelaxed = AtomicOrdering::Monotonic;
  const auto operand = [&](int index) {
    return reader.MakeValue(*pointer.pointee, reader.PartsOf(it[index])).parts.front();
  };
  switch (it.opcode) {
    case spv::OpAtomicLoad: {
      llvm::LoadInst* const load = b.CreateAlignedLoad(type, address, alignment);
      load->setAtomic(kRelaxed, scope);
      return {load};
    }
    case spv::OpAtomicStore:
      b.CreateAlignedStore(operand(3), address, alignment)->setAtomic(kRelaxed, scope);
      return {};
    case spv::OpAtomicCompareExchange:
      return {b.CreateExtractValue(
          b.CreateAtomicCmpXchg(address, operand(5), operand(4), alignment, kRelaxed, kRelaxed, scope), 0)};
    case spv::OpAtomicIIncrement:
    case spv::OpAtomicIDecrement:
      return {b.CreateAtomicRMW(*UpdateOf(it.opcode), address, llvm::ConstantInt::get(reader.IntegerResultPart(it), 1),
                                alignment, kRelaxed, scope)};
    default: return {b.CreateAtomicRMW(*UpdateOf(it.opcode), address, operand(3), alignment, kRelaxed, scope)};
  }
}

}  // namespace

Result ReadSynchronization(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  switch (it.opcode) {
    case spv::OpControlBarrier: ControlBarrier(reader, it); return Parts{};
    case spv::OpMemoryBarrier: Fence(b, Ordering(reader, it[0], it[1]), kAcquires | kReleases); return Parts{};
    case spv::OpAtomicLoad:
    case spv::OpAtomicStore:
    case spv::OpAtomicCompareExchange: break;
    default:
      if (!UpdateOf(it.opcode)) return std::nullopt;
  }
  const Ordering ordering(reader, it[1], it[2]);
  Fence(b, ordering, kReleases);
  const Value& pointer = reader.Pointer(it[0]);
  Parts result = Guard(reader, IsInside(reader, pointer, pointer.pointee->size),
                       [&] { return RelaxedAtomic(reader, it, ordering.beyond_block); });
  Fence(b, ordering, kAcquires);
  return result;
}

}  // namespace hyb::front::spirv
