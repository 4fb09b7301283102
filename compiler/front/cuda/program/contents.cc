#include "compiler/front/cuda/program/contents.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Mangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include "compiler/front/cuda/lower/globals_behind.h"
#include "compiler/front/cuda/lower/variables.h"
#include "compiler/front/cuda/parse/file_system.h"
#include "compiler/hub/diagnostics.h"
#include "compiler/ptx/tokens.h"

namespace hyb::front::cuda {
namespace {

class Lister {
 public:
  explicit Lister(bool relocatable) : relocatable_(relocatable) {}

  void VisitScope(const clang::DeclContext& scope) {
    for (const clang::Decl* declaration : scope.noload_decls()) Visit(*declaration);
  }

  UnitContents Take() && { return {kernels_.takeVector(), others_.takeVector()}; }

 private:
  void Visit(const clang::Decl& declaration) {
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
      VisitScope(llvm::cast<clang::DeclContext>(declaration));
    } else if (const auto* functions = llvm::dyn_cast<clang::FunctionTemplateDecl>(&declaration)) {
      for (const clang::FunctionDecl* instance : functions->specializations()) Visit(*instance);
    } else if (const auto* variables = llvm::dyn_cast<clang::VarTemplateDecl>(&declaration)) {
      for (const clang::VarDecl* instance : variables->specializations()) Visit(*instance);
    } else if (const auto* classes = llvm::dyn_cast<clang::ClassTemplateDecl>(&declaration)) {
      for (const clang::ClassTemplateSpecializationDecl* instance : classes->specializations()) {
        if (instance->getSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition) VisitScope(*instance);
      }
    } else if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
      if (function->isDefined() && !function->isTemplated()) Add(*function->getDefinition());
    } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
      if (const clang::VarDecl* definition = variable->getDefinition()) Add(*definition);
    }
  }

  void Add(const clang::FunctionDecl& function) {
    if (function.isDeleted()) return;
    if (function.hasAttr<clang::CUDAGlobalAttr>()) {
      kernels_.insert(&function);
    } else if (relocatable_ && function.hasAttr<clang::CUDADeviceAttr>() && IsOffered(function)) {
      others_.insert(&function);
    }
  }

  // The host, or another unit, may use a const one.
  void Add(const clang::VarDecl& variable) {
    if (variable.isTemplated() || variable.hasAttr<clang::CUDASharedAttr>()) return;
    if (IsModuleVariable(variable) || IsPlacedByUser(variable)) others_.insert(&variable);
  }

  static bool IsOffered(const clang::FunctionDecl& function) {
    const clang::GVALinkage linkage = function.getASTContext().GetGVALinkageForFunction(&function);
    return linkage == clang::GVA_StrongExternal || linkage == clang::GVA_StrongODR;
  }

  const bool relocatable_;
  llvm::SetVector<const clang::FunctionDecl*, std::vector<const clang::FunctionDecl*>> kernels_;
  llvm::SetVector<const clang::NamedDecl*, std::vector<const clang::NamedDecl*>> others_;
};

// Constructors and destructors have several.
std::vector<std::string> SymbolsOf(const clang::NamedDecl& declaration) {
  if (!llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(declaration)) return {SymbolOf(declaration)};
  return clang::ASTNameGenerator(declaration.getASTContext()).getAllManglings(&declaration);
}

bool TakesPartInIndirectCalls(const llvm::Function& function) {
  const bool is_callee = function.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false, /*IgnoreAssumeLikeCalls=*/true,
                                                  /*IngoreLLVMUsed=*/true);
  return is_callee || llvm::any_of(llvm::instructions(function), [](const llvm::Instruction& instruction) {
           const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
           return call != nullptr && call->isIndirectCall();
         });
}

}  // namespace

UnitContents ListContents(const clang::ASTContext& ast, bool relocatable) {
  Lister lister(relocatable);
  lister.VisitScope(*ast.getTranslationUnitDecl());
  return std::move(lister).Take();
}

