#include "compiler/back/spirv/memory/access.h"

#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <algorithm>
#include <bit>

#include "base/abi/vulkan.h"
#include "compiler/back/spirv/ir/editing.h"
#include "compiler/hub/diagnostics.h"

namespace hyb::back::spirv {
namespace {

namespace vulkan = abi::vulkan;
using Operation = llvm::AtomicRMWInst::BinOp;

constexpr std::uint64_t kWordBytes = 4;
constexpr std::uint64_t kVectorBytes = 16;

std::uint64_t BytesOf(const llvm::Type* type) { return DivideRoundingUp(type->getPrimitiveSizeInBits(), 8); }

bool IsNativeFloatAdd(const Lowering& lowering, const Access& access, bool global) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(access.instruction);
  if (update == nullptr || update->getOperation() != Operation::FAdd) return false;
  if (access.type->isFloatTy()) {
    return lowering.Has(global ? vulkan::kBufferFloat32AtomicAdd : vulkan::kSharedFloat32AtomicAdd);
  }
  return access.type->isDoubleTy() &&
         lowering.Has(global ? vulkan::kBufferFloat64AtomicAdd : vulkan::kSharedFloat64AtomicAdd);
}

std::optional<spv::Op> IntegerAtomicOf(Operation operation) {
  switch (operation) {
    case Operation::Xchg: return spv::OpAtomicExchange;
    case Operation::Add: return spv::OpAtomicIAdd;
    case Operation::Sub: return spv::OpAtomicISub;
    case Operation::And: return spv::OpAtomicAnd;
    case Operation::Or: return spv::OpAtomicOr;
    case Operation::Xor: return spv::OpAtomicXor;
    case Operation::Max: return spv::OpAtomicSMax;
    case Operation::Min: return spv::OpAtomicSMin;
    case Operation::UMax: return spv::OpAtomicUMax;
    case Operation::UMin: return spv::OpAtomicUMin;
    default: return std::nullopt;
  }
}

// The next bytes of an access: a whole cell, or a field within one.
struct Piece {
  Cell cell;
  std::uint64_t bytes = 0;
  llvm::Value* shift = nullptr;  // The field's first bit. Null for a whole cell.
};

class Emitter {
 public:
  Emitter(Builder& builder, const Lowering& lowering, const Access& access, std::uint32_t array,
          const Position& position)
      : builder_(builder), lowering_(lowering), access_(access), array_(array), position_(position) {}

