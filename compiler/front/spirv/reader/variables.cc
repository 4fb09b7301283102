#include "compiler/front/spirv/reader/variables.h"

#include <llvm/ADT/STLExtras.h>

#include "compiler/front/spirv/reader/builtins.h"
#include "compiler/front/spirv/reader/memory.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::spirv {
namespace {

// Far above what any device gives a thread or a block; the back ends know the real limits.
constexpr std::uint64_t kMaxVariableBytes = 1 << 24;
constexpr std::uint64_t kWordBytes = 4;

const ValueType& PointerTypeOf(Reader& reader, const Instruction& variable) {
  const ValueType& type = reader.types().Get(variable.type);
  Require(type.kind == ValueType::Kind::kPointer && type.element != nullptr, "a variable is not a pointer");
  return type;
}

const ValueType& ContentOf(Reader& reader, const Instruction& variable) {
  const ValueType& content = *PointerTypeOf(reader, variable).element;
  if (content.size > kMaxVariableBytes) {
    Refuse("'{}' takes {} bytes, and the limit is {}", reader.annotations().TextOf(variable.result), content.size,
           kMaxVariableBytes);
  }
  return content;
}

// An array of the content's one scalar type, or else of bytes. It fills whole words.
llvm::Type* StorageFor(Reader& reader, const ValueType& content) {
  llvm::Type* const unit = content.part != nullptr ? StoredType(content.part) : reader.builder().getInt8Ty();
  return llvm::ArrayType::get(unit, DivideRoundingUp(RoundUp(content.size, kWordBytes), StoredSize(unit)));
}

Value AllocatePrivate(Reader& reader, const Instruction& variable) {
  const ValueType& content = ContentOf(reader, variable);
  llvm::AllocaInst* const address = reader.Allocate(StorageFor(reader, content));
  address->setAlignment(llvm::Align(std::max(content.alignment, kWordBytes)));
  address->setName(reader.annotations().TextOf(variable.result));
  return reader.MakeValue(PointerTypeOf(reader, variable), {address});
}

llvm::GlobalVariable* AllocateShared(Reader& reader, const ValueType& content, const std::string& name) {
  llvm::Type* const type = StorageFor(reader, content);
  auto* const global = new llvm::GlobalVariable(reader.module(), type, false, llvm::GlobalValue::InternalLinkage,
                                                llvm::UndefValue::get(type), "shared." + name, nullptr,
                                                llvm::GlobalValue::NotThreadLocal, hub::kSharedSpace);
  // Neighbouring elements of an array can then be moved four at a time.
  global->setAlignment(llvm::Align(content.holds_array ? 16 : std::max(content.alignment, kWordBytes)));
  return global;
}

// The block's threads share the work.
void ZeroShared(Reader& reader, llvm::Value* address, std::uint64_t bytes) {
  Builder& b = reader.builder();
  llvm::BasicBlock* const before = b.GetInsertBlock();
  llvm::BasicBlock* const test = reader.NewBlock("zero.test");
  llvm::BasicBlock* const body = reader.NewBlock("zero.body");
  llvm::BasicBlock* const done = reader.NewBlock("zero.done");
  b.CreateBr(test);
  b.SetInsertPoint(test);
  llvm::PHINode* const word = b.CreatePHI(b.getInt32Ty(), 2);
  b.CreateCondBr(b.CreateICmpULT(word, b.getInt32(DivideRoundingUp(bytes, kWordBytes))), body, done);
  b.SetInsertPoint(body);
  b.CreateStore(b.getInt32(0), b.CreateInBoundsGEP(b.getInt32Ty(), address, word));
  word->addIncoming(reader.thread_index(), before);
  word->addIncoming(b.CreateNSWAdd(word, b.getInt32(Volume(reader.block()))), body);
  b.CreateBr(test);
  b.SetInsertPoint(done);
}

// Variables that are blocks have an explicit layout, and all start at the same address.
void DefineShared(Reader& reader, std::span<const Instruction* const> variables) {
  ValueType overlay{.holds_array = true};
  for (const Instruction* variable : variables) {
    const ValueType& content = ContentOf(reader, *variable);
    if (content.block) overlay.size = std::max(overlay.size, content.size);
  }
  llvm::GlobalVariable* const blocks = overlay.size != 0 ? AllocateShared(reader, overlay, "blocks") : nullptr;
  bool zeroed = false;
  for (const Instruction* variable : variables) {
    const ValueType& content = ContentOf(reader, *variable);
    llvm::Value* const address = content.block && blocks != nullptr
                                     ? blocks
                                     : AllocateShared(reader, content, reader.annotations().TextOf(variable->result));
    reader.Define(*variable, {address});
    // Vulkan allows no initialiser here but OpConstantNull.
    if ((*variable)[1] == 0) continue;
    ZeroShared(reader, address, content.size);
    zeroed = true;
  }
  if (zeroed) hub::Emit(reader.builder(), hub::Intrinsic::kBarrier);
}

void DefineBuffer(Reader& reader, const Instruction& variable, const Signature& signature, llvm::Value* arguments) {
  const Annotations& annotations = reader.annotations();
  const Id id = variable.result;
  const auto bound_here = [&](const Parameter& parameter) {
    return parameter.binding &&
           parameter.binding->set == annotations.Find(id, spv::DecorationDescriptorSet).value_or(0) &&
           parameter.binding->binding == annotations.Find(id, spv::DecorationBinding).value_or(0);
  };
  const auto first = llvm::find_if(signature.parameters, bound_here);
  const ValueType& type = PointerTypeOf(reader, variable);
  const bool array = type.element->kind == ValueType::Kind::kArray;
  const std::uint64_t slots = llvm::count_if(signature.parameters, bound_here);
  if (slots < (array ? type.element->count : 1)) {
    Refuse("'{}' is an array of buffers that a specialisation constant has lengthened", annotations.TextOf(id));
  }
  Require(slots != 0, "a buffer has no binding");
  llvm::Value* const slot =
      reader.builder().CreateConstInBoundsGEP1_64(reader.builder().getInt8Ty(), arguments, first->offset);
  // A buffer that is merely read-only may be written through another binding, unless it is `restrict`.
  const bool unaliased = annotations.Has(id, spv::DecorationRestrict) || type.element->restricted;
  const Parts descriptor = array ? Parts{slot} : LoadDescriptor(reader, slot);
  reader.Define(id, {.type = &type,
                     .parts = array ? descriptor : Slice(descriptor, 0, type.parts),
                     .pointee = type.element,
                     .coherent = annotations.IsCoherent(id),
                     .invariant = first->binding->uniform || (first->read_only && unaliased),
                     .descriptors = array,
                     .position = {array ? nullptr : descriptor.back()}});
}

}  // namespace

