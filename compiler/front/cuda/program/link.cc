#include "compiler/front/cuda/program/link.h"

#include <clang/AST/Attr.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>

#include "compiler/front/cuda/lower/variables.h"
#include "compiler/front/cuda/nvrtc/notes.h"
#include "compiler/front/cuda/parse/translation_unit.h"

namespace hyb::front::cuda {
namespace {

// Gives each variable its module-wide name as its symbol, and moves its description to `linked`.
void TakeVariables(Analysis& unit, llvm::Module& module, Analysis& linked) {
  for (Variable& variable : unit.variables) {
    llvm::GlobalVariable* global = module.getNamedGlobal(variable.symbol);
    if (global != nullptr) global->setName(variable.symbol = variable.name);
    const auto known = std::ranges::find(linked.variables, variable.name, &Variable::name);
    if (known == linked.variables.end()) {
      linked.variables.push_back(std::move(variable));
    } else if (global == nullptr || !global->isDeclaration()) {
      *known = std::move(variable);
    }
  }
}

}  // namespace

void SetFunctionsApart(llvm::Module& module, llvm::ArrayRef<clang::Decl*> reached, const std::string& suffix) {
  if (suffix.empty()) return;
  // clang exports a private kernel, for the host to find.
  for (const clang::Decl* declaration : reached) {
    const auto* kernel = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (kernel == nullptr || !kernel->hasAttr<clang::CUDAGlobalAttr>() || kernel->isExternallyVisible()) continue;
    if (llvm::Function* code = module.getFunction(SymbolOf(*kernel))) {
      code->setLinkage(llvm::GlobalValue::ExternalLinkage);
      code->setComdat(nullptr);
      code->setName(code->getName() + suffix);
    }
  }
  for (llvm::Function& function : module) {
    if (function.hasLocalLinkage()) function.setName(function.getName() + suffix);
  }
}

absl::StatusOr<Analysis> Link(std::vector<Analysis> units, DeviceKind kind) {
  llvm::LLVMContext context;
  std::string errors;
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo* diagnostic, void* text) {
        llvm::raw_string_ostream stream(*static_cast<std::string*>(text));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        if (diagnostic->getSeverity() == llvm::DS_Error) diagnostic->print(printer);
      },
      &errors);
  Analysis linked;
  std::unique_ptr<llvm::Module> whole;
  for (Analysis& unit : units) {
    HYB_ASSIGN_OR_RETURN(const Notes notes, DecodeNotes(unit.intermediate));
    auto module = llvm::parseBitcodeFile(llvm::MemoryBufferRef(notes.bitcode, "unit"), context);
    if (!module) return Internal("damaged analysis: {}", llvm::toString(module.takeError()));
    TakeVariables(unit, **module, linked);
    for (Entry& entry : unit.entries) {
      if (std::ranges::count(linked.entries, entry.symbol, &Entry::symbol) == 0)
        linked.entries.push_back(std::move(entry));
    }
    if (!whole) {
      whole = std::move(*module);
    } else if (llvm::Linker::linkModules(*whole, std::move(*module))) {
      return InvalidArgument("the program's device code does not link: {}", errors);
    }
  }

  Notes notes;
  llvm::raw_string_ostream bitcode(notes.bitcode);
  llvm::WriteBitcodeToFile(*whole, bitcode);
  for (Entry& entry : linked.entries) {
    if (const llvm::Function* code = whole->getFunction(entry.symbol)) SetSlots(VariablesUsedBy(*code), entry);
    if (kind == DeviceKind::kCuda) notes.kernels[entry.symbol].obstacle = "it is linked with other files";
  }
  linked.intermediate = Encode(notes);
  return linked;
}

}  // namespace hyb::front::cuda
