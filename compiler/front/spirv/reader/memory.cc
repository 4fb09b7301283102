#include "compiler/front/spirv/reader/memory.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <cstring>

#include "base/signature.h"
#include "compiler/front/spirv/reader/bounds.h"
#include "compiler/front/spirv/reader/families.h"
#include "compiler/hub/guarded_load.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::front::spirv {
namespace {

using Kind = ValueType::Kind;

constexpr std::uint64_t kBindingAlignment = 16;
constexpr std::uint64_t kMaxTableBytes = 1 << 20;

llvm::Value* Offset(Builder& b, llvm::Value* address, std::uint64_t bytes) {
  return bytes == 0 ? address : b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), address, bytes);
}

// A buffer reference claims 16 bytes by default, and shaders break that claim unharmed when they access a scalar.
llvm::Align AlignmentOf(const Value& pointer, const Access& access, llvm::Type* part, std::uint64_t offset) {
  const llvm::Align natural(StoredSize(part));
  if (pointer.pointee->kind != Kind::kVector || access.alignment == 0) return natural;
  const llvm::Align claimed(std::bit_floor(std::min<std::uint64_t>(access.alignment, pointer.pointee->size)));
  return std::max(natural, llvm::commonAlignment(claimed, offset));
}

// Shared memory is coherent anyway, and the hub gives `volatile` another meaning there.
bool IsVolatile(const Value& pointer, const Access& access) {
  return (pointer.coherent || access.coherent) &&
         pointer.parts.front()->getType()->getPointerAddressSpace() == hub::kGlobalSpace;
}

void MarkInvariant(llvm::LoadInst& load) {
  load.setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(load.getContext(), {}));
}

// A shader indexes a constant array by first storing it in a variable. When that store is a copy from a table, LLVM
// reads the table instead, and no thread needs an array of its own.
bool CopyFromTable(Reader& reader, const Value& pointer, const Parts& parts) {
  const ValueType& type = *pointer.pointee;
  if (!type.holds_array || type.size > kMaxTableBytes || !llvm::isa<llvm::AllocaInst>(pointer.parts.front()) ||
      !llvm::all_of(parts, llvm::IsaPred<llvm::ConstantInt, llvm::ConstantFP>)) {
    return false;
  }
  Builder& b = reader.builder();
  std::vector<std::uint8_t> bytes(type.size);
  auto next = parts.begin();
  ForEachPart(type, [&](llvm::Type* part, std::uint64_t offset) {
    llvm::Value* const bits = b.CreateBitCast(*next++, b.getIntNTy(part->getScalarSizeInBits()));
    const std::uint64_t word = llvm::cast<llvm::ConstantInt>(bits)->getZExtValue();
    std::memcpy(&bytes[offset], &word, StoredSize(part));
  });
  llvm::Constant* const content = llvm::ConstantDataArray::get(b.getContext(), bytes);
  auto* const table =
      new llvm::GlobalVariable(reader.module(), content->getType(), true, llvm::GlobalValue::PrivateLinkage, content,
                               "table", nullptr, llvm::GlobalValue::NotThreadLocal, hub::kGlobalSpace);
  const llvm::Align alignment = llvm::cast<llvm::AllocaInst>(pointer.parts.front())->getAlign();
  table->setAlignment(alignment);
  table->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
  b.CreateMemCpy(pointer.parts.front(), alignment, table, alignment, type.size);
  return true;
}

// The result may lie out of bounds, but is then not used.
llvm::Value* Step(Builder& b, llvm::Value* address, std::uint64_t stride, llvm::Value* index, bool is_signed) {
  return b.CreateInBoundsGEP(llvm::ArrayType::get(b.getInt8Ty(), stride), address,
                             b.CreateIntCast(index, b.getInt64Ty(), is_signed));
}

// `each` accesses all parts of the pointee, and is told whether it must guard them.
Parts GuardWholeOrParts(Reader& reader, const Value& pointer, llvm::function_ref<Parts(bool guarded)> each) {
  std::uint64_t bytes = 0;
  std::size_t count = 0;
  ForEachPart(*pointer.pointee, [&](llvm::Type* part, std::uint64_t offset) {
    bytes = std::max(bytes, offset + StoredSize(part));
    ++count;
  });
  if (count <= 1) return each(/*guarded=*/true);
  // One test keeps neighbouring accesses together. Only what straddles the end needs more.
  return Guard(
      reader, IsInside(reader, pointer, bytes), [&] { return each(/*guarded=*/false); },
      [&] { return each(/*guarded=*/true); });
}

