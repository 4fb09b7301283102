// The function that one asm statement becomes, while it is written: its registers, labels and control flow.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/IRBuilder.h>

#include <optional>
#include <string>
#include <vector>

#include "compiler/front/cuda/assembly/syntax.h"

namespace hyb::front::cuda::assembly {

using Builder = llvm::IRBuilder<>;
using llvm::Value;

// A type of PTX: .pred is {kPredicate, 1}, and .f16x2 is {kFloat, 16, 2}.
struct Type {
  enum class Kind : std::uint8_t { kPredicate, kBits, kUnsigned, kSigned, kFloat, kBfloat };

  Kind kind = Kind::kBits;
  unsigned bits = 32;
  unsigned count = 1;

  static std::optional<Type> Named(llvm::StringRef name);

  bool is_signed() const { return kind == Kind::kSigned; }
  bool is_real() const { return kind == Kind::kFloat || kind == Kind::kBfloat; }
  unsigned width() const { return bits * count; }
  Type WithBits(unsigned other) const { return {kind, other, 1}; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type kPredicate = {Type::Kind::kPredicate, 1};
inline constexpr Type kU32 = {Type::Kind::kUnsigned, 32};
inline constexpr Type kU64 = {Type::Kind::kUnsigned, 64};
inline constexpr Type kF32 = {Type::Kind::kFloat, 32};

// The same bits as another type, cut or extended with zeros. Either may be a pointer.
Value* Reinterpret(Builder& builder, Value* value, llvm::Type* type);

// After a failure its methods still give values of the right type, so that callers need not check.
class Body {
 public:
  Body(llvm::Function& function, bool clobbers_memory);

  Builder& builder() { return builder_; }
  llvm::Module& module() { return *function_.getParent(); }
  bool clobbers_memory() const { return clobbers_memory_; }

  // `what` is a noun, for "asm needs ...". The first one counts.
  void Fail(std::string what);
  const std::string& failure() const { return failure_; }

  void OpenScope() { scopes_.emplace_back(); }
  void CloseScope() { scopes_.pop_back(); }
  llvm::AllocaInst* DeclareRegister(llvm::StringRef name, llvm::Type* type);
  llvm::BasicBlock* DeclareLabel(llvm::StringRef name);
  // Both give null for an unknown name.
  llvm::AllocaInst* FindRegister(llvm::StringRef name) const;
  llvm::BasicBlock* FindLabel(llvm::StringRef name) const;

  // The operand as an integer of the type's width, or as a pointer where `keeps_pointer` and the register holds one.
  Value* Read(const Operand& operand, Type type, bool keeps_pointer = false);
  // A register that is wider than the value gets it extended.
  void Write(const Operand& operand, Value* value, bool is_signed);
  // Of `{a, b}`, or of a register that was declared as a vector. Else none.
  std::vector<Operand> ElementsOf(const Operand& operand) const;

  llvm::BasicBlock* NewBlock() { return llvm::BasicBlock::Create(function_.getContext(), "", &function_); }
  void If(Value* condition, llvm::function_ref<void()> then);
  // Runs `round` on `state` and then on its own result, until it also gives false. Gives the last result.
  Value* Repeat(Value* state, llvm::function_ref<std::pair<Value*, Value*>(Value*)> round);

 private:
  Value* Find(llvm::StringRef name) const;
  Value* ReadNumber(const Operand& operand, Type type);

  llvm::Function& function_;
  Builder builder_;
  bool clobbers_memory_;
  std::vector<llvm::StringMap<Value*>> scopes_;
  std::string failure_;
};

// Refuses a kernel that can get here. `what` is as for Body::Fail.
void EmitRefusal(Builder& builder, llvm::StringRef what);

}  // namespace hyb::front::cuda::assembly
