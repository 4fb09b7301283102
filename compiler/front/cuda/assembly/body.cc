#include "compiler/front/cuda/assembly/body.h"

#include <bit>

#include "compiler/front/cuda/assembly/special_registers.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::cuda::assembly {

std::optional<Type> Type::Named(llvm::StringRef name) {
  if (name == "pred") return kPredicate;
  constexpr std::pair<llvm::StringLiteral, Kind> kPrefixes[] = {
      {"bf", Kind::kBfloat}, {"b", Kind::kBits}, {"u", Kind::kUnsigned}, {"s", Kind::kSigned}, {"f", Kind::kFloat}};
  for (const auto& [prefix, kind] : kPrefixes) {
    if (!name.consume_front(prefix)) continue;
    Type type{kind, 0, name.consume_back("x2") ? 2U : 1U};
    if (name.getAsInteger(10, type.bits) || !llvm::is_contained({8U, 16U, 32U, 64U}, type.bits)) break;
    const bool is_half = type.is_real() && type.bits == 16;
    if (is_half || (type.count == 1 && kind != Kind::kBfloat && (kind != Kind::kFloat || type.bits > 8))) return type;
    break;
  }
  return std::nullopt;
}

Value* Reinterpret(Builder& builder, Value* value, llvm::Type* type) {
  if (value->getType()->isPointerTy() && type->isPointerTy()) return builder.CreateAddrSpaceCast(value, type);
  const auto word_of = [&](llvm::Type* it) {
    return builder.getIntNTy(it->isPointerTy() ? 64 : it->getPrimitiveSizeInBits().getFixedValue());
  };
  Value* bits = builder.CreateBitOrPointerCast(value, word_of(value->getType()));
  return builder.CreateBitOrPointerCast(builder.CreateZExtOrTrunc(bits, word_of(type)), type);
}

void EmitRefusal(Builder& builder, llvm::StringRef what) {
  Value* text = builder.CreateGlobalString(("asm needs " + what).str(), "", hub::kGlobalSpace);
  hub::Emit(builder, hub::Intrinsic::kUnsupported, builder.CreateAddrSpaceCast(text, builder.getPtrTy()));
}

Body::Body(llvm::Function& function, bool clobbers_memory)
    : function_(function), builder_(NewBlock()), clobbers_memory_(clobbers_memory), scopes_(1) {}

void Body::Fail(std::string what) {
  if (failure_.empty()) failure_ = std::move(what);
}

llvm::AllocaInst* Body::DeclareRegister(llvm::StringRef name, llvm::Type* type) {
  Builder entry(&function_.getEntryBlock(), function_.getEntryBlock().begin());
  llvm::AllocaInst* cell = entry.CreateAlloca(type);
  entry.CreateStore(llvm::Constant::getNullValue(type), cell);
  scopes_.back()[name] = cell;
  return cell;
}

llvm::BasicBlock* Body::DeclareLabel(llvm::StringRef name) {
  llvm::BasicBlock* block = NewBlock();
  if (!scopes_.back().try_emplace(name, block).second) Fail(fmt::format("two PTX labels named '{}'", name.str()));
  return block;
}

Value* Body::Find(llvm::StringRef name) const {
  for (const llvm::StringMap<Value*>& scope : llvm::reverse(scopes_)) {
    if (Value* found = scope.lookup(name)) return found;
  }
  return nullptr;
}

llvm::AllocaInst* Body::FindRegister(llvm::StringRef name) const {
  return llvm::dyn_cast_or_null<llvm::AllocaInst>(Find(name));
}

llvm::BasicBlock* Body::FindLabel(llvm::StringRef name) const {
  return llvm::dyn_cast_or_null<llvm::BasicBlock>(Find(name));
}

