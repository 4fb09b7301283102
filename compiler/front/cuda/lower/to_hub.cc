#include "compiler/front/cuda/lower/to_hub.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

#include "compiler/front/cuda/assembly/assembly.h"
#include "compiler/front/cuda/lower/alignment.h"
#include "compiler/front/cuda/lower/cluster_shape.h"
#include "compiler/front/cuda/lower/constant_space.h"
#include "compiler/front/cuda/lower/function_pointers.h"
#include "compiler/front/cuda/lower/variables.h"
#include "compiler/front/cuda/lower/virtual_tables.h"
#include "compiler/hub/early_calls.h"
#include "compiler/hub/function_address.h"
#include "compiler/hub/intrinsics.h"
#include "compiler/hub/tiles/tiles.h"
#include "compiler/hub/waits/named_barriers.h"

namespace hyb::front::cuda {
namespace {

constexpr unsigned kCudaConstantSpace = 4;
constexpr llvm::StringLiteral kApproximatePrefix = "hyb.approximate.";
constexpr llvm::StringLiteral kUnchangingPrefix = "hyb.unchanging";
constexpr llvm::StringLiteral kFault = "hyb.fault";
constexpr llvm::StringLiteral kAlignedSync = "hyb.aligned_sync";

// A struct up to this size is built in registers, with its pointers known to be global. A larger one is a plain copy,
// which the optimiser can drop to index the arguments in place.
constexpr std::uint64_t kMaxRebuiltStructBytes = 256;

// Reads the argument block.
class Arguments {
 public:
  Arguments(llvm::Module& module, const Signature& signature)
      : block_(hub::DeclareArguments(module, signature.argument_bytes)) {}

  llvm::Value* Address(llvm::IRBuilder<>& builder, std::uint64_t offset) const {
    return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), block_, offset);
  }

  llvm::Align Alignment(std::uint64_t offset) const {
    return llvm::commonAlignment(block_->getAlign().valueOrOne(), offset);
  }

  llvm::LoadInst* Load(llvm::IRBuilder<>& builder, llvm::Type* type, std::uint64_t offset) const {
    return builder.CreateAlignedLoad(type, Address(builder, offset), Alignment(offset));
  }

  llvm::Value* LoadBuffer(llvm::IRBuilder<>& builder, std::uint64_t offset) const {
    return builder.CreateAddrSpaceCast(Load(builder, builder.getPtrTy(hub::kGlobalSpace), offset), builder.getPtrTy());
  }

 private:
  llvm::GlobalVariable* block_;
};

void ForEachPointer(const Type& type, std::uint64_t offset, llvm::function_ref<void(std::uint64_t)> visit) {
  if (type.kind == Type::Kind::kPointer) visit(offset);
  if (type.kind == Type::Kind::kStruct) {
    for (const Member& member : type.members) ForEachPointer(member.type, offset + member.offset, visit);
  } else if (type.kind == Type::Kind::kArray) {
    for (std::uint64_t i = 0; i < type.count; ++i) ForEachPointer(type.element(), offset + i * type.stride, visit);
  }
}

llvm::Value* LoadStruct(const llvm::Argument& formal, const Parameter& parameter, const Arguments& arguments,
                        llvm::IRBuilder<>& builder) {
  llvm::AllocaInst* copy = builder.CreateAlloca(formal.getParamByValType());
  copy->setAlignment(std::max(copy->getAlign(), formal.getParamAlign().valueOrOne()));
  builder.CreateMemCpy(copy, copy->getAlign(), arguments.Address(builder, parameter.offset),
                       arguments.Alignment(parameter.offset), parameter.type.size);
  if (parameter.type.size > kMaxRebuiltStructBytes) return copy;
  ForEachPointer(parameter.type, 0, [&](std::uint64_t offset) {
    builder.CreateAlignedStore(arguments.LoadBuffer(builder, parameter.offset + offset),
                               builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), copy, offset),
                               llvm::commonAlignment(copy->getAlign(), offset));
  });
  return copy;
}