void DefineLocal(Reader& reader, const Instruction& variable) {
  const Value pointer = AllocatePrivate(reader, variable);
  reader.Define(variable.result, pointer);
  if (variable[1] != 0) return Store(reader, pointer, reader.PartsOf(variable[1]));
  // A branch on a value that was never stored would let LLVM delete code. Arrays are too costly to clear.
  if (pointer.pointee->holds_array || pointer.pointee->kind == ValueType::Kind::kOpaque) return;
  Store(reader, pointer, Zeros(*pointer.pointee));
}

void DefineGlobals(Reader& reader, std::span<const Instruction* const> variables, const Signature& signature,
                   const Constants& constants) {
  llvm::Value* const arguments = hub::DeclareArguments(reader.module(), signature.argument_bytes);
  std::vector<const Instruction*> shared;
  llvm::copy_if(variables, std::back_inserter(shared),
                [](const auto* it) { return (*it)[0] == spv::StorageClassWorkgroup; });
  DefineShared(reader, shared);
  for (const Instruction* variable : variables) {
    switch ((*variable)[0]) {
      case spv::StorageClassPrivate: DefineLocal(reader, *variable); break;
      case spv::StorageClassUniform:
      case spv::StorageClassStorageBuffer: DefineBuffer(reader, *variable, signature, arguments); break;
      case spv::StorageClassUniformConstant: DefineImage(reader, *variable, signature, constants); break;
      case spv::StorageClassPushConstant: {
        Value pointer = reader.MakeValue(PointerTypeOf(reader, *variable), {arguments});
        pointer.invariant = true;
        reader.Define(variable->result, std::move(pointer));
        break;
      }
      case spv::StorageClassInput: {
        const Value pointer = AllocatePrivate(reader, *variable);
        Store(reader, pointer, ReadBuiltIn(reader, variable->result));
        reader.Define(variable->result, pointer);
        break;
      }
      default: break;  // Any other is refused, by name, where it is used.
    }
  }
}

}  // namespace hyb::front::spirv