absl::StatusOr<UnitSymbols> ListSymbols(const TranslationUnit& unit, const llvm::Module& module,
                                        llvm::ArrayRef<clang::Decl*> reached, bool relocatable) {
  UnitSymbols symbols{.shares_functions = relocatable && llvm::any_of(module, TakesPartInIndirectCalls)};
  for (const clang::Decl* declaration : reached) {
    if (!llvm::isa<clang::FunctionDecl, clang::VarDecl>(declaration) || declaration->hasAttr<clang::CUDASharedAttr>())
      continue;
    const auto& named = llvm::cast<clang::NamedDecl>(*declaration);
    const bool is_kernel = named.hasAttr<clang::CUDAGlobalAttr>();
    if (!is_kernel && !IsSubmitted(unit.ast().getSourceManager(), named.getLocation())) continue;
    for (const std::string& symbol : SymbolsOf(named)) {
      const llvm::GlobalValue* global = module.getNamedValue(symbol);
      if (global == nullptr) continue;
      if (is_kernel) {
        symbols.kernels.insert(symbol);
      } else if (global->isDeclaration() && !global->use_empty()) {
        if (!relocatable) {
          const std::string text = fmt::format(
              "a kernel uses {}, which this file does not define; to take it from another file, compile "
              "both with -rdc=true",
              QualifiedName(named));
          return InvalidArgument("{}", RenderError(unit.compiler(), named.getLocation(), text));
        }
        symbols.imports.push_back(symbol);
      } else if (relocatable && !global->isDeclaration() && named.isExternallyVisible() && !global->hasLocalLinkage()) {
        // Each unit that needs an inline function has its own copy, but all must share one variable.
        if (!global->hasLinkOnceLinkage() || llvm::isa<llvm::GlobalVariable>(global))
          symbols.exports.push_back({symbol, global->isWeakForLinker()});
      }
    }
  }
  return symbols;
}

bool UsesOwnLibraries(const Reach& reach) {
  return llvm::any_of(reach.declarations, [](const clang::Decl* declaration) {
    const clang::SourceManager& sources = declaration->getASTContext().getSourceManager();
    const clang::SourceLocation location = sources.getExpansionLoc(declaration->getLocation());
    if (location.isInvalid() || IsSubmitted(sources, location)) return false;
    const llvm::StringRef path = sources.getFilename(location);
    if (path.starts_with(hub::kHeaderRoot)) return path.contains("curand");
    return path.contains("/cub/") || path.contains("/thrust/") || path.contains("/include/cuda/");
  });
}

bool UsesStandIns(const Reach& reach) {
  const std::string folder = BuiltInPath("hyb/torch/");
  return llvm::any_of(reach.declarations, [&](const clang::Decl* declaration) {
    const clang::SourceManager& sources = declaration->getASTContext().getSourceManager();
    return sources.getFilename(sources.getExpansionLoc(declaration->getLocation())).starts_with(folder);
  });
}

bool UsesImages(const Reach& reach) {
  return llvm::any_of(reach.declarations, [](const clang::Decl* declaration) {
    const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(declaration->getDeclContext());
    return space != nullptr && llvm::isa<clang::FunctionDecl>(declaration) && space->getName() == "images" &&
           space->getQualifiedNameAsString() == "__hyb::images";
  });
}

bool HasImageAssembly(const llvm::Function& kernel) {
  const auto names_image = [](const ptx::Token& token) {
    const auto [name, rest] = llvm::StringRef(token.text).split('.');
    return !rest.empty() && llvm::is_contained({"tex", "tld4", "txq", "suld", "sust", "sured", "suq"}, name);
  };
  return llvm::any_of(GlobalsBehind<llvm::Function>(kernel), [&](const llvm::Function* function) {
    return llvm::any_of(llvm::instructions(*function), [&](const llvm::Instruction& instruction) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      const auto* assembly = call != nullptr ? llvm::dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
      return assembly != nullptr && llvm::any_of(ptx::Tokenize(assembly->getAsmString()), names_image);
    });
  });
}

Source WithoutSystemHeaders(Source source) {
  if (!source.unit) return source;
  std::erase_if(source.headers, [&](const SourceFile& header) { return IsSystemHeader(source, header.path); });
  return source;
}

}  // namespace hyb::front::cuda
