// The video instructions, on a word or a part of one, and on each of its two halves or four bytes.
#include "compiler/front/cuda/assembly/reals.h"

namespace hyb::front::cuda::assembly {
namespace {

namespace id = llvm::Intrinsic;

Type TakeWordType(Instruction& in) {
  const Type type = in.TakeIntegerType();
  in.Require(type.bits == 32);
  return type;
}

// Results are exact in 64 bits.
Value* PartOf(Builder& b, Value* word, Type part, unsigned index) {
  return b.CreateIntCast(Unpack(b, word, part.bits, index), b.getInt64Ty(), part.is_signed());
}

// An operand such as `a`, `a.h1` or `a.b3210`.
struct Selected {
  Selected(Instruction& in, std::size_t index) : whole(in.Use(index)) {
    const auto [name, selector] = llvm::StringRef(in.Use(index).name).rsplit('.');
    if (selector.size() < 2 || !llvm::is_contained({'b', 'h'}, selector.front())) return;
    bits = selector.front() == 'b' ? 8 : 16;
    for (const char digit : llvm::reverse(selector.drop_front())) places.push_back(digit - '0');
    whole.name = name;
  }

  bool IsWithin(unsigned total_bits) const {
    return llvm::all_of(places, [&](unsigned place) { return place < total_bits / bits; });
  }

  // Its one part, which may be the word.
  unsigned OnlyPlace(Instruction& in) const {
    in.Require(places.size() <= 1 && IsWithin(32));
    return places.empty() || !IsWithin(32) ? 0 : places.front();
  }
  Value* Read(Instruction& in, Type type) const {
    return PartOf(in.builder(), in.body().Read(whole, kU32), type.WithBits(bits), OnlyPlace(in));
  }

  Operand whole;
  unsigned bits = 32;
  llvm::SmallVector<unsigned> places;  // For the lowest part of the result first.
};

std::optional<llvm::CmpInst::Predicate> TakeComparison(Instruction& in) {
  using llvm::CmpInst;
  constexpr std::pair<llvm::StringLiteral, CmpInst::Predicate> kTests[] = {
      {"eq", CmpInst::ICMP_EQ},  {"ne", CmpInst::ICMP_NE},  {"lt", CmpInst::ICMP_SLT},
      {"le", CmpInst::ICMP_SLE}, {"gt", CmpInst::ICMP_SGT}, {"ge", CmpInst::ICMP_SGE}};
  for (const auto& [name, test] : kTests) {
    if (in.Take(name)) return test;
  }
  in.Refuse();
  return std::nullopt;
}

Value* Apply(Builder& b, llvm::StringRef operation, Value* x, Value* y) {
  if (operation == "vadd") return b.CreateAdd(x, y);
  if (operation == "vsub") return b.CreateSub(x, y);
  if (operation == "vshl") return b.CreateShl(x, y);
  if (operation == "vshr") return b.CreateAShr(x, y);
  if (operation == "vabsdiff") return b.CreateBinaryIntrinsic(id::abs, b.CreateSub(x, y), b.getFalse());
  if (operation != "vavrg") return b.CreateBinaryIntrinsic(operation == "vmin" ? id::smin : id::smax, x, y);
  Value* sum = b.CreateAdd(x, y);  // A tie goes away from zero.
  return b.CreateAShr(b.CreateAdd(sum, b.CreateZExt(b.CreateIsNotNeg(sum), sum->getType())), 1);
}

Value* Saturated(Builder& b, Value* x, Type to) {
  x = b.CreateBinaryIntrinsic(id::smax, x, Number(x, to.is_signed() ? llvm::minIntN(to.bits) : 0));
  return b.CreateBinaryIntrinsic(id::smin, x, b.getInt64(llvm::maxUIntN(to.bits - to.is_signed())));
}

// `word`, with `part` in place of its part number `index`.
Value* Merge(Builder& b, Value* word, Value* part, unsigned bits, unsigned index) {
  Value* kept = b.CreateAnd(word, ~(llvm::maxUIntN(bits) << index * bits) & llvm::maxUIntN(32));
  return b.CreateOr(kept, b.CreateShl(b.CreateZExt(Unpack(b, part, bits, 0), b.getInt32Ty()), index * bits));
}

// What is done to each pair of parts.
struct Operation {
  explicit Operation(Instruction& in)
      : name(in.opcode().rtrim("24")),
        comparison(name == "vset" ? TakeComparison(in) : std::nullopt),
        result(comparison ? kU32 : TakeWordType(in)),
        types{TakeWordType(in), TakeWordType(in)},
        limit(name.starts_with("vsh") ? in.TakeOneOf({"clamp", "wrap"}) : ""),
        saturates(!comparison && name != "vshl" && in.Take("sat")) {
    if (name.starts_with("vsh")) in.Require(!limit.empty() && types[1] == kU32);
  }

  Value* Of(Builder& b, Value* x, Value* y, unsigned result_bits) const {
    if (comparison) return b.CreateZExt(b.CreateICmp(*comparison, x, y), x->getType());
    if (!limit.empty()) y = limit == "wrap" ? b.CreateAnd(y, 31) : b.CreateBinaryIntrinsic(id::umin, y, Number(y, 32));
    Value* exact = Apply(b, name, x, y);
    return saturates ? Saturated(b, exact, result.WithBits(result_bits)) : exact;
  }