// Calls `access` for each part of the pointee that lies within its buffer, and gives what it gives, or zeros.
Parts ForEachPartInside(Reader& reader, const Value& pointer,
                        llvm::function_ref<Parts(std::size_t, llvm::Type*, std::uint64_t)> access) {
  return GuardWholeOrParts(reader, pointer, [&](bool guarded) {
    Parts parts;
    std::size_t at = 0;
    ForEachPart(*pointer.pointee, [&](llvm::Type* part, std::uint64_t offset) {
      llvm::Value* const inside =
          guarded ? IsInside(reader, pointer, offset + StoredSize(part)) : reader.builder().getTrue();
      llvm::append_range(parts, Guard(reader, inside, [&] { return access(at++, part, offset); }));
    });
    return parts;
  });
}

// Moves `pointer` to its pointee's child number `index`.
void Descend(Reader& reader, Value& pointer, Id index) {
  Builder& b = reader.builder();
  const ValueType& outer = *pointer.pointee;
  llvm::Value* const address = pointer.parts.front();
  if (outer.kind == Kind::kStruct) {
    const ValueType::Field field = outer.Child(reader.Literal(index));
    pointer.parts = {Offset(b, address, field.offset)};
    pointer.position.offset += field.offset;
    pointer.pointee = field.type;
    pointer.coherent = pointer.coherent || field.coherent;
    return;
  }
  Require(outer.element != nullptr && outer.kind != Kind::kPointer, "an access chain goes below a scalar");
  pointer.pointee = outer.element;
  if (!pointer.descriptors) {
    pointer.parts = {address};
    Advance(b, pointer, outer.stride, reader.Integer(index), reader.Get(index).type->is_signed);
    return;
  }
  llvm::Value* const element = b.CreateBinaryIntrinsic(
      llvm::Intrinsic::umin, b.CreateZExtOrTrunc(reader.Integer(index), b.getInt32Ty()), b.getInt32(outer.count - 1));
  pointer.parts = LoadDescriptor(reader, Step(b, address, kBindingSlotBytes, element, false));
  pointer.descriptors = false;
  pointer.position = {pointer.parts.back()};
}

std::uint64_t StrideOf(const Value& pointer) {
  return pointer.type->stride != 0 ? pointer.type->stride : RoundUp(pointer.pointee->size, pointer.pointee->alignment);
}

Value ReadChain(Reader& reader, const Instruction& it, bool has_element) {
  Value pointer = reader.Pointer(it[0]);
  if (has_element) {
    if (pointer.descriptors || (pointer.pointee->block && pointer.type->storage == spv::StorageClassStorageBuffer)) {
      Refuse("{} from one buffer to another is supported only where a Vulkan driver has it", NameOf(it.opcode));
    }
    Advance(reader.builder(), pointer, StrideOf(pointer), reader.Integer(it[1]), true);
  }
  for (const Id index : it.From(has_element ? 2 : 1)) Descend(reader, pointer, index);
  pointer.type = &reader.types().Get(it.type);
  Require(pointer.type->kind == Kind::kPointer, "an access chain does not give a pointer");
  pointer.parts = Slice(pointer.parts, 0, pointer.type->parts);
  return pointer;
}

llvm::Value* ArrayLength(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const Value& block = reader.Pointer(it[0]);
  if (block.parts.size() != 2) Refuse("the length of an array behind a buffer reference is not known");
  const ValueType::Field array = block.pointee->Child(it[1]);
  Require(array.type->stride != 0, "an array has no stride");
  llvm::Value* const bytes =
      b.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, block.parts.back(), b.getInt64(array.offset));
  return b.CreateTrunc(b.CreateUDiv(bytes, b.getInt64(array.type->stride)), b.getInt32Ty());
}

llvm::Value* Distance(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  const auto address = [&](Id id) { return b.CreatePtrToInt(reader.Pointer(id).parts.front(), b.getInt64Ty()); };
  llvm::Value* const first = address(it[0]);
  return b.CreateSub(first, address(it[1]));
}

}  // namespace

Access TakeAccess(std::span<const std::uint32_t>& words) {
  if (words.empty()) return {};
  constexpr std::uint32_t kPublishes =
      std::uint32_t{spv::MemoryAccessMakePointerAvailableMask} | spv::MemoryAccessMakePointerVisibleMask;
  const std::uint32_t mask = words.front();
  const std::size_t length = 1 + std::popcount(mask & (kPublishes | spv::MemoryAccessAlignedMask));
  Require(length <= words.size(), "memory operands are missing");
  const Access access{.coherent = (mask & (kPublishes | spv::MemoryAccessVolatileMask)) != 0,
                      .alignment = (mask & spv::MemoryAccessAlignedMask) != 0 ? words[1] : 0};
  words = words.subspan(length);
  return access;
}

void Advance(Builder& b, Value& pointer, std::uint64_t stride, llvm::Value* index, bool is_signed) {
  pointer.parts.front() = Step(b, pointer.parts.front(), stride, index, is_signed);
  const auto* const constant = llvm::dyn_cast<llvm::ConstantInt>(index);
  if (constant != nullptr && !constant->isNegative() && constant->getValue().isIntN(31)) {
    pointer.position.offset += constant->getZExtValue() * stride;
  } else {
    pointer.position.steps.push_back({index, stride, is_signed});
  }
}