  llvm::Value* Emit() {
    llvm::Instruction* instruction = access_.instruction;
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(instruction)) return Modify(*update);
    if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(instruction)) return CompareExchange(*exchange);
    if (llvm::isa<llvm::LoadInst>(instruction)) return Load();
    Store(instruction->getOperand(0));
    return nullptr;
  }

 private:
  bool global() const { return array_ == Cell::kGlobal; }
  bool is_private() const { return !global() && lowering_.arrays[array_].storage == spv::StorageClassFunction; }

  Sharing sharing() const {
    const llvm::Instruction& instruction = *access_.instruction;
    if (!is_private() && (instruction.isVolatile() || instruction.isAtomic())) return Sharing::kCoherent;
    const bool invariant = global() && instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load);
    return invariant ? Sharing::kInvariant : Sharing::kPlain;
  }

  // The widest cell of global memory that `room` aligned bytes fill, or a word if the device has none so narrow.
  llvm::Type* GlobalCellType(std::uint64_t room) const {
    if (access_.updates()) {
      if (IsNativeFloatAdd(lowering_, access_, true)) return access_.type;
      return builder_.getIntNTy(8 * std::max(room, kWordBytes));
    }
    if (room < kWordBytes) {
      const bool exists = lowering_.Has(room == 1 ? vulkan::kStorage8 : vulkan::kStorage16);
      return builder_.getIntNTy(exists ? 8 * room : 32);
    }
    llvm::Type* scalar = access_.type->getScalarType();
    const bool fits = scalar->isFloatTy() || ((scalar->isDoubleTy() || scalar->isIntegerTy(64)) && room >= 8);
    return fits ? scalar : builder_.getInt32Ty();
  }

  llvm::Value* Offset(llvm::Value* variable, std::int64_t constant) const {
    return builder_.CreateAdd(variable, llvm::ConstantInt::getSigned(variable->getType(), constant));
  }

  llvm::Value* IndexOf(std::int64_t constant, std::int64_t element_bytes) const {
    const std::int64_t odd = constant & (element_bytes - 1);
    llvm::Value* more = builder_.CreateAShr(Offset(position_.bytes, odd), llvm::Log2_64(element_bytes));
    llvm::Value* index = builder_.CreateAdd(position_.elements, more);
    // The driver joins the elements into one wide access only if it can see their alignment.
    const std::int64_t run = std::min({access_.alignment.value(), std::bit_floor(BytesOf(access_.type)), kVectorBytes});
    if (run > element_bytes && position_.constant % run == 0) {
      index = builder_.CreateAnd(index, builder_.getInt32(-run / element_bytes));
    }
    return Offset(index, (constant - odd) / element_bytes);
  }

  Piece PieceAt(std::uint64_t offset) const {
    const std::uint64_t room = std::min({llvm::commonAlignment(access_.alignment, offset).value(),
                                         std::bit_floor(BytesOf(access_.type) - offset), kVectorBytes});
    const std::int64_t constant = position_.constant + offset;
    llvm::Type* type = global() ? GlobalCellType(room) : lowering_.arrays[array_].element;
    const std::uint64_t cell_bytes = BytesOf(type);
    Piece piece{{array_, nullptr, type, 0, sharing()}, global() ? room : std::min(room, cell_bytes)};
    piece.cell.at = global() ? Offset(position_.bytes, constant) : IndexOf(constant, cell_bytes);
    piece.cell.alignment = std::max(piece.bytes, cell_bytes);
    if (piece.bytes > cell_bytes) {
      piece.cell.type =
          llvm::StructType::get(builder_.getContext(), llvm::SmallVector<llvm::Type*>(piece.bytes / cell_bytes, type));
    } else if (piece.bytes < cell_bytes) {
      llvm::Value* within = builder_.CreateAnd(Offset(position_.bytes, constant), cell_bytes - 1);
      piece.shift = builder_.CreateShl(builder_.CreateZExtOrTrunc(within, builder_.getIntNTy(8 * cell_bytes)), 3);
      if (global()) piece.cell.at = builder_.CreateAnd(piece.cell.at, -cell_bytes);
    }
    return piece;
  }

  llvm::Value* FieldOf(const Piece& piece, llvm::Value* cell) const {
    llvm::Value* bits = BitsOf(builder_, cell);
    if (piece.shift != nullptr) bits = builder_.CreateLShr(bits, piece.shift);
    return builder_.CreateTrunc(bits, builder_.getIntNTy(8 * piece.bytes));
  }

  llvm::Value* WithField(const Piece& piece, llvm::Value* cell, llvm::Value* field) const {
    if (piece.shift == nullptr) return builder_.CreateBitCast(field, cell->getType());
    llvm::Value* bits = BitsOf(builder_, cell);
    llvm::Value* ones = llvm::ConstantInt::get(bits->getType(), llvm::maxUIntN(8 * piece.bytes));
    llvm::Value* rest = builder_.CreateAnd(bits, builder_.CreateNot(builder_.CreateShl(ones, piece.shift)));
    llvm::Value* placed =
        builder_.CreateShl(builder_.CreateZExt(BitsOf(builder_, field), bits->getType()), piece.shift);
    return builder_.CreateBitCast(builder_.CreateOr(rest, placed), cell->getType());
  }

  // Atomically replaces the piece by what `change` makes of its bits. Returns the old bits.
  llvm::Value* Update(Piece piece, llvm::function_ref<llvm::Value*(llvm::Value*)> change) const {
    piece.cell.sharing = Sharing::kCoherent;
    return FieldOf(piece, EmitLoop(builder_, EmitLoad(builder_, piece.cell), [&](llvm::Value* expected) {
                     llvm::Value* wanted = WithField(piece, expected, change(FieldOf(piece, expected)));
                     llvm::Value* seen =
                         EmitAtomic(builder_, spv::OpAtomicCompareExchange, piece.cell, {wanted, expected});
                     return Round{seen, builder_.CreateICmpNE(seen, expected)};
                   }));
  }

  llvm::Value* Load() const {
    llvm::SmallVector<llvm::Value*> parts;
    for (std::uint64_t offset = 0; offset < BytesOf(access_.type);) {
      const Piece piece = PieceAt(offset);
      llvm::Value* cell = EmitLoad(builder_, piece.cell);
      if (!piece.cell.type->isStructTy()) parts.push_back(FieldOf(piece, cell));
      for (unsigned lane = 0; lane < piece.cell.type->getNumContainedTypes(); ++lane) {
        parts.push_back(builder_.CreateExtractValue(cell, lane));
      }
      offset += piece.bytes;
    }
    auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(access_.type);
    if (vector == nullptr) return ExtractBits(builder_, parts, 0, access_.type);
    llvm::Value* result = llvm::PoisonValue::get(vector);
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
      llvm::Value* value = ExtractBits(builder_, parts, lane * vector->getScalarSizeInBits(), vector->getElementType());
      result = builder_.CreateInsertElement(result, value, lane);
    }
    return result;
  }

  void Store(llvm::Value* value) const {
    llvm::SmallVector<llvm::Value*> parts = {value};
    if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(access_.type)) {
      parts.resize(vector->getNumElements());
      for (const auto [lane, part] : llvm::enumerate(parts)) part = builder_.CreateExtractElement(value, lane);
    }
    for (std::uint64_t offset = 0; offset < BytesOf(access_.type);) {
      const Piece piece = PieceAt(offset);
      if (piece.shift != nullptr) {
        StoreField(piece, ExtractBits(builder_, parts, 8 * offset, builder_.getIntNTy(8 * piece.bytes)));
      } else {
        StoreCell(piece.cell, parts, 8 * offset);
      }
      offset += piece.bytes;
    }
  }

  void StoreCell(const Cell& cell, llvm::ArrayRef<llvm::Value*> parts, std::uint64_t first_bit) const {
    llvm::SmallVector<llvm::Value*> lanes;
    for (llvm::Type* type : cell.type->isStructTy() ? cell.type->subtypes() : llvm::ArrayRef(cell.type)) {
      llvm::Value* lane = ExtractBits(builder_, parts, first_bit + lanes.size() * type->getScalarSizeInBits(), type);
      lanes.push_back(BytesOf(type) < kWordBytes ? builder_.CreateZExt(lane, builder_.getInt32Ty()) : lane);
    }
    EmitStore(builder_, cell, lanes);
  }

  void StoreField(const Piece& piece, llvm::Value* field) const {
    if (is_private()) return EmitStore(builder_, piece.cell, WithField(piece, EmitLoad(builder_, piece.cell), field));
    Update(piece, [&](llvm::Value* /*old*/) { return field; });  // Other threads may own the rest of the cell.
  }

  // Any atomic operation, as a function from the old value to the new.
  llvm::Value* Emulate(llvm::function_ref<llvm::Value*(llvm::Value*)> change) const {
    if (is_private()) {
      llvm::Value* old = Load();
      Store(change(old));
      return old;
    }
    const auto typed = [&](llvm::Value* bits) { return builder_.CreateBitCast(bits, access_.type); };
    return typed(Update(PieceAt(0), [&](llvm::Value* bits) { return change(typed(bits)); }));
  }

  // The cell that SPIR-V's atomic operations can work on directly, if there is one.
  std::optional<Cell> WholeCell() const {
    if (is_private()) return std::nullopt;
    const Piece piece = PieceAt(0);
    return piece.shift == nullptr ? std::optional(piece.cell) : std::nullopt;
  }

  llvm::Value* Modify(llvm::AtomicRMWInst& update) const {
    Operation operation = update.getOperation();
    llvm::Value* operand = update.getValOperand();
    if ((operation == Operation::UIncWrap || operation == Operation::UDecWrap) &&
        llvm::PatternMatch::match(operand, llvm::PatternMatch::m_AllOnes())) {
      operation = operation == Operation::UIncWrap ? Operation::Add : Operation::Sub;
      operand = llvm::ConstantInt::get(operand->getType(), 1);
    }
    if (const std::optional<Cell> cell = WholeCell()) {
      const std::optional<spv::Op> op = cell->type->isIntegerTy() ? IntegerAtomicOf(operation) : spv::OpAtomicFAddEXT;
      if (op) {
        llvm::Value* old = EmitAtomic(builder_, *op, *cell, builder_.CreateBitCast(operand, cell->type));
        return builder_.CreateBitCast(old, access_.type);
      }
    }
    return Emulate([&](llvm::Value* old) { return llvm::buildAtomicRMWValue(operation, builder_, old, operand); });
  }

  llvm::Value* CompareExchange(llvm::AtomicCmpXchgInst& exchange) const {
    llvm::Value* expected = exchange.getCompareOperand();
    llvm::Value* wanted = exchange.getNewValOperand();
    const std::optional<Cell> cell = WholeCell();
    llvm::Value* old = cell ? EmitAtomic(builder_, spv::OpAtomicCompareExchange, *cell, {wanted, expected})
                            : Emulate([&](llvm::Value* seen) {
                                return builder_.CreateSelect(builder_.CreateICmpEQ(seen, expected), wanted, seen);
                              });
    return EmitPair(builder_, old, builder_.CreateICmpEQ(old, expected));
  }

  Builder& builder_;
  const Lowering& lowering_;
  const Access& access_;
  std::uint32_t array_;
  Position position_;
};

