// A matrix is cut into tiles of 8 by 8, and a lane has two neighbours of each. Lanes 4 * i to 4 * i + 3 have a tile's
// line i, which is a column of B and a row of the others, and the tiles are counted along the lines. That is NVIDIA's
// layout. Elements that only pad a tile are loaded as zeros, and are neither summed nor stored.
#include "compiler/front/spirv/reader/cooperative_matrix.h"

#include <array>

#include "compiler/front/spirv/reader/bounds.h"
#include "compiler/front/spirv/reader/memory.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::spirv {
namespace {

using Cooperative = ValueType::Cooperative;

constexpr std::uint64_t kTileSide = 8;
constexpr std::uint64_t kLongestSide = 128;

std::uint64_t Tiles(std::uint64_t side) { return DivideRoundingUp(side, kTileSide); }

// The first of a lane's two elements in a tile.
std::size_t FirstOf(const Cooperative& shape, std::uint64_t tile_row, std::uint64_t tile_column) {
  if (shape.use == spv::CooperativeMatrixUseMatrixBKHR) return 2 * (tile_column * Tiles(shape.rows) + tile_row);
  return 2 * (tile_row * Tiles(shape.columns) + tile_column);
}

const Cooperative& ShapeOf(const Reader& reader, const ValueType& type) {
  Require(type.opcode == spv::OpTypeCooperativeMatrixKHR, "an operand is not a cooperative matrix");
  ForEachPart(type, [](llvm::Type*, std::uint64_t) {});  // Refuses elements of an unknown type.
  if (type.cooperative.scope != spv::ScopeSubgroup) Refuse("a cooperative matrix must have the scope of a subgroup");
  if (Volume(reader.block()) % kWarpSize != 0) {
    Refuse("cooperative matrices need whole subgroups of {} lanes, but the block has {} threads", kWarpSize,
           Volume(reader.block()));
  }
  return type.cooperative;
}

// Calls `access` with the number and address of each of the lane's elements. `operands` start with the layout.
Parts ForEachElement(Reader& reader, const ValueType& type, Id start, std::span<const std::uint32_t> operands,
                     llvm::function_ref<Parts(std::size_t, const Value&, const Access&)> access) {
  Builder& b = reader.builder();
  const Cooperative& shape = ShapeOf(reader, type);
  Require(operands.size() >= 2, "a cooperative matrix in memory has no stride");
  const std::uint64_t layout = reader.Literal(operands[0]);
  if (layout > spv::CooperativeMatrixLayoutColumnMajorKHR) {
    Refuse("layout {} of a cooperative matrix is supported only where a Vulkan driver has it", layout);
  }
  llvm::Value* const stride = b.CreateZExtOrTrunc(reader.Integer(operands[1]), b.getInt32Ty());
  operands = operands.subspan(2);
  const Access how = {.coherent = TakeAccess(operands).coherent};

  const bool by_rows = layout == spv::CooperativeMatrixLayoutRowMajorKHR;
  const bool is_b = shape.use == spv::CooperativeMatrixUseMatrixBKHR;
  const Value& first = reader.Pointer(start);
  Parts parts;
  for (std::size_t i = 0; i < type.parts; ++i) {
    const std::uint64_t along = Tiles(is_b ? shape.rows : shape.columns);
    llvm::Value* const line = b.CreateOr(b.CreateLShr(reader.lane(), 2), i / 2 / along * kTileSide);
    llvm::Value* const place =
        b.CreateOr(b.CreateShl(b.CreateAnd(reader.lane(), 3), 1), i / 2 % along * kTileSide + i % 2);
    llvm::Value* const row = is_b ? place : line;
    llvm::Value* const column = is_b ? line : place;
    llvm::Value* exists = b.getTrue();
    if (shape.rows % kTileSide != 0 || shape.columns % kTileSide != 0) {
      exists =
          b.CreateAnd(b.CreateICmpULT(row, b.getInt32(shape.rows)), b.CreateICmpULT(column, b.getInt32(shape.columns)));
    }
    Value element = first;
    element.pointee = type.element;
    Advance(b, element, first.pointee->size, b.CreateMul(by_rows ? row : column, stride), false);
    Advance(b, element, type.element->size, by_rows ? column : row, false);
    llvm::append_range(parts, Guard(reader, exists, [&] { return access(i, element, how); }));
  }
  return parts;
}

// The eight elements of a tile's line, which the four lanes from `first_lane` have at `pair`. Products that have an
// operand in common may share its shuffles. Those of one word stand together, which some devices make one exchange.
Parts FetchLine(Builder& b, const Parts& pair, llvm::Value* first_lane) {
  llvm::Type* const type = pair.front()->getType();
  std::array<Parts, 4> fetched;
  for (llvm::Value* word : Repack(b, type->isIntegerTy(8) ? Join(pair, pair) : pair, b.getInt32Ty())) {
    for (const auto& [lane, words] : llvm::enumerate(fetched)) {
      llvm::CallInst* const shuffle =
          hub::Emit(b, hub::Intrinsic::kWarpShuffle, {b.getInt32(~0U), word, b.CreateOr(first_lane, lane)});
      shuffle->setDoesNotAccessMemory();
      words.push_back(shuffle);
    }
  }
  Parts line;
  for (const Parts& words : fetched) llvm::append_range(line, Slice(Repack(b, words, type), 0, 2));
  return line;
}

Parts MultiplyAndAdd(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const Value& left = reader.Get(it[0]);
  const Value& right = reader.Get(it[1]);
  const Value& addend = reader.Get(it[2]);
  const Cooperative& a = ShapeOf(reader, *left.type);
  const Cooperative& bs = ShapeOf(reader, *right.type);
  const Cooperative& c = ShapeOf(reader, *addend.type);
  Require(a.columns == bs.rows && a.rows == c.rows && bs.columns == c.columns, "the matrices' sides do not match");

  // Halves are summed as floats, and rounded once. A saturating sum is first taken exactly.
  llvm::Type* const result = reader.ResultPart(it);
  const bool real = result->isFloatingPointTy();
  const auto has = [&](spv::CooperativeMatrixOperandsMask flag) { return (it[3] & flag) != 0; };
  const bool saturates = has(spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask);
  Require(!saturates || (!real && result->getIntegerBitWidth() <= 32), "only sums of up to 32 bits saturate");
  llvm::Type* const wide = saturates ? b.getInt64Ty() : result->isHalfTy() ? b.getFloatTy() : result;
  const auto widen = [&](const Parts& parts, spv::CooperativeMatrixOperandsMask is_signed) {
    Require(parts.front()->getType()->isFloatingPointTy() == real, "a product mixes floats and integers");
    return Map(
        [&](llvm::Value* x) { return real ? b.CreateFPCast(x, wide) : b.CreateIntCast(x, wide, has(is_signed)); },
        parts);
  };

  Parts sums = widen(addend.parts, spv::CooperativeMatrixOperandsMatrixCSignedComponentsKHRMask);
  llvm::Value* const own_row = b.CreateAnd(reader.lane(), 28);
  llvm::Value* const own_columns = b.CreateShl(b.CreateAnd(reader.lane(), 3), 3);
  for (std::uint64_t deep = 0; deep < Tiles(a.columns); ++deep) {
    const std::size_t count = std::min(kTileSide, a.columns - deep * kTileSide);
    std::vector<Parts> rows;
    rows.reserve(Tiles(c.rows));
    for (std::uint64_t down = 0; down < Tiles(c.rows); ++down) {
      rows.push_back(widen(FetchLine(b, Slice(left.parts, FirstOf(a, down, deep), 2), own_row),
                           spv::CooperativeMatrixOperandsMatrixASignedComponentsKHRMask));
    }
    for (std::uint64_t i = 0; i < 2 * Tiles(c.columns); ++i) {
      const Parts column =
          widen(FetchLine(b, Slice(right.parts, FirstOf(bs, deep, i / 2), 2), b.CreateOr(own_columns, i % 2 * 4)),
                spv::CooperativeMatrixOperandsMatrixBSignedComponentsKHRMask);
      for (const auto& [down, row] : llvm::enumerate(rows)) {
        llvm::Value*& sum = sums[FirstOf(c, down, i / 2) + i % 2];
        for (std::size_t k = 0; k < count; ++k) {
          sum = real ? b.CreateFAdd(b.CreateFMul(row[k], column[k]), sum)
                     : b.CreateAdd(b.CreateMul(row[k], column[k]), sum);
        }
      }
    }
  }
  return Map(
      [&](llvm::Value* sum) {
        if (!saturates) return real ? b.CreateFPCast(sum, result) : sum;
        const unsigned bits = result->getIntegerBitWidth();
        const bool is_signed = has(spv::CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask);
        sum = b.CreateBinaryIntrinsic(llvm::Intrinsic::smax, sum, b.getInt64(is_signed ? llvm::minIntN(bits) : 0));
        sum = b.CreateBinaryIntrinsic(llvm::Intrinsic::smin, sum,
                                      b.getInt64(llvm::maxUIntN(is_signed ? bits - 1 : bits)));
        return b.CreateTrunc(sum, result);
      },
      sums);
}

}  // namespace