// Defines hyb.kernel, which calls `kernel` with the arguments.
void Wrap(llvm::Function& kernel, const Signature& signature, const Arguments& arguments) {
  llvm::LLVMContext& context = kernel.getContext();
  llvm::Function* wrapper =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
                             llvm::GlobalValue::ExternalLinkage, hub::kKernelName, kernel.getParent());
  wrapper->setConvergent();
  wrapper->setDoesNotThrow();
  CopyClusterShape(kernel, *wrapper);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(context, "entry", wrapper));
  if (const llvm::DISubprogram* original = kernel.getSubprogram()) {
    wrapper->setSubprogram(llvm::MDNode::replaceWithDistinct(original->clone()));
    builder.SetCurrentDebugLocation(llvm::DILocation::get(context, original->getLine(), 1, wrapper->getSubprogram()));
  }
  llvm::SmallVector<llvm::Value*> values;
  for (auto [formal, parameter] : llvm::zip(kernel.args(), signature.parameters)) {
    if (formal.hasByValAttr()) {
      values.push_back(LoadStruct(formal, parameter, arguments, builder));
      formal.removeAttr(llvm::Attribute::ByVal);  // It is a copy already.
    } else if (formal.getType()->isPointerTy()) {
      values.push_back(arguments.LoadBuffer(builder, parameter.offset));
    } else if (formal.getType()->isIntegerTy(1)) {
      values.push_back(builder.CreateIsNotNull(arguments.Load(builder, builder.getInt8Ty(), parameter.offset)));
    } else {
      values.push_back(arguments.Load(builder, formal.getType(), parameter.offset));
    }
  }
  builder.CreateCall(&kernel, values)->setCallingConv(kernel.getCallingConv());
  builder.CreateRetVoid();
}

// Replaces what hyb's headers write where C++ cannot spell what the hub has.
void TranslateStandIns(llvm::Module& module) {
  // clang packs the arguments of printf itself.
  if (llvm::Function* print = module.getFunction("vprintf")) {
    print->replaceAllUsesWith(hub::Declare(module, hub::Intrinsic::kPrint));
  }
  for (llvm::Function* fault = module.getFunction(kFault); fault != nullptr && !fault->use_empty();) {
    auto* call = llvm::cast<llvm::CallInst>(fault->user_back());
    llvm::StringRef reason;
    llvm::getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(), reason);
    llvm::IRBuilder<> builder(call);
    hub::EmitTrap(builder, reason);
    call->eraseFromParent();
  }
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* fence = llvm::dyn_cast<llvm::FenceInst>(&instruction);
      if (fence != nullptr && fence->getSyncScopeID() == llvm::SyncScope::SingleThread) {
        fence->setSyncScopeID(module.getContext().getOrInsertSyncScopeID(hub::kBlockScope));
      }
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
      if (name == kAlignedSync && call->arg_size() == 1) {
        call->setCalledOperand(hub::Declare(module, hub::Intrinsic::kWarpSync));
        hub::MarkAligned(*call);
      }
      if (name.consume_front(kApproximatePrefix) && llvm::isa<llvm::FPMathOperator>(call)) {
        call->setCalledFunction(module.getOrInsertFunction((hub::kMathPrefix + name).str(), call->getFunctionType()));
        call->setHasApproxFunc(true);
      }
    }
  }
}

// `asm("" : "+r"(x) :: "memory")` holds no PTX. It only keeps the compiler from moving or folding code.
void RemoveEmptyAssembly(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const auto* assembly = call != nullptr ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
    if (assembly == nullptr || !llvm::StringRef(assembly->getAsmString()).trim().empty()) continue;
    const llvm::StringRef constraints = assembly->getConstraintString();
    const bool passes_through =
        call->arg_size() == 1 && call->getArgOperand(0)->getType() == call->getType() && constraints.contains(",0");
    if (!call->getType()->isVoidTy() && !passes_through) continue;
    if (constraints.contains("{memory}")) {
      llvm::IRBuilder<>(call).CreateFence(llvm::AtomicOrdering::SequentiallyConsistent, llvm::SyncScope::SingleThread);
    }
    if (passes_through) call->replaceAllUsesWith(call->getArgOperand(0));
    call->eraseFromParent();
  }
}

// A pointer or an object may come from another kernel, or lie in a variable. Nothing else would lead to its functions.
void ListStoredFunctions(llvm::Function& kernel) {
  if (!CallsThroughPointers(kernel)) return;
  std::vector<llvm::Constant*> functions;
  for (const llvm::Function* callee : CalleesThroughPointers(kernel)) {
    if (!hub::IsInVirtualTablesOnly(*callee)) functions.push_back(const_cast<llvm::Function*>(callee));
  }
  // A table also says which of its functions a virtual call can mean.
  for (llvm::GlobalVariable& table : kernel.getParent()->globals()) {
    if (IsVirtualTable(table) && !VariableName(table).empty()) llvm::append_range(functions, AddressPoints(table));
  }
  if (functions.empty()) return;
  auto* type = llvm::ArrayType::get(kernel.getType(), functions.size());
  new llvm::GlobalVariable(*kernel.getParent(), type, /*isConstant=*/true, llvm::GlobalValue::ExternalLinkage,
                           llvm::ConstantArray::get(type, functions), hub::kStoredFunctionsName);
}