Parts Load(Reader& reader, const Value& pointer, const Access& access) {
  Builder& b = reader.builder();
  Require(!pointer.descriptors, "an array of buffers is loaded whole");
  const auto read = [&](llvm::Type* part, std::uint64_t offset, llvm::Value* guard) {
    llvm::LoadInst* const load =
        b.CreateAlignedLoad(StoredType(part), hub::GuardAddress(b, guard, Offset(b, pointer.parts.front(), offset)),
                            AlignmentOf(pointer, access, part, offset), IsVolatile(pointer, access));
    if (pointer.invariant && !load->isVolatile()) MarkInvariant(*load);
    return part->isIntegerTy(1) ? b.CreateIsNotNull(load) : load;
  };
  if (IsVolatile(pointer, access)) {
    return ForEachPartInside(reader, pointer, [&](std::size_t, llvm::Type* part, std::uint64_t offset) {
      return Parts{read(part, offset, b.getTrue())};
    });
  }
  return GuardWholeOrParts(reader, pointer, [&](bool guarded) {
    Parts parts;
    ForEachPart(*pointer.pointee, [&](llvm::Type* part, std::uint64_t offset) {
      parts.push_back(read(part, offset, guarded ? IsInside(reader, pointer, offset + StoredSize(part)) : b.getTrue()));
    });
    return parts;
  });
}

void Store(Reader& reader, const Value& pointer, const Parts& parts, const Access& access) {
  Builder& b = reader.builder();
  RequireWritable(pointer);
  const Value value = reader.MakeValue(*pointer.pointee, parts);
  if (CopyFromTable(reader, pointer, value.parts)) return;
  ForEachPartInside(reader, pointer, [&](std::size_t at, llvm::Type* part, std::uint64_t offset) {
    llvm::Value* const stored = b.CreateZExt(value.parts[at], StoredType(part));
    b.CreateAlignedStore(stored, Offset(b, pointer.parts.front(), offset), AlignmentOf(pointer, access, part, offset),
                         IsVolatile(pointer, access));
    return Parts{};
  });
}

void RequireWritable(const Value& pointer) {
  Require(!pointer.invariant && !pointer.descriptors, "the shader writes to memory that is read-only");
}

Parts LoadDescriptor(Reader& reader, llvm::Value* slot) {
  Builder& b = reader.builder();
  llvm::LoadInst* const address = b.CreateLoad(b.getPtrTy(hub::kGlobalSpace), slot);
  address->setMetadata(llvm::LLVMContext::MD_align,
                       llvm::MDNode::get(b.getContext(), llvm::ConstantAsMetadata::get(b.getInt64(kBindingAlignment))));
  llvm::LoadInst* const size = b.CreateLoad(b.getInt64Ty(), Offset(b, slot, sizeof(std::uint64_t)));
  MarkInvariant(*address);
  MarkInvariant(*size);
  return {address, size};
}

std::optional<Value> ReadAddress(Reader& reader, const Instruction& it) {
  switch (it.opcode) {
    case spv::OpCopyObject: return reader.Get(it[0]);
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: return ReadChain(reader, it, false);
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: return ReadChain(reader, it, true);
    default: return std::nullopt;
  }
}

Result ReadMemory(Reader& reader, const Instruction& it) {
  Builder& b = reader.builder();
  std::span<const std::uint32_t> rest = it.From(it.opcode == spv::OpLoad ? 1 : 2);
  switch (it.opcode) {
    case spv::OpLoad: return Load(reader, reader.Pointer(it[0]), TakeAccess(rest));
    case spv::OpStore: Store(reader, reader.Pointer(it[0]), reader.PartsOf(it[1]), TakeAccess(rest)); return Parts{};
    case spv::OpCopyMemory: {
      const Access target = TakeAccess(rest);
      const Access source = rest.empty() ? target : TakeAccess(rest);
      Store(reader, reader.Pointer(it[0]), Load(reader, reader.Pointer(it[1]), source), target);
      return Parts{};
    }
    case spv::OpArrayLength: return Parts{ArrayLength(reader, it)};
    case spv::OpPtrEqual: return Parts{b.CreateIsNull(Distance(reader, it))};
    case spv::OpPtrNotEqual: return Parts{b.CreateIsNotNull(Distance(reader, it))};
    case spv::OpPtrDiff: {
      llvm::Value* const stride = b.getInt64(std::max<std::uint64_t>(StrideOf(reader.Pointer(it[0])), 1));
      return Parts{b.CreateTrunc(b.CreateSDiv(Distance(reader, it), stride), reader.IntegerResultPart(it))};
    }
    default: return std::nullopt;
  }
}

}  // namespace hyb::front::spirv
