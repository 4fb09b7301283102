#include "compiler/hub/tiles/tiles.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/hub/intrinsics.h"
#include "compiler/hub/passes/passes.h"

namespace hyb::hub {
namespace {

using llvm::Value;

constexpr llvm::StringLiteral kPortablePrefix = "hyb.tile.";
constexpr llvm::StringLiteral kKeptPrefix = "hyb.tile.kept.";
constexpr llvm::StringLiteral kNames[] = {"rows", "columns", "product.f16", "product.bf16", "product.s8", "product.u8"};
static_assert(std::size(kNames) == TileOperations().size());

// Of a product that is half as deep: two words of A, one of B, and four sums.
constexpr std::size_t kShallowArguments = 7;

// i1 (ptr), from OfferTiles to ChooseTileLoads.
constexpr llvm::StringLiteral kSharedTest = "hyb.tile.is_shared";

std::optional<TileOperation> OperationAfter(llvm::StringRef prefix, llvm::StringRef name) {
  if (!name.consume_front(prefix)) return std::nullopt;
  const auto* found = llvm::find_if(kNames, [&](llvm::StringRef each) { return name.starts_with(each); });
  return found != std::end(kNames) ? std::optional(static_cast<TileOperation>(found - kNames)) : std::nullopt;
}

// A product's `depth` is 2, or 1 for one that is half as deep.
llvm::FunctionType* TypeOf(llvm::LLVMContext& context, TileOperation operation, unsigned space, unsigned depth) {
  llvm::Type* const word = llvm::Type::getInt32Ty(context);
  const bool real = operation == TileOperation::kProductF16 || operation == TileOperation::kProductBf16;
  const llvm::SmallVector<llvm::Type*> results(4, real ? llvm::Type::getFloatTy(context) : word);
  llvm::SmallVector<llvm::Type*> parameters = {llvm::PointerType::get(context, space), word};
  if (!IsLoad(operation)) {
    parameters.assign(3UL * depth, word);
    parameters.append(results);
  }
  return llvm::FunctionType::get(llvm::StructType::get(context, results), parameters, /*isVarArg=*/false);
}

// A source can give any function one of these names. clang's struct has a name too.
bool HasPortableType(const llvm::Function& function, TileOperation operation) {
  const unsigned depth = function.arg_size() == kShallowArguments ? 1 : 2;
  llvm::FunctionType* const type = TypeOf(function.getContext(), operation, kGenericSpace, depth);
  return function.getFunctionType()->params() == type->params() && function.getReturnType()->isStructTy() &&
         function.getReturnType()->subtypes() == type->getReturnType()->subtypes();
}

// Ends the builder's block with the kept operation, whose result the function returns.
void ReturnKept(llvm::IRBuilder<>& b, TileOperation operation, llvm::ArrayRef<Value*> arguments) {
  llvm::Function& function = *b.GetInsertBlock()->getParent();
  llvm::FunctionCallee callee = function.getParent()->getOrInsertFunction(
      (kKeptPrefix + kNames[static_cast<int>(operation)]).str(), TypeOf(b.getContext(), operation, kSharedSpace, 2));
  llvm::CallInst* const call = b.CreateCall(callee, arguments);
  for (const auto kind : {llvm::Attribute::Convergent, llvm::Attribute::NoMerge, llvm::Attribute::NoUnwind,
                          llvm::Attribute::WillReturn}) {
    call->addFnAttr(kind);
  }
  // As for a shuffle, the effect on unseen memory keeps the call behind its sync.
  call->setMemoryEffects(llvm::MemoryEffects::inaccessibleMemOnly() |
                         llvm::MemoryEffects::argMemOnly(llvm::ModRefInfo::Ref));
  Value* result = llvm::PoisonValue::get(function.getReturnType());
  for (unsigned i = 0; i < 4; ++i) result = b.CreateInsertValue(result, b.CreateExtractValue(call, i), i);
  b.CreateRet(result);
}

void OfferProduct(llvm::Function& function, TileOperation operation) {
  function.deleteBody();
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  llvm::IRBuilder<> b(llvm::BasicBlock::Create(function.getContext(), "", &function));
  auto arguments = llvm::to_vector_of<Value*>(llvm::make_pointer_range(function.args()));
  if (arguments.size() == kShallowArguments) {
    arguments.insert(arguments.begin() + 3, b.getInt32(0));
    arguments.insert(arguments.begin() + 2, 2, b.getInt32(0));
  }
  EmitAlignedSync(b);  // Where threads take turns, this gathers the lanes.
  ReturnKept(b, operation, arguments);
}

void OfferLoad(llvm::Function& function, TileOperation operation) {
  llvm::BasicBlock& entry = function.getEntryBlock();
  llvm::BasicBlock* const portable = entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
  llvm::BasicBlock* const kept = llvm::BasicBlock::Create(function.getContext(), "", &function);
  entry.getTerminator()->eraseFromParent();
  llvm::IRBuilder<> b(&entry);
  Value* const pointer = function.getArg(0);
  const llvm::FunctionCallee test = function.getParent()->getOrInsertFunction(kSharedTest, b.getInt1Ty(), b.getPtrTy());
  b.CreateCondBr(b.CreateCall(test, pointer), kept, portable);
  b.SetInsertPoint(kept);
  ReturnKept(b, operation, {b.CreateAddrSpaceCast(pointer, b.getPtrTy(kSharedSpace)), function.getArg(1)});
}

bool IsInSharedMemory(const Value* pointer) {
  llvm::SmallVector<const Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
  return llvm::all_of(objects, [](const Value* object) {
    return llvm::isa<llvm::GlobalVariable>(object) && object->getType()->getPointerAddressSpace() == kSharedSpace;
  });
}

}  // namespace

std::string PortableName(TileOperation operation) {
  return (kPortablePrefix + kNames[static_cast<int>(operation)]).str();
}

std::optional<TileOperation> KeptTileOperation(const Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr) return std::nullopt;
  const std::optional<TileOperation> operation = OperationAfter(kKeptPrefix, callee->getName());
  if (!operation || callee->getFunctionType() != TypeOf(value.getContext(), *operation, kSharedSpace, 2)) {
    return std::nullopt;
  }
  return operation;
}

