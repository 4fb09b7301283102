#include "compiler/host/registration.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ReplaceConstant.h>

#include "base/abi/unit.h"

namespace hyb::host {
namespace {

using front::cuda::UnitSymbols;
using llvm::GlobalValue;

constexpr llvm::StringLiteral kManagedSection = "hyb.managed";
// The first that is not the system's, so that the program's own constructors may launch kernels.
constexpr int kConstructorPriority = 101;

// Stands for a device symbol in the object, so that the system's linker picks archives' members by it, and reports it
// if it is missing. Its value is the record of the unit that defines it.
std::string LinkName(const std::string& symbol) {
  const std::string name = llvm::demangle(symbol);
  return name == symbol ? "__device__ " + name : fmt::format("__device__ {} [{}]", name, symbol);
}

llvm::GlobalVariable* AddConstant(llvm::Module& module, llvm::Constant* value, llvm::StringRef name) {
  return new llvm::GlobalVariable(module, value->getType(), /*isConstant=*/true, GlobalValue::InternalLinkage, value,
                                  name);
}

llvm::GlobalVariable* AddRecord(llvm::Module& module, const std::string& payload, const UnitSymbols& symbols) {
  llvm::IRBuilder<> types(module.getContext());
  auto* type = llvm::StructType::get(types.getInt32Ty(), types.getInt32Ty(), types.getPtrTy(), types.getInt64Ty(),
                                     types.getPtrTy(), types.getInt64Ty());
  llvm::GlobalVariable* record = AddConstant(module, llvm::Constant::getNullValue(type), "hyb.unit");
  std::vector<llvm::Constant*> imports;
  for (const UnitSymbols::Export& offered : symbols.exports) {
    const auto linkage = offered.may_repeat ? GlobalValue::WeakAnyLinkage : GlobalValue::ExternalLinkage;
    llvm::GlobalAlias* alias = llvm::GlobalAlias::create(linkage, LinkName(offered.symbol), record);
    if (offered.may_repeat) imports.push_back(alias);
  }
  if (symbols.shares_functions) {
    // The linker keeps one for each program or library, through which all such units are relatives.
    auto* meeting = llvm::GlobalAlias::create(GlobalValue::WeakAnyLinkage, LinkName("function pointers"), record);
    meeting->setVisibility(GlobalValue::HiddenVisibility);
    imports.push_back(meeting);
  }
  for (const std::string& symbol : symbols.imports) imports.push_back(module.getOrInsertGlobal(LinkName(symbol), type));
  record->setInitializer(llvm::ConstantStruct::get(
      type,
      {types.getInt32(abi::kUnitMagic), types.getInt32(abi::kUnitVersion),
       AddConstant(module, llvm::ConstantDataArray::getString(module.getContext(), payload, false), "hyb.payload"),
       types.getInt64(payload.size()),
       AddConstant(module, llvm::ConstantArray::get(llvm::ArrayType::get(types.getPtrTy(), imports.size()), imports),
                   "hyb.imports"),
       types.getInt64(imports.size())}));
  return record;
}

// The host's stand-ins for kernels or variables, by their device symbols.
std::map<std::string, GlobalValue*> Registered(llvm::Module& module, llvm::StringRef function) {
  std::map<std::string, GlobalValue*> found;
  if (module.getFunction(function) == nullptr) return found;
  for (llvm::User* call : module.getFunction(function)->users()) {
    llvm::StringRef symbol;
    llvm::getConstantStringInfo(call->getOperand(2), symbol);
    found[symbol.str()] = llvm::cast<GlobalValue>(call->getOperand(1));
  }
  return found;
}

void RedirectManaged(llvm::GlobalVariable& variable) {
  llvm::Module& module = *variable.getParent();
  variable.setSection("");
  llvm::convertUsersOfConstantsToInstructions({&variable});
  const llvm::FunctionCallee locate =
      module.getOrInsertFunction("__hybManagedAddress", variable.getType(), variable.getType());
  std::vector<llvm::Use*> uses;
  for (llvm::Use& use : variable.uses()) uses.push_back(&use);
  for (llvm::Use* use : uses) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use->getUser());
    if (user == nullptr || user->getFunction()->getName() == "__cuda_register_globals") continue;
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(user)) user = phi->getIncomingBlock(*use)->getTerminator();
    use->set(llvm::IRBuilder<>(user).CreateCall(locate, &variable));
  }
}

void RegisterEarly(llvm::Module& module) {
  llvm::GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  std::vector<llvm::Constant*> rows;
  for (llvm::Value* operand : list->getInitializer()->operand_values()) {
    auto* row = llvm::cast<llvm::ConstantStruct>(operand);
    llvm::Constant* priority = row->getOperand(0);
    if (row->getOperand(1)->getName() == "__cuda_module_ctor")
      priority = llvm::ConstantInt::get(priority->getType(), kConstructorPriority);
    rows.push_back(llvm::ConstantStruct::get(row->getType(), {priority, row->getOperand(1), row->getOperand(2)}));
  }
  list->setInitializer(llvm::ConstantArray::get(llvm::cast<llvm::ArrayType>(list->getValueType()), rows));
}

}  // namespace

absl::Status Register(llvm::Module& module, const std::string& payload, const UnitSymbols& symbols, bool relocatable) {
  for (const auto& [symbol, stub] : Registered(module, "__cudaRegisterFunction")) {
    if (!symbols.kernels.contains(symbol)) {
      return InvalidArgument(
          "{}: error: the host code launches {}, which the device code lacks; kernels, their launches "
          "and the lambdas before them must not depend on __CUDA_ARCH__",
          module.getSourceFileName(), llvm::demangle(symbol));
    }
    // Each file's instance of a template uses that file's variables and macros.
    if (!relocatable && stub->hasLinkOnceLinkage()) stub->setLinkage(GlobalValue::InternalLinkage);
    // A C or C++ file knows a kernel by its own name.
    if (stub->hasExternalLinkage() && module.getNamedValue(symbol) == nullptr) llvm::GlobalAlias::create(symbol, stub);
  }
  const std::map<std::string, GlobalValue*> variables = Registered(module, "__cudaRegisterVar");
  for (const UnitSymbols::Export& offered : symbols.exports) {
    if (const auto found = variables.find(offered.symbol); found != variables.end())
      found->second->setLinkage(offered.may_repeat ? GlobalValue::WeakAnyLinkage : GlobalValue::ExternalLinkage);
  }
  // The linker keeps one file's group, and the others' registrations would point to nothing.
  for (const auto& stand_ins : {variables, Registered(module, "__cudaRegisterFunction")}) {
    for (const auto& [symbol, global] : stand_ins) {
      if (global->hasLocalLinkage()) llvm::cast<llvm::GlobalObject>(global)->setComdat(nullptr);
    }
  }
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getSection() == kManagedSection) RedirectManaged(variable);
  }
  llvm::GlobalVariable* wrapper = module.getNamedGlobal("__cuda_fatbin_wrapper");
  if (wrapper == nullptr && symbols.exports.empty()) return absl::OkStatus();
  llvm::GlobalVariable* record = AddRecord(module, payload, symbols);
  if (wrapper == nullptr) return absl::OkStatus();
  auto* image = llvm::cast<llvm::GlobalVariable>(wrapper->getInitializer()->getOperand(2));
  wrapper->replaceAllUsesWith(record);
  wrapper->eraseFromParent();
  image->removeDeadConstantUsers();
  image->eraseFromParent();
  RegisterEarly(module);
  return absl::OkStatus();
}

}  // namespace hyb::host