// The size of the scalars that all of `accesses` are made of, if they agree and are aligned to it. Else 0.
std::uint64_t CommonScalarBytes(llvm::ArrayRef<Access> accesses) {
  const std::uint64_t bytes = BytesOf(accesses.front().type->getScalarType());
  const bool common = llvm::all_of(accesses, [&](const Access& access) {
    return BytesOf(access.type->getScalarType()) == bytes && access.alignment.value() >= bytes;
  });
  return common ? bytes : 0;
}

}  // namespace

std::optional<Access> Access::Of(llvm::Instruction& instruction) {
  if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
    return Access{&instruction, llvm::getLoadStorePointerOperand(&instruction), llvm::getLoadStoreType(&instruction),
                  llvm::getLoadStoreAlignment(&instruction)};
  }
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    return Access{update, update->getPointerOperand(), update->getType(), update->getAlign()};
  }
  if (auto* exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    return Access{exchange, exchange->getPointerOperand(), exchange->getNewValOperand()->getType(),
                  exchange->getAlign()};
  }
  return std::nullopt;
}

llvm::Type* ChooseElement(const Lowering& lowering, spv::StorageClass storage, llvm::ArrayRef<Access> accesses) {
  llvm::LLVMContext& context = lowering.kernel.getContext();
  if (accesses.empty()) return llvm::Type::getInt32Ty(context);
  const auto updates = llvm::to_vector(llvm::make_filter_range(
      accesses, [&](const Access& access) { return storage == spv::StorageClassWorkgroup && access.updates(); }));
  const std::uint64_t bytes = CommonScalarBytes(accesses);
  if (bytes == 4 || bytes == 8) {
    // SPIR-V has no integer atomics on floats, nor the reverse.
    const llvm::ArrayRef<Access> deciding = updates.empty() ? accesses : updates;
    const bool floats = llvm::all_of(deciding, [&](const Access& access) {
      return updates.empty() ? access.type->isFPOrFPVectorTy() : IsNativeFloatAdd(lowering, access, false);
    });
    return floats ? deciding.front().type->getScalarType() : llvm::Type::getIntNTy(context, 8 * bytes);
  }
  if (updates.empty() &&
      ((bytes == 1 && lowering.Has(vulkan::kInt8)) || (bytes == 2 && lowering.Has(vulkan::kInt16)))) {
    return llvm::Type::getIntNTy(context, 8 * bytes);
  }
  const bool wide = llvm::any_of(updates, [](const Access& access) { return BytesOf(access.type) == 8; });
  return llvm::Type::getIntNTy(context, wide ? 64 : 32);
}