void DeclareCooperativeMatrix(Reader& reader, const Instruction& it) {
  const Cooperative shape = {reader.Literal(it[1]), reader.Literal(it[2]), reader.Literal(it[3]),
                             reader.Literal(it[4])};
  if (std::min(shape.rows, shape.columns) == 0 || std::max(shape.rows, shape.columns) > kLongestSide) {
    Refuse("a cooperative matrix is {} by {}, and its sides must be from 1 to {}", shape.rows, shape.columns,
           kLongestSide);
  }
  reader.types().Declare(it, 2 * Tiles(shape.rows) * Tiles(shape.columns), shape);
}

Result ReadCooperativeMatrix(Reader& reader, const Instruction& it) {
  switch (it.opcode) {
    case spv::OpConstantComposite:
    case spv::OpSpecConstantComposite:
    case spv::OpCompositeConstruct: {
      const ValueType& type = reader.types().Get(it.type);
      if (type.opcode != spv::OpTypeCooperativeMatrixKHR) return std::nullopt;
      return Parts(type.parts, Slice(reader.PartsOf(it[0]), 0, 1).front());
    }
    case spv::OpMatrixTimesScalar:
      if (!reader.ResultPart(it)->isIntegerTy()) return std::nullopt;
      return Combine(reader.builder(), llvm::Instruction::Mul, reader.Integers(it[0]), reader.Integers(it[1]));
    case spv::OpCooperativeMatrixLengthKHR: return Parts{reader.builder().getInt32(reader.types().Get(it[0]).parts)};
    case spv::OpCooperativeMatrixLoadKHR:
      return ForEachElement(reader, reader.types().Get(it.type), it[0], it.From(1),
                            [&](std::size_t, const Value& at, const Access& how) { return Load(reader, at, how); });
    case spv::OpCooperativeMatrixStoreKHR: {
      const Value& matrix = reader.Get(it[1]);
      return ForEachElement(reader, *matrix.type, it[0], it.From(2),
                            [&](std::size_t i, const Value& at, const Access& how) {
                              Store(reader, at, {matrix.parts[i]}, how);
                              return Parts{};
                            });
    }
    case spv::OpCooperativeMatrixMulAddKHR: return MultiplyAndAdd(reader, it);
    default: return std::nullopt;
  }
}

}  // namespace hyb::front::spirv