void KeepOnlyTheKernel(llvm::Module& module) {
  if (llvm::NamedMDNode* annotations = module.getNamedMetadata("nvvm.annotations")) annotations->eraseFromParent();
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
    if (global.hasAppendingLinkage()) global.eraseFromParent();
  }
  for (llvm::GlobalObject& object : module.global_objects()) {
    object.setComdat(nullptr);
    if (!object.isDeclaration() && object.getName() != hub::kKernelName &&
        object.getName() != hub::kStoredFunctionsName)
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  for (llvm::Function& function : module) {
    for (const char* attribute : {"target-cpu", "target-features", "frame-pointer"}) function.removeFnAttr(attribute);
  }
  llvm::ModuleAnalysisManager analyses;
  llvm::GlobalDCEPass().run(module, analyses);
}

// Nothing can change a __constant__ variable during a launch, nor the descriptor of an image.
void MarkConstantLoads(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
      if (load == nullptr || !load->isSimple()) continue;
      const auto* global =
          llvm::dyn_cast<llvm::GlobalVariable>(llvm::getUnderlyingObject(load->getPointerOperand(), 0));
      const bool is_declared_so =
          load->getPointerAddressSpace() == hub::kGlobalSpace && function.getName().starts_with(kUnchangingPrefix);
      if (is_declared_so || (global != nullptr && global->getAddressSpace() == kCudaConstantSpace)) {
        load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(module.getContext(), {}));
      }
    }
  }
}

// clang keeps strings in the generic address space, and other constants in CUDA's constant one.
void MoveToGlobalSpace(llvm::GlobalVariable& global) {
  auto* moved =
      new llvm::GlobalVariable(*global.getParent(), global.getValueType(), global.isConstant(), global.getLinkage(),
                               global.hasInitializer() ? global.getInitializer() : nullptr, "", &global,
                               llvm::GlobalValue::NotThreadLocal, hub::kGlobalSpace);
  moved->copyAttributesFrom(&global);
  moved->takeName(&global);
  global.replaceAllUsesWith(llvm::ConstantExpr::getAddrSpaceCast(moved, global.getType()));
  global.eraseFromParent();
}

// Each function that uses `variable` loads its address from the arguments instead.
void UseSlot(llvm::GlobalVariable& variable, std::uint32_t offset, const Arguments& arguments) {
  llvm::convertUsersOfConstantsToInstructions({&variable});
  const std::uint64_t size = variable.getDataLayout().getTypeAllocSize(variable.getValueType());
  llvm::DenseMap<llvm::Function*, llvm::LoadInst*> addresses;
  for (llvm::Use& use : llvm::make_early_inc_range(variable.uses())) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    if (user == nullptr) continue;
    llvm::LoadInst*& address = addresses[user->getFunction()];
    if (address == nullptr) {
      llvm::IRBuilder<> builder(&*user->getFunction()->getEntryBlock().getFirstInsertionPt());
      address = arguments.Load(builder, variable.getType(), offset);
      const auto number = [&](std::uint64_t value) {
        return llvm::MDNode::get(builder.getContext(), llvm::ConstantAsMetadata::get(builder.getInt64(value)));
      };
      address->setMetadata(llvm::LLVMContext::MD_align, number(kBufferAlignment));
      address->setMetadata(llvm::LLVMContext::MD_dereferenceable, number(size));
    }
    use.set(address);
  }
}

void PlaceGlobals(llvm::Module& module, const Signature& signature, const Arguments& arguments) {
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
    const unsigned space = global.getAddressSpace();
    if (space == hub::kSharedSpace || global.getName() == hub::kArgumentsName) continue;
    global.setExternallyInitialized(false);
    if (VariableName(global).empty() && global.hasInitializer()) global.setConstant(true);
    if (space != hub::kGlobalSpace) MoveToGlobalSpace(global);
  }
  for (llvm::GlobalVariable& global : module.globals()) {
    const auto slot = std::ranges::find(signature.variables, VariableName(global).str(), &VariableSlot::name);
    if (slot != signature.variables.end()) UseSlot(global, slot->offset, arguments);
  }
}

}  // namespace

absl::Status ConvertToHub(llvm::Module& module, const Entry& entry) {
  const Signature& signature = entry.signature;
  llvm::Function* kernel = module.getFunction(entry.symbol);
  if (kernel == nullptr || kernel->isDeclaration() || kernel->arg_size() != signature.parameters.size()) {
    return Internal("the analysis holds no code for {}", signature.name);
  }
  const Arguments arguments(module, signature);
  Wrap(*kernel, signature, arguments);
  ListStoredFunctions(*kernel);
  llvm::for_each(module, RemoveEmptyAssembly);
  TranslateStandIns(module);
  DefineConstantTest(*kernel);
  MarkConstantLoads(module);
  PlaceGlobals(module, signature, arguments);
  KeepOnlyTheKernel(module);
  assembly::Lower(module);
  hub::ExposeBlockBarriers(module);
  AlignArrays(module);
  return absl::OkStatus();
}

}  // namespace hyb::front::cuda