absl::Status CheckAccess(const Lowering& lowering, const Access& access, std::uint32_t array) {
  const bool global = array == Cell::kGlobal;
  if (!access.updates() || (!global && lowering.arrays[array].storage == spv::StorageClassFunction)) {
    return absl::OkStatus();
  }
  const std::uint64_t bytes = BytesOf(access.type);
  if (bytes > 8 || access.alignment.value() < bytes) return RefuseUnknown(*access.instruction, lowering);
  const bool on_floats =
      global ? IsNativeFloatAdd(lowering, access, true) : lowering.arrays[array].element->isDoubleTy();
  if (bytes < 8 || on_floats || lowering.Has(global ? vulkan::kBufferInt64Atomics : vulkan::kSharedInt64Atomics)) {
    return absl::OkStatus();
  }
  return hub::Refuse(*access.instruction,
                     fmt::format("this needs 64-bit atomics in {} memory, which device {} does not have",
                                 global ? "global" : "shared", lowering.device.id()));
}

llvm::Value* EmitAccess(Builder& builder, const Lowering& lowering, const Access& access, std::uint32_t array,
                        const Position& position) {
  return Emitter(builder, lowering, access, array, position).Emit();
}

llvm::Value* EmitTileLoad(Builder& builder, const Lowering& lowering, const llvm::Instruction& load,
                          std::uint32_t array, const Position& position) {
  const unsigned shift = llvm::Log2_32(lowering.arrays[array].element_bytes());
  const std::int64_t odd = position.constant & ((1 << shift) - 1);
  llvm::Value* index = builder.CreateAShr(builder.CreateAdd(position.bytes, builder.getInt32(odd)), shift);
  index = builder.CreateAdd(builder.CreateAdd(position.elements, index), builder.getInt32(position.constant >> shift));
  llvm::Value* stride = builder.CreateLShr(builder.CreateShl(load.getOperand(1), 1), shift);
  return EmitTile(builder, *hub::KeptTileOperation(load), load.getType(), {index, stride}, array);
}

}  // namespace hyb::back::spirv
