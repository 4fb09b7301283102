// The tensor cores' instructions, as exchanges between lanes: mma, ldmatrix and movmatrix.
//
// A register holds a tile of eight lines, which are rows of A, C and D and columns of B. Lanes 4 * i to 4 * i + 3, a
// quad, have line i, and each has a quarter of it.
#include <fmt/core.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/front/cuda/assembly/addresses.h"
#include "compiler/front/cuda/assembly/reals.h"
#include "compiler/front/cuda/assembly/small_floats.h"
#include "compiler/front/cuda/assembly/special_registers.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/tiles/tiles.h"

namespace hyb::front::cuda::assembly {
namespace {

namespace id = llvm::Intrinsic;
using Values = llvm::SmallVector<Value*>;

constexpr Type kF16 = {Type::Kind::kFloat, 16};
constexpr Type kF64 = {Type::Kind::kFloat, 64};
constexpr Type kS32 = {Type::Kind::kSigned, 32};

// What a register holds in each of `lanes`. All lanes run these instructions together, so products that have an operand
// in common may share its shuffles. Those of one word stand together, which some devices make a single exchange.
Values FromLanes(Builder& b, Value* bits, llvm::ArrayRef<Value*> lanes) {
  llvm::SmallVector<Values> words(lanes.size());
  for (unsigned word = 0; 32 * word < bits->getType()->getIntegerBitWidth(); ++word) {
    Value* own = Unpack(b, bits, 32, word);
    for (auto [lane, parts] : llvm::zip(lanes, words)) {
      llvm::CallInst* shuffle = hub::Emit(b, hub::Intrinsic::kWarpShuffle, {b.getInt32(~0U), own, lane});
      shuffle->setDoesNotAccessMemory();
      hub::MarkAligned(*shuffle);
      parts.push_back(shuffle);
    }
  }
  return llvm::map_to_vector(words, [&](const Values& parts) { return Pack(b, parts); });
}

Values Run(Builder& b, Value* first, unsigned count) {
  Values lanes;
  for (unsigned i = 0; i < count; ++i) lanes.push_back(b.CreateOr(first, i));
  return lanes;
}

// The first of the eight lanes whose two lines cross this lane's in the elements that it has of a result.
Value* FirstCrossing(Builder& b, Value* lane) { return b.CreateShl(b.CreateAnd(lane, 3), 3); }

// The format of the elements of A or B.
struct Factor {
  Type type;
  bool is_tf32 = false;
  const SmallFloat* small = nullptr;

