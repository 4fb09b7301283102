// Moves, comparisons and selections.
#include "compiler/front/cuda/assembly/reals.h"

namespace hyb::front::cuda::assembly {
namespace {

using Predicate = llvm::CmpInst::Predicate;

void Move(Instruction& in) {
  Builder& b = in.builder();
  Body& body = in.body();
  const Type type = in.TakeType();
  if (const llvm::StringRef vector = in.TakeOneOf({"v2", "v4"}); !vector.empty()) {
    llvm::SmallVector<Value*> values;
    for (const Operand& source : in.Elements(1, vector[1] - '0')) values.push_back(body.Read(source, type));
    for (const auto [index, to] : llvm::enumerate(in.Elements(0, values.size()))) body.Write(to, values[index], false);
    return;
  }
  const std::vector<Operand> targets = body.ElementsOf(in.Use(0));
  const std::vector<Operand> sources = body.ElementsOf(in.Use(1));
  const std::size_t count = std::max({targets.size(), sources.size(), std::size_t{1}});
  if (count > 1 && (type.width() % (8 * count) != 0 || (!targets.empty() && !sources.empty()))) return in.Refuse();
  const Type element{Type::Kind::kBits, static_cast<unsigned>(type.width() / count)};
  llvm::SmallVector<Value*> parts;
  for (const Operand& source : sources) parts.push_back(body.Read(source, element));
  Value* value =
      parts.empty() ? body.Read(in.Use(1), type, /*keeps_pointer=*/type.bits == 64 && targets.empty()) : Pack(b, parts);
  if (targets.empty()) return in.Write(0, value, type);
  for (const auto [index, to] : llvm::enumerate(targets)) body.Write(to, Unpack(b, value, element.bits, index), false);
}

struct Comparison {
  llvm::StringLiteral name;
  Predicate real;
  Predicate integer;  // As for a signed type.
};
constexpr Predicate kNone = Predicate::BAD_ICMP_PREDICATE;
constexpr Comparison kComparisons[] = {
    {"eq", Predicate::FCMP_OEQ, Predicate::ICMP_EQ},
    {"ne", Predicate::FCMP_ONE, Predicate::ICMP_NE},
    {"lt", Predicate::FCMP_OLT, Predicate::ICMP_SLT},
    {"le", Predicate::FCMP_OLE, Predicate::ICMP_SLE},
    {"gt", Predicate::FCMP_OGT, Predicate::ICMP_SGT},
    {"ge", Predicate::FCMP_OGE, Predicate::ICMP_SGE},
    {"lo", kNone, Predicate::ICMP_ULT},
    {"ls", kNone, Predicate::ICMP_ULE},
    {"hi", kNone, Predicate::ICMP_UGT},
    {"hs", kNone, Predicate::ICMP_UGE},
    {"equ", Predicate::FCMP_UEQ, kNone},
    {"neu", Predicate::FCMP_UNE, kNone},
    {"ltu", Predicate::FCMP_ULT, kNone},
    {"leu", Predicate::FCMP_ULE, kNone},
    {"gtu", Predicate::FCMP_UGT, kNone},
    {"geu", Predicate::FCMP_UGE, kNone},
    {"num", Predicate::FCMP_ORD, kNone},
    {"nan", Predicate::FCMP_UNO, kNone},
};

Predicate TakeComparison(Instruction& in, Type type) {
  for (const Comparison& row : kComparisons) {
    const Predicate predicate = type.is_real() ? row.real : row.integer;
    if (predicate == kNone || !in.Take(row.name)) continue;
    const bool changes = !type.is_signed() && llvm::CmpInst::isSigned(predicate);
    return changes ? llvm::ICmpInst::getUnsignedPredicate(predicate) : predicate;
  }
  in.Refuse();
  return type.is_real() ? Predicate::FCMP_OEQ : Predicate::ICMP_EQ;
}

// An element of an operand, as a number.
Value* ReadElement(Instruction& in, std::size_t index, Type type, unsigned element, bool flushes) {
  Builder& b = in.builder();
  Value* bits = Unpack(b, in.Read(index, type), type.bits, element);
  return type.is_real() ? Decode(b, flushes ? Flush(b, bits, type) : bits, type) : bits;
}

// The two results of setp: the outcome and its opposite, or those for both elements of a packed type.
std::array<Value*, 2> Compare(Instruction& in, Type type) {
  Builder& b = in.builder();
  const Predicate predicate = TakeComparison(in, type);
  const bool flushes = TakeFlush(in, type);
  const auto outcome = [&](unsigned element) {
    return b.CreateCmp(predicate, ReadElement(in, 1, type, element, flushes),
                       ReadElement(in, 2, type, element, flushes));
  };
  std::array<Value*, 2> results = {outcome(0), type.count == 2 ? outcome(1) : b.CreateNot(outcome(0))};
  const llvm::StringRef logic = in.TakeOneOf({"and", "or", "xor"});
  if (logic.empty()) return results;
  Value* other = in.Read(3, kPredicate);
  for (Value*& it : results) {
    it = logic == "and" ? b.CreateAnd(it, other) : logic == "or" ? b.CreateOr(it, other) : b.CreateXor(it, other);
  }
  return results;
}

void SetPredicate(Instruction& in) {
  const auto [first, second] = Compare(in, in.TakeType());
  in.WritePair(first, second);
}

// True is all ones, or 1.0.
void Set(Instruction& in) {
  Builder& b = in.builder();
  const Type to = in.TakeType();
  const Type from = in.TakeType();
  if (to.bits == 64 || (from.count == 2 ? to.width() != 32 || to == kF32 : to.count == 2)) return in.Refuse();
  const Type element = to.WithBits(to.width() / from.count);
  Value* truth = to.is_real() ? Round(b, {llvm::ConstantFP::get(b.getFloatTy(), 1)}, element, Rounding::kNearest)
                              : b.getInt(llvm::APInt::getAllOnes(element.bits));
  std::array<Value*, 2> results = Compare(in, from);
  for (Value*& result : results) result = b.CreateSelect(result, truth, Number(truth, 0));
  in.Write(0, Pack(b, llvm::ArrayRef(results).take_front(from.count)));
}

void Select(Instruction& in) {
  const Type type = in.TakeType();
  in.Write(0, in.builder().CreateSelect(in.Read(3, kPredicate), in.Read(1, type), in.Read(2, type)), type);
}

void SelectBySign(Instruction& in) {
  Builder& b = in.builder();
  const Type type = in.TakeType();
  const Type sign = in.TakeType();
  Value* x = ReadElement(in, 3, sign, 0, TakeFlush(in, sign));
  Value* first = b.CreateCmp(sign.is_real() ? Predicate::FCMP_OGE : Predicate::ICMP_SGE, x,
                             llvm::Constant::getNullValue(x->getType()));
  in.Write(0, b.CreateSelect(first, in.Read(1, type), in.Read(2, type)), type);
}

constexpr Row kRows[] = {{"mov", Move}, {"setp", SetPredicate}, {"set", Set}, {"selp", Select}, {"slct", SelectBySign}};

}  // namespace

llvm::ArrayRef<Row> Moves() { return kRows; }

}  // namespace hyb::front::cuda::assembly