void OfferTiles(llvm::Module& module, TileOperations kept) {
  for (llvm::Function& function : module) {
    const std::optional<TileOperation> operation = OperationAfter(kPortablePrefix, function.getName());
    if (!operation || !kept[static_cast<int>(*operation)] || function.isDeclaration() ||
        !HasPortableType(function, *operation)) {
      continue;
    }
    (IsLoad(*operation) ? OfferLoad : OfferProduct)(function, *operation);
  }
}

void ChooseTileLoads(llvm::Function& kernel) {
  const llvm::Function* const test = kernel.getParent()->getFunction(kSharedTest);
  if (test == nullptr || !test->getReturnType()->isIntegerTy(1) || test->arg_size() != 1) return;
  for (llvm::CallInst* call : passes::Collect<llvm::CallInst>(kernel)) {
    if (call->getCalledFunction() != test) continue;
    passes::Replace(*call, llvm::ConstantInt::getBool(call->getType(), IsInSharedMemory(call->getArgOperand(0))));
  }
  llvm::removeUnreachableBlocks(kernel);
}

void MarkAligned(llvm::CallInst& call) { call.addFnAttr(llvm::Attribute::get(call.getContext(), kAligned)); }

bool IsAligned(const Value& value) {
  return IntrinsicOf(value) && llvm::cast<llvm::CallInst>(value).hasFnAttr(kAligned);
}

llvm::CallInst* EmitAlignedSync(llvm::IRBuilderBase& builder) {
  llvm::CallInst* const sync = Emit(builder, Intrinsic::kWarpSync, builder.getInt32(~0U));
  MarkAligned(*sync);
  return sync;
}

}  // namespace hyb::hub