  llvm::StringRef name;
  std::optional<llvm::CmpInst::Predicate> comparison;
  Type result;
  Type types[2];
  llvm::StringRef limit;
  bool saturates;
};

// The result is combined with the last operand, or replaces a part of it.
void Scalar(Instruction& in) {
  Builder& b = in.builder();
  const Operation operation(in);
  const Selected target(in, 0);
  Value* x = Selected(in, 1).Read(in, operation.types[0]);
  Value* value = operation.Of(b, x, Selected(in, 2).Read(in, operation.types[1]), target.bits);
  if (!target.places.empty()) {
    value = Merge(b, in.Read(3, kU32), value, target.bits, target.OnlyPlace(in));
  } else if (const llvm::StringRef second = in.TakeOneOf({"add", "min", "max"}); !second.empty()) {
    value = Apply(b, ("v" + second).str(), value, PartOf(b, in.Read(3, kU32), operation.result, 0));
  }
  in.body().Write(target.whole, Unpack(b, value, 32, 0), false);
}

// The parts that the target names are added to the last operand, or replace its own.
void Packed(Instruction& in) {
  Builder& b = in.builder();
  const unsigned count = in.opcode().back() - '0';
  const unsigned bits = 32 / count;
  const Operation operation(in);
  const Selected target(in, 0);
  const Selected sources[] = {{in, 1}, {in, 2}};
  const auto fits = [&](const Selected& it) { return it.places.size() == count && it.bits == bits && it.IsWithin(64); };
  if (!llvm::all_of(sources, [&](const Selected& it) { return it.places.empty() || fits(it); })) return in.Refuse();
  in.Require(target.places.empty() || (target.bits == bits && target.IsWithin(32)));
  // Either source may choose among the parts of both.
  Value* const words[] = {in.body().Read(sources[0].whole, kU32), in.body().Read(sources[1].whole, kU32)};
  const bool adds = in.Take("add");
  Value* value = in.Read(3, kU32);
  for (unsigned i = 0; i < count; ++i) {
    if (!target.places.empty() && !llvm::is_contained(target.places, i)) continue;
    const auto read = [&](unsigned source) {
      const unsigned place = sources[source].places.empty() ? source * count + i : sources[source].places[i];
      return PartOf(b, words[place / count], operation.types[source].WithBits(bits), place % count);
    };
    Value* x = read(0);
    Value* part = operation.Of(b, x, read(1), bits);
    value = adds ? b.CreateAdd(value, Unpack(b, part, 32, 0)) : Merge(b, value, part, bits, i);
  }
  in.body().Write(target.whole, value, false);
}

void MultiplyAndAdd(Instruction& in) {
  Builder& b = in.builder();
  TakeWordType(in);  // The operands decide whether the result is signed.
  const Type types[] = {TakeWordType(in), TakeWordType(in)};
  Selected factors[] = {{in, 1}, {in, 2}};
  Operand last = in.Use(3);
  const bool negates = std::exchange(factors[0].whole.minus, false) != std::exchange(factors[1].whole.minus, false);
  const bool subtracts = std::exchange(last.minus, false);
  const bool adds_one = in.Take("po");
  const bool saturates = in.Take("sat");
  in.Require(negates + subtracts + adds_one <= 1);
  const bool signed_factor = types[0].is_signed() || types[1].is_signed();
  const bool is_signed = signed_factor || negates || subtracts;

  Value* x = factors[0].Read(in, types[0]);
  Value* product = b.CreateMul(x, factors[1].Read(in, types[1]));
  // Such a product has no bit to spare for a sign, and a quarter of its range is past saturation already.
  if (saturates && is_signed && !signed_factor)
    product = b.CreateBinaryIntrinsic(id::umin, product, b.getInt64(1ULL << 62));
  Value* addend = b.CreateIntCast(in.body().Read(last, kU32), b.getInt64Ty(), is_signed);
  Value* sum = negates     ? b.CreateSub(addend, product)
               : subtracts ? b.CreateSub(product, addend)
                           : b.CreateAdd(b.CreateAdd(product, addend), b.getInt64(adds_one ? 1 : 0));
  const unsigned scale = in.Take("shr7") ? 7 : in.Take("shr15") ? 15 : 0;
  sum = is_signed ? b.CreateAShr(sum, scale) : b.CreateLShr(sum, scale);
  if (saturates) {
    sum = is_signed ? Saturated(b, sum, {Type::Kind::kSigned})
                    : b.CreateBinaryIntrinsic(id::umin, sum, b.getInt64(llvm::maxUIntN(32)));
  }
  in.Write(0, Unpack(b, sum, 32, 0));
}

constexpr Row kRows[] = {{"vadd", Scalar},      {"vsub", Scalar},   {"vabsdiff", Scalar},    {"vmin", Scalar},
                         {"vmax", Scalar},      {"vset", Scalar},   {"vadd2", Packed},       {"vsub2", Packed},
                         {"vabsdiff2", Packed}, {"vmin2", Packed},  {"vmax2", Packed},       {"vset2", Packed},
                         {"vadd4", Packed},     {"vsub4", Packed},  {"vabsdiff4", Packed},   {"vmin4", Packed},
                         {"vmax4", Packed},     {"vset4", Packed},  {"vshl", Scalar},        {"vshr", Scalar},
                         {"vavrg2", Packed},    {"vavrg4", Packed}, {"vmad", MultiplyAndAdd}};

}  // namespace

llvm::ArrayRef<Row> Videos() { return kRows; }

}  // namespace hyb::front::cuda::assembly
