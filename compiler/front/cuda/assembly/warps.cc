// Shuffles, votes, match and reduce.
#include "compiler/front/cuda/assembly/reals.h"
#include "compiler/front/cuda/assembly/special_registers.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::cuda::assembly {
namespace {

namespace id = llvm::Intrinsic;
using hub::Intrinsic;

// The mask is the last operand. The legacy forms have none, and act on the lanes that are there.
Value* TakeMembers(Instruction& in) {
  return in.Take("sync") ? in.Read(in.size() - 1, kU32) : hub::Emit(in.builder(), Intrinsic::kWarpActiveMask);
}

Value* Ballot(Builder& b, Value* members, Value* vote) { return hub::Emit(b, Intrinsic::kWarpBallot, {members, vote}); }

Value* ValueOfLane(Builder& b, Value* members, Value* value, Value* lane) {
  llvm::SmallVector<Value*> words;
  for (unsigned word = 0; 32 * word < value->getType()->getIntegerBitWidth(); ++word) {
    words.push_back(hub::Emit(b, Intrinsic::kWarpShuffle, {members, Unpack(b, value, 32, word), lane}));
  }
  return Pack(b, words);
}

Value* FirstOf(Builder& b, Value* lanes) {
  return b.CreateAnd(b.CreateBinaryIntrinsic(id::cttz, lanes, b.getFalse()), 31);
}

// As in the headers' shuffles, a lane that is no member, or lies past the block's end, gives 0.
Value* TakesPart(Builder& b, Value* members, Value* lane) {
  Value* is_member = b.CreateOr(b.CreateICmpEQ(members, b.getInt32(-1)),
                                b.CreateIsNotNull(b.CreateAnd(b.CreateLShr(members, lane), 1)));
  Value* threads = EmitThreadsInBlock(b);
  Value* exists = b.CreateICmpULT(b.CreateOr(b.CreateAnd(EmitRank(b), ~31U), lane), threads);
  return b.CreateAnd(is_member, b.CreateOr(b.CreateIsNull(b.CreateAnd(threads, 31)), exists));
}

// The fourth operand has the limit for the source in its low byte, and the bits that name a segment in the next.
void Shuffle(Instruction& in) {
  Builder& b = in.builder();
  const llvm::StringRef mode = in.TakeOneOf({"up", "down", "bfly", "idx"});
  in.Require(!mode.empty() && in.TakeType().bits == 32);
  Value* members = TakeMembers(in);
  Value* lane = EmitLane(b);
  Value* operand = b.CreateAnd(in.Read(2, kU32), 31);
  Value* segment = b.CreateAnd(b.CreateLShr(in.Read(3, kU32), 8), 31);
  const auto in_segment = [&](Value* place) {
    return b.CreateOr(b.CreateAnd(lane, segment), b.CreateAnd(place, b.CreateXor(segment, 31)));
  };
  Value* limit = in_segment(in.Read(3, kU32));
  Value* source = mode == "up"     ? b.CreateSub(lane, operand)
                  : mode == "down" ? b.CreateAdd(lane, operand)
                  : mode == "bfly" ? b.CreateXor(lane, operand)
                                   : in_segment(operand);
  Value* valid = mode == "up" ? b.CreateICmpSGE(source, limit) : b.CreateICmpSLE(source, limit);
  source = b.CreateSelect(valid, source, lane);
  Value* value = ValueOfLane(b, members, in.Read(1, kU32), source);
  in.WritePair(b.CreateSelect(TakesPart(b, members, source), value, b.getInt32(0)), valid);
}

void Vote(Instruction& in) {
  Builder& b = in.builder();
  const llvm::StringRef mode = in.TakeOneOf({"all", "any", "uni", "ballot"});
  in.Require(!mode.empty() && in.TakeType().bits == (mode == "ballot" ? 32 : 1));
  Value* members = TakeMembers(in);
  Value* vote = in.Read(1, kPredicate);
  if (mode == "ballot") return in.Write(0, Ballot(b, members, vote));
  const auto nobody = [&](Value* says) { return b.CreateIsNull(Ballot(b, members, says)); };
  if (mode == "any") return in.Write(0, b.CreateNot(nobody(vote)));
  Value* all = nobody(b.CreateNot(vote));
  in.Write(0, mode == "all" ? all : b.CreateOr(all, nobody(vote)));
}

void ActiveMask(Instruction& in) {
  in.Require(in.TakeType().bits == 32);
  in.Write(0, hub::Emit(in.builder(), Intrinsic::kWarpActiveMask));
}

void Match(Instruction& in) {
  Builder& b = in.builder();
  const Type type = in.TakeType();
  if (type.bits < 32) return in.Refuse();
  Value* members = TakeMembers(in);
  Value* value = in.Read(1, type);
  Value* present = Ballot(b, members, b.getTrue());
  const auto agrees = [&](Value* lanes) {
    return b.CreateICmpEQ(value, ValueOfLane(b, members, value, FirstOf(b, lanes)));
  };
  if (in.Take("all")) {
    Value* all = b.CreateIsNull(Ballot(b, members, b.CreateNot(agrees(present))));
    return in.WritePair(b.CreateSelect(all, present, b.getInt32(0)), all);
  }
  in.Require(in.Take("any"));
  // Each round settles the lanes that agree with the first unsettled one.
  llvm::AllocaInst* peers = in.body().DeclareRegister("peers of a match", b.getInt32Ty());
  in.body().Repeat(present, [&](Value* left) {
    Value* same = agrees(left);
    Value* settled = Ballot(b, members, same);
    b.CreateStore(b.CreateSelect(same, settled, b.CreateLoad(b.getInt32Ty(), peers)), peers);
    left = b.CreateAnd(left, b.CreateNot(settled));
    return std::pair(left, b.CreateIsNotNull(left));
  });
  in.Write(0, b.CreateLoad(b.getInt32Ty(), peers));
}

Value* Combine(Builder& b, llvm::StringRef operation, Type type, Value* x, Value* y) {
  if (operation == "min") return b.CreateBinaryIntrinsic(type.is_signed() ? id::smin : id::umin, x, y);
  if (operation == "max") return b.CreateBinaryIntrinsic(type.is_signed() ? id::smax : id::umax, x, y);
  if (operation == "add") return b.CreateAdd(x, y);
  return operation == "and" ? b.CreateAnd(x, y) : operation == "or" ? b.CreateOr(x, y) : b.CreateXor(x, y);
}

// Before each step, the members in an aligned run of `step` lanes agree on its result, so any of them can be asked.
void Reduce(Instruction& in) {
  Builder& b = in.builder();
  const llvm::StringRef operation = in.TakeOneOf({"add", "min", "max", "and", "or", "xor"});
  const Type type = in.TakeIntegerType();
  in.Require(!operation.empty() && type.bits == 32);
  Value* members = TakeMembers(in);
  Value* value = in.Read(1, kU32);
  Value* present = Ballot(b, members, b.getTrue());
  for (std::uint32_t step = 1; step < 32; step *= 2) {
    Value* start = b.CreateAnd(b.CreateXor(EmitLane(b), step), -step);
    Value* others = b.CreateAnd(present, b.CreateShl(b.getInt32((1U << step) - 1), start));
    Value* combined = Combine(b, operation, type, value, ValueOfLane(b, members, value, FirstOf(b, others)));
    value = b.CreateSelect(b.CreateIsNull(others), value, combined);
  }
  in.Write(0, value);
}

constexpr Row kRows[] = {
    {"shfl", Shuffle}, {"vote", Vote}, {"activemask", ActiveMask}, {"match", Match}, {"redux", Reduce}};

}  // namespace

llvm::ArrayRef<Row> Warps() { return kRows; }

}  // namespace hyb::front::cuda::assembly