std::vector<Operand> Body::ElementsOf(const Operand& operand) const {
  if (operand.kind == Operand::Kind::kVector) return operand.parts;
  std::vector<Operand> elements;
  for (const char* suffix : {".x", ".y", ".z", ".w"}) {
    if (FindRegister(operand.name + suffix) != nullptr) elements.push_back({.name = operand.name + suffix});
  }
  return elements;
}

Value* Body::ReadNumber(const Operand& operand, Type type) {
  if (operand.kind == Operand::Kind::kInteger) {
    if (type.is_real() && operand.bits != 0) return nullptr;
    return builder_.getInt(llvm::APInt(64, type == kPredicate ? operand.bits != 0 : operand.bits).trunc(type.width()));
  }
  const bool single = operand.kind == Operand::Kind::kFloat;
  if (type.bits == (single ? 32 : 64)) return builder_.getIntN(type.bits, operand.bits);
  if (type.kind != Type::Kind::kFloat || type.bits == 16) return nullptr;
  if (!single)
    return builder_.getInt32(std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(operand.bits))));
  return builder_.getInt64(std::bit_cast<std::uint64_t, double>(std::bit_cast<float, std::uint32_t>(operand.bits)));
}

Value* Body::Read(const Operand& operand, Type type, bool keeps_pointer) {
  llvm::Type* word = builder_.getIntNTy(type.width());
  Value* value = nullptr;
  if (operand.kind == Operand::Kind::kName) {
    llvm::AllocaInst* cell = FindRegister(operand.name);
    value = cell != nullptr ? builder_.CreateLoad(cell->getAllocatedType(), cell)
                            : ReadSpecialRegister(builder_, operand.name);
    if (value == nullptr) Fail(fmt::format("the PTX register or symbol '{}'", operand.name));
  } else if (llvm::is_contained({Operand::Kind::kInteger, Operand::Kind::kFloat, Operand::Kind::kDouble},
                                operand.kind)) {
    value = ReadNumber(operand, type);
  }
  if (value == nullptr || operand.minus || (operand.negated && type != kPredicate)) {
    Fail("a PTX operand of another kind than its instruction takes");
    return llvm::Constant::getNullValue(word);
  }
  if (keeps_pointer && value->getType()->isPointerTy()) return value;
  value = Reinterpret(builder_, value, word);
  return operand.negated ? builder_.CreateNot(value) : value;
}

void Body::Write(const Operand& operand, Value* value, bool is_signed) {
  if (operand.name == "_") return;
  llvm::AllocaInst* cell = FindRegister(operand.name);
  if (cell == nullptr || operand.negated || operand.minus) {
    return Fail(operand.name.empty() ? "a PTX result that is not a register"
                                     : fmt::format("the PTX register '{}' from outside this asm", operand.name));
  }
  if (is_signed && value->getType()->isIntegerTy()) value = builder_.CreateSExt(value, builder_.getInt64Ty());
  builder_.CreateStore(Reinterpret(builder_, value, cell->getAllocatedType()), cell);
}

void Body::If(Value* condition, llvm::function_ref<void()> then) {
  llvm::BasicBlock* taken = NewBlock();
  llvm::BasicBlock* after = NewBlock();
  builder_.CreateCondBr(condition, taken, after);
  builder_.SetInsertPoint(taken);
  then();
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
}

Value* Body::Repeat(Value* state, llvm::function_ref<std::pair<Value*, Value*>(Value*)> round) {
  llvm::BasicBlock* before = builder_.GetInsertBlock();
  llvm::BasicBlock* header = NewBlock();
  builder_.CreateBr(header);
  builder_.SetInsertPoint(header);
  llvm::PHINode* current = builder_.CreatePHI(state->getType(), 2);
  const auto [next, again] = round(current);
  current->addIncoming(state, before);
  current->addIncoming(next, builder_.GetInsertBlock());
  llvm::BasicBlock* after = NewBlock();
  builder_.CreateCondBr(again, header, after);
  builder_.SetInsertPoint(after);
  return next;
}

}  // namespace hyb::front::cuda::assembly