  unsigned register_bits() const { return std::max(type.bits, 32U); }
  unsigned per_register() const { return register_bits() / type.bits; }
};

Factor TakeFactor(Instruction& in) {
  if (in.Take("tf32")) return {.type = kF32, .is_tf32 = true};
  if (in.Take("b1")) return {{Type::Kind::kBits, 1}};
  const llvm::StringRef name = in.TakeLeftmostOf({"s4", "u4", "e4m3", "e5m2"});
  if (const SmallFloat* small = SmallFloatNamed(name)) return {.type = kF32.WithBits(8), .small = small};
  if (!name.empty()) return {{name == "s4" ? Type::Kind::kSigned : Type::Kind::kUnsigned, 4}};
  const Type type = in.TakeType();
  const bool known = type.count == 1 && (type.is_real() ? type.bits != 32 : type.bits == 8);
  in.Require(known);
  return {known ? type : kF16};
}

// The registers' elements as floats, doubles or 32-bit integers. Single bits stay in their words.
Values Spread(Builder& b, llvm::ArrayRef<Value*> registers, const Factor& factor) {
  const Type type = factor.type;
  if (type.bits == 1) return Values(registers);
  Values numbers;
  for (Value* word : registers) {
    for (unsigned i = 0; i < factor.per_register(); ++i) {
      Value* bits = Unpack(b, factor.is_tf32 ? b.CreateAnd(word, 0xffffe000) : word, type.bits, i);
      numbers.push_back(factor.small != nullptr ? DecodeSmall(b, bits, *factor.small)
                        : type.is_real()        ? Decode(b, bits, type)
                                                : b.CreateIntCast(bits, b.getInt32Ty(), type.is_signed()));
    }
  }
  return numbers;
}

Values ReadRegisters(Instruction& in, std::size_t index, unsigned count, unsigned bits = 32) {
  return llvm::map_to_vector(in.Elements(index, count),
                             [&](const Operand& each) { return in.body().Read(each, kU32.WithBits(bits)); });
}

void WriteRegisters(Instruction& in, llvm::ArrayRef<Value*> values) {
  for (const auto [target, value] : llvm::zip(in.Elements(0, values.size()), values)) {
    in.body().Write(target, value, /*is_signed=*/false);
  }
}

Values ReadSums(Instruction& in, unsigned count, Type type) {
  const Factor format{type};
  return Spread(in.builder(), ReadRegisters(in, 3, count / format.per_register(), format.register_bits()), format);
}

void WriteSums(Instruction& in, llvm::ArrayRef<Value*> sums, Type type) {
  if (type != kF16) return WriteRegisters(in, sums);
  Builder& b = in.builder();
  const auto half = [&](Value* sum) { return Round(b, {sum}, kF16, Rounding::kNearest); };
  Values pairs;
  for (std::size_t i = 0; i < sums.size(); i += 2) pairs.push_back(Pack(b, {half(sums[i]), half(sums[i + 1])}));
  WriteRegisters(in, pairs);
}

// These products are exact in a float, so fusing changes no result.
Value* AddFloats(Builder& b, llvm::ArrayRef<Value*> row, llvm::ArrayRef<Value*> column, Value* start) {
  const Builder::FastMathFlagGuard guard(b);
  llvm::FastMathFlags flags;
  flags.setAllowContract();
  b.setFastMathFlags(flags);
  Value* sum = nullptr;
  for (const auto [x, y] : llvm::zip(row, column)) {
    Value* product = b.CreateFMul(x, y);
    sum = sum == nullptr ? product : b.CreateFAdd(sum, product);
  }
  b.clearFastMathFlags();
  return b.CreateFAdd(sum, start);
}

Value* AddDoubles(Builder& b, llvm::ArrayRef<Value*> row, llvm::ArrayRef<Value*> column, Value* sum) {
  for (const auto [x, y] : llvm::zip(row, column)) sum = b.CreateIntrinsic(id::fma, {sum->getType()}, {x, y, sum});
  return sum;
}

// `logic` is for single bits.
Value* IntegerDot(Builder& b, llvm::ArrayRef<Value*> row, llvm::ArrayRef<Value*> column, llvm::StringRef logic) {
  Value* sum = b.getInt32(0);
  for (const auto [x, y] : llvm::zip(row, column)) {
    sum = b.CreateAdd(
        sum, logic.empty() ? b.CreateMul(x, y)
                           : b.CreateUnaryIntrinsic(id::ctpop, logic == "xor" ? b.CreateXor(x, y) : b.CreateAnd(x, y)));
  }
  return sum;
}

// The half of `word` that the lowest bit of `place` names.
Value* HalfAt(Builder& b, Value* word, Value* place) {
  return Unpack(b, b.CreateLShr(word, b.CreateShl(b.CreateAnd(place, 1), 4)), 16, 0);
}

// For m8n8k4 of halves, the four elements of a line of A or B. Its quad has a line in each lane, or else an element.
Values LineOfQuadPair(Builder& b, const Values& registers, Value* line, bool lane_has_line) {
  Value* quad = b.CreateOr(b.CreateAnd(EmitLane(b), 12), b.CreateShl(b.CreateAnd(line, 4), 2));
  const Values lanes = lane_has_line ? Values{b.CreateOr(quad, b.CreateAnd(line, 3))} : Run(b, quad, 4);
  const Values low = FromLanes(b, registers[0], lanes);
  const Values high = FromLanes(b, registers[1], lanes);
  if (lane_has_line) return Spread(b, {low[0], high[0]}, {kF16});
  Values numbers;
  for (const auto [first, second] : llvm::zip(low, high)) {
    Value* word = b.CreateSelect(b.CreateIsNull(b.CreateAnd(line, 2)), first, second);
    numbers.push_back(Decode(b, HalfAt(b, word, line), kF16));
  }
  return numbers;
}

// m8n8k4 of halves is four products, each by a quad of the warp's lower half and the same quad of the upper.
void MultiplyInQuadPairs(Instruction& in, Type result, Type addend, bool a_by_rows, bool b_by_columns) {
  Builder& b = in.builder();
  in.Require(result == addend);
  Value* lane = EmitLane(b);
  const Values left = ReadRegisters(in, 1, 2);
  const Values right = ReadRegisters(in, 2, 2);
  Values sums = ReadSums(in, 8, addend);
  for (unsigned i = 0; i < 8; ++i) {
    // With float sums, the second bits of the lane and of the element trade places.
    Value* row = result == kF16 ? b.CreateAnd(lane, 3) : b.CreateOr(b.CreateAnd(lane, 1), i & 2);
    Value* column = result == kF16 ? b.getInt32(i) : b.CreateOr(b.CreateAnd(lane, 2), i & 5);
    row = b.CreateOr(row, b.CreateAnd(b.CreateLShr(lane, 2), 4));
    const Values across = LineOfQuadPair(b, left, row, a_by_rows);
    sums[i] = AddFloats(b, across, LineOfQuadPair(b, right, column, b_by_columns), sums[i]);
  }
  WriteSums(in, sums, result);
}

bool CanSum(const Factor& factor, Type sum) {
  if (!factor.type.is_real()) return sum == kS32;
  if (factor.type == kF64) return sum == kF64;
  return sum == kF32 || (sum == kF16 && (factor.type == kF16 || factor.small != nullptr));
}

struct Product {
  Factor left, right;
  unsigned tiles_down = 0;
  llvm::StringRef logic;
  bool saturates = false;
};

// Each lane fetches its rows of A and its two columns of B whole, so every sum is taken in the same order.
Values AddProduct(Builder& b, const Product& it, llvm::ArrayRef<Value*> lefts, llvm::ArrayRef<Value*> rights,
                  Values sums) {
  Value* lane = EmitLane(b);
  Values rows[2];
  Values columns[2];
  for (const auto [i, tile] : llvm::enumerate(lefts)) {
    rows[i % it.tiles_down].append(Spread(b, FromLanes(b, tile, Run(b, b.CreateAnd(lane, 28), 4)), it.left));
  }
  for (Value* tile : rights) {
    const Values both = FromLanes(b, tile, Run(b, FirstCrossing(b, lane), 8));
    for (const unsigned i : {0, 1}) columns[i].append(Spread(b, llvm::ArrayRef(both).slice(4UL * i, 4), it.right));
  }
  for (auto [i, sum] : llvm::enumerate(sums)) {
    if (it.left.type.is_real()) {
      sum = (it.left.type == kF64 ? AddDoubles : AddFloats)(b, rows[i / 2], columns[i % 2], sum);
    } else {
      Value* dot = IntegerDot(b, rows[i / 2], columns[i % 2], it.logic);
      sum = it.saturates ? b.CreateBinaryIntrinsic(id::sadd_sat, sum, dot) : b.CreateAdd(sum, dot);
    }
  }
  return sums;
}

std::optional<hub::TileOperation> TileOperationOf(const Product& it) {
  const Type type = it.left.type;
  if (it.tiles_down != 2 || it.saturates || type != it.right.type) return std::nullopt;
  if (type.bits == 16) return type == kF16 ? hub::TileOperation::kProductF16 : hub::TileOperation::kProductBf16;
  if (type.bits != 8 || type.is_real()) return std::nullopt;
  return type.is_signed() ? hub::TileOperation::kProductS8 : hub::TileOperation::kProductU8;
}

// The same in a function of its own, which a back end with tensor cores may replace.
Values CallProduct(Builder& b, hub::TileOperation operation, const Product& it, const Values& lefts,
                   const Values& rights, const Values& sums) {
  const auto arguments = llvm::to_vector(llvm::concat<Value* const>(lefts, rights, sums));
  const std::string name = fmt::format("{}.{}", hub::PortableName(operation), rights.size());
  llvm::Module& module = *b.GetInsertBlock()->getModule();
  const auto types = llvm::map_to_vector(arguments, [](Value* each) { return each->getType(); });
  auto* const type = llvm::FunctionType::get(
      llvm::StructType::get(b.getContext(), llvm::ArrayRef(types).take_back(sums.size())), types, false);
  llvm::Function* function = module.getFunction(name);
  if (function == nullptr || function->getFunctionType() != type || function->isDeclaration()) {
    function = llvm::Function::Create(type, llvm::Function::InternalLinkage, name, module);
    function->setConvergent();
    function->setDoesNotThrow();
    Builder body(llvm::BasicBlock::Create(b.getContext(), "", function));
    const auto all = llvm::to_vector_of<Value*>(llvm::make_pointer_range(function->args()));
    const llvm::ArrayRef<Value*> given = all;
    const Values results = AddProduct(body, it, given.take_front(lefts.size()),
                                      given.slice(lefts.size(), rights.size()), Values(given.take_back(sums.size())));
    body.CreateAggregateRet(results.data(), results.size());
  }
  Value* const call = b.CreateCall(function, arguments);
  Values results;
  for (unsigned i = 0; i < sums.size(); ++i) results.push_back(b.CreateExtractValue(call, i));
  return results;
}

void Multiply(Instruction& in) {
  Builder& b = in.builder();
  const llvm::StringRef shape = in.TakeOneOf({"m8n8k4", "m8n8k16", "m8n8k32", "m8n8k128", "m16n8k4", "m16n8k8",
                                              "m16n8k16", "m16n8k32", "m16n8k64", "m16n8k128", "m16n8k256"});
  const llvm::StringRef a_order = in.TakeLeftmostOf({"row", "col"});
  const llvm::StringRef b_order = in.TakeLeftmostOf({"row", "col"});
  const Type result = in.TakeType();
  const Factor left = TakeFactor(in);
  const Factor right = TakeFactor(in);
  const Type addend = in.TakeType();
  unsigned depth = 0;
  if (!in.Take("sync") || !in.Take("aligned") || b_order.empty() || shape.split('k').second.getAsInteger(10, depth) ||
      left.type.bits != right.type.bits || (left.type.is_real() && left.type != right.type) || !CanSum(left, result) ||
      !CanSum(right, addend) || !CanSum(left, addend)) {
    return in.Refuse();
  }
  if (shape == "m8n8k4" && left.type == kF16) {
    return MultiplyInQuadPairs(in, result, addend, a_order == "row", b_order == "col");
  }
  const unsigned tiles_down = shape.starts_with("m16") ? 2 : 1;
  const unsigned tiles_deep = depth / (4 * left.per_register());
  if (a_order != "row" || b_order != "col" || tiles_deep == 0 || tiles_deep > tiles_down) return in.Refuse();

  const llvm::StringRef logic = left.type.bits == 1 ? in.TakeOneOf({"xor", "and"}) : "";
  in.Require(left.type.bits != 1 || (!logic.empty() && in.Take("popc")));
  const Product product = {left, right, tiles_down, logic, result == kS32 && in.Take("satfinite")};
  if (result == kF64) in.Take("rn");
  const Values lefts = ReadRegisters(in, 1, tiles_down * tiles_deep, left.register_bits());
  const Values rights = ReadRegisters(in, 2, tiles_deep, right.register_bits());
  const Values sums = ReadSums(in, 2 * tiles_down, addend);
  const std::optional<hub::TileOperation> operation = TileOperationOf(product);
  WriteSums(in,
            operation ? CallProduct(b, *operation, product, lefts, rights, sums)
                      : AddProduct(b, product, lefts, rights, sums),
            result);
}

void RequireTileOfHalves(Instruction& in) {
  in.Require(in.Take("sync") && in.Take("aligned") && in.Take("m8n8") && in.TakeType().width() == 16);
}

// Lane 8 * i + j has the address of row j of tile i. Only addresses are exchanged: each lane loads its own elements.
void LoadMatrices(Instruction& in) {
  Builder& b = in.builder();
  RequireTileOfHalves(in);
  const llvm::StringRef count = in.TakeOneOf({"x1", "x2", "x4"});
  const std::optional<unsigned> space = TakeSpace(in);
  if (count.empty() || space.value_or(hub::kSharedSpace) != hub::kSharedSpace) return in.Refuse();
  Value* own = Reinterpret(b, ReadAddress(in, 1, space.value_or(hub::kGenericSpace)), b.getPtrTy(hub::kSharedSpace));
  const bool transposes = in.Take("trans");
  const unsigned parts = transposes ? 2 : 1;
  Value* lane = EmitLane(b);
  Value* quad = b.CreateLShr(lane, 2);
  Value* quarter = b.CreateAnd(lane, 3);
  Values owners;
  for (int tile = 0; tile < count[1] - '0'; ++tile) {
    owners.append(Run(b, b.CreateOr(transposes ? b.CreateShl(quarter, 1) : quad, 8UL * tile), parts));
  }
  Value* offset = transposes ? b.CreateShl(quad, 1) : b.CreateShl(quarter, 2);
  const Values rows = FromLanes(b, Reinterpret(b, own, b.getInt32Ty()), owners);

  // The hardware reads for the whole warp at once, and kernels trust it to be in order with every lane's stores.
  hub::EmitAlignedSync(b);
  Values loaded;
  for (Value* row : rows) {
    Value* pointer = ToPointer(in.body(), b.CreateAdd(row, offset), hub::kSharedSpace);
    loaded.push_back(b.CreateAlignedLoad(b.getIntNTy(32 / parts), pointer, llvm::Align(4 / parts)));
  }
  hub::EmitAlignedSync(b);
  Values tiles;
  for (std::size_t i = 0; i < loaded.size(); i += parts)
    tiles.push_back(Pack(b, llvm::ArrayRef(loaded).slice(i, parts)));
  WriteRegisters(in, tiles);
}

void Transpose(Instruction& in) {
  Builder& b = in.builder();
  RequireTileOfHalves(in);
  in.Require(in.Take("trans"));
  Value* lane = EmitLane(b);
  Value* first = b.CreateOr(FirstCrossing(b, lane), b.CreateLShr(lane, 3));
  const Values words = FromLanes(b, in.Read(1, kU32), {first, b.CreateOr(first, 4)});
  Value* line = b.CreateLShr(lane, 2);
  in.Write(0, Pack(b, {HalfAt(b, words[0], line), HalfAt(b, words[1], line)}));
}

constexpr Row kRows[] = {{"mma", Multiply}, {"ldmatrix", LoadMatrices}, {"movmatrix", Transpose}};

}  // namespace

llvm::ArrayRef<Row> Matrices() { return kRows; }

}  // namespace hyb::front::cuda::assembly
