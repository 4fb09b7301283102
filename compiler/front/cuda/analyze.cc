#include <clang/AST/Attr.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeWriter.h>

#include "base/abi/heap.h"
#include "compiler/front/cuda/assembly/assembly.h"
#include "compiler/front/cuda/front.h"
#include "compiler/front/cuda/judge/faults.h"
#include "compiler/front/cuda/judge/kernels.h"
#include "compiler/front/cuda/judge/reach.h"
#include "compiler/front/cuda/lower/arithmetic.h"
#include "compiler/front/cuda/lower/describe.h"
#include "compiler/front/cuda/lower/emit.h"
#include "compiler/front/cuda/lower/function_pointers.h"
#include "compiler/front/cuda/lower/globals_behind.h"
#include "compiler/front/cuda/lower/habits.h"
#include "compiler/front/cuda/lower/indices.h"
#include "compiler/front/cuda/lower/limits.h"
#include "compiler/front/cuda/lower/variables.h"
#include "compiler/front/cuda/lower/virtual_tables.h"
#include "compiler/front/cuda/nvrtc/blanking.h"
#include "compiler/front/cuda/nvrtc/notes.h"
#include "compiler/front/cuda/nvrtc/preamble.h"
#include "compiler/front/cuda/nvrtc/selection.h"
#include "compiler/front/cuda/parse/libraries.h"
#include "compiler/front/cuda/parse/outline.h"
#include "compiler/front/cuda/parse/template_keywords.h"
#include "compiler/front/cuda/parse/toolkit.h"
#include "compiler/front/cuda/parse/translation_unit.h"
#include "compiler/front/cuda/program/contents.h"
#include "compiler/front/cuda/program/link.h"

namespace hyb::front::cuda {
namespace {

// A kernel, variable or class to generate code for. A class, and a kernel that clang could not read, has no
// declaration.
struct Root {
  const clang::NamedDecl* declaration = nullptr;
  Reach reach;
  absl::Status problem;  // Why there is no code for it.
};

bool IsOperatorNew(const clang::Decl* declaration) {
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
  return function != nullptr &&
         llvm::is_contained({clang::OO_New, clang::OO_Array_New}, function->getOverloadedOperator());
}

class Analyzer {
 public:
  // A unit has a `private_suffix`, for the symbols that other units may have too.
  Analyzer(const Source& source, const TranslationUnit& unit, DeviceKind kind,
           std::optional<std::string> private_suffix)
      : source_(source),
        unit_(unit),
        kind_(kind),
        private_suffix_(std::move(private_suffix)),
        outline_(unit),
        faults_(unit, outline_) {}

  absl::StatusOr<Analysis> Analyze(std::string_view entry) && {
    HYB_ASSIGN_OR_RETURN(const std::vector<Kernel> kernels, AddRoots(entry));
    HYB_ASSIGN_OR_RETURN(std::unique_ptr<llvm::Module> module, EmitWhatCompiles());
    if (!entry.empty() && AddOtherKernels(kernels, *module)) {
      HYB_ASSIGN_OR_RETURN(module, EmitWhatCompiles());
    }
    if (private_suffix_) SetFunctionsApart(*module, Reached(roots_), *private_suffix_);
    analysis_.variables = MarkVariables(*module, Reached(roots_), may_share_objects_, private_suffix_);
    HYB_RETURN_IF_ERROR(ApplyLimits(source_, *module, analysis_.variables));
    DefineIndices(*module);
    DefineArithmetic(*module, source_);
    llvm::raw_string_ostream bitcode(notes_.bitcode);
    llvm::WriteBitcodeToFile(*module, bitcode);

    if (kind_ == DeviceKind::kCuda) notes_.source = WithoutSystemHeaders(source_);
    for (const auto& [kernel, root] : llvm::zip(kernels, roots_)) AddEntry(kernel, root, *module);
    if (!source_.unit && (!entry.empty() || !HasKernelTemplates(outline_)))
      HYB_RETURN_IF_ERROR(CheckAnythingCompiles());
    analysis_.log = Warnings();
    analysis_.intermediate = Encode(notes_);
    return std::move(analysis_);
  }

  // Whether an error counts against any of the kernels that `entry` asks for.
  bool FindsFaults(std::string_view entry) && {
    return !AddRoots(entry).ok() || llvm::any_of(roots_, [](const Root& root) { return !root.problem.ok(); });
  }

  absl::StatusOr<UnitSymbols> Check() && {
    HYB_ASSIGN_OR_RETURN(const std::vector<Kernel> kernels, AddRoots(""));
    HYB_ASSIGN_OR_RETURN(const std::unique_ptr<llvm::Module> module, EmitWhatCompiles());
    llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>> problems;
    for (const auto& [index, root] : llvm::enumerate(roots_)) {
      // nvcc only warns of a function for both sides that calls the host's, until a kernel needs it.
      const auto* function = llvm::dyn_cast_if_present<clang::FunctionDecl>(root.declaration);
      if (function != nullptr && function->hasAttr<clang::CUDAHostAttr>()) continue;
      absl::Status problem = root.problem;
      if (index < kernels.size()) problem.Update(SignatureOf(kernels[index], root).status());
      if (!problem.ok()) problems.insert(Message(problem));
    }
    if (!problems.empty()) return InvalidArgument("{}", llvm::join(problems, "\n"));
    return ListSymbols(unit_, *module, Reached(roots_), source_.unit->relocatable);
  }

 private:
  absl::StatusOr<std::vector<Kernel>> AddRoots(std::string_view entry) {
    if (const std::optional<std::size_t> brace = outline_.unclosed()) {
      return InvalidArgument(
          "{}", RenderError(unit_.compiler(), outline_.tokens()[*brace].getLocation(), "this '{' is never closed"));
    }
    std::vector<Kernel> kernels;
    UnitContents contents;
    if (source_.unit) {
      contents = ListContents(unit_.ast(), source_.unit->relocatable);
      for (const clang::FunctionDecl* kernel : contents.kernels) kernels.push_back({QualifiedName(*kernel), kernel});
    } else {
      HYB_ASSIGN_OR_RETURN(kernels, FindKernels(outline_, faults_, entry));
    }
    for (const Kernel& kernel : kernels) {
      kernel.function != nullptr ? AddRoot(*kernel.function) : roots_.push_back({.problem = kernel.problem});
    }
    for (const clang::NamedDecl* other : contents.others) AddRoot(*other);
    if (!source_.unit) AddVariables();
    may_share_objects_ = source_.unit ? kernels.size() > 1 || source_.unit->relocatable : CountKernels(outline_) > 1;
    // What `new` builds may outlive the launch.
    may_share_objects_ = may_share_objects_ || llvm::any_of(Reached(roots_), IsOperatorNew);
    if (may_share_objects_) AddDynamicClasses();
    return kernels;
  }

  void AddRoot(const clang::NamedDecl& declaration) {
    Reach reach = ReachOf(declaration);
    absl::Status problem = faults_.Of(reach);
    roots_.push_back({&declaration, std::move(reach), std::move(problem)});
  }

  // A client may set a variable for a kernel that it has yet to name, so all are listed.
  void AddVariables() {
    for (const Item& item : outline_.items()) {
      for (const clang::NamedDecl* declaration : item.declarations) {
        const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
        if (variable != nullptr && IsModuleVariable(*variable) && !variable->getType()->isIncompleteType())
          AddRoot(*variable);
      }
    }
  }

  // A kernel that knows a class with virtual functions may be given an object of any other.
  void AddDynamicClasses() {
    const auto is_dynamic = [](const clang::Decl* declaration) {
      const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(declaration);
      return record != nullptr && record->hasDefinition() && record->isDynamicClass();
    };
    if (llvm::none_of(Reached(roots_), is_dynamic)) return;
    for (const clang::CXXRecordDecl* record : DynamicClasses(outline_)) {
      Reach reach = ReachOfObject(*record);
      if (faults_.Of(reach).ok()) roots_.push_back({nullptr, std::move(reach)});
    }
  }

  // A kernel that calls through a pointer may be given any that the others make. Tells whether any was added.
  bool AddOtherKernels(llvm::ArrayRef<Kernel> named, const llvm::Module& module) {
    const auto calls_through_pointers = [&](const Kernel& kernel) {
      const llvm::Function* code =
          kernel.function != nullptr ? module.getFunction(SymbolOf(*kernel.function)) : nullptr;
      return code != nullptr && CallsThroughPointers(*code);
    };
    if (llvm::none_of(named, calls_through_pointers)) return false;
    const std::size_t before = roots_.size();
    for (const Kernel& other : FindKernels(outline_, faults_, "").value_or(std::vector<Kernel>())) {
      if (other.function != nullptr && std::ranges::count(named, other.function, &Kernel::function) == 0)
        AddRoot(*other.function);
    }
    return roots_.size() > before;
  }

  static std::vector<clang::Decl*> Reached(llvm::ArrayRef<Root> roots) {
    llvm::SetVector<clang::Decl*, std::vector<clang::Decl*>> reached;
    for (const Root& root : roots) {
      if (root.problem.ok()) reached.set_union(root.reach.declarations);
    }
    return reached.takeVector();
  }

  absl::StatusOr<std::unique_ptr<llvm::Module>> EmitSound(llvm::ArrayRef<Root> roots) {
    std::vector<const clang::Decl*> sound;
    for (const Root& root : roots) {
      if (root.problem.ok() && root.declaration != nullptr) sound.push_back(root.declaration);
    }
    return Emit(unit_, sound, Reached(roots), context_);
  }

  // A few errors show only when code is generated. Then each root is tried alone.
  absl::StatusOr<std::unique_ptr<llvm::Module>> EmitWhatCompiles() {
    if (auto module = EmitSound(roots_); module.ok()) return module;
    for (Root& root : roots_) root.problem.Update(EmitSound(root).status());
    return EmitSound(roots_);
  }

  absl::StatusOr<Signature> SignatureOf(const Kernel& kernel, const Root& root) const {
    HYB_RETURN_IF_ERROR(kernel.problem);
    const auto untyped = faults_.OfParameters(*kernel.function);
    if (!untyped.ok()) return kind_ == DeviceKind::kCuda || root.problem.ok() ? untyped.status() : root.problem;
    return DescribeKernel(*kernel.function, *untyped);
  }

  void AddEntry(const Kernel& kernel, const Root& root, llvm::Module& module) {
    absl::StatusOr<Signature> signature = SignatureOf(kernel, root);
    Entry& entry = analysis_.entries.emplace_back(Entry{signature.value_or(Signature()), "", signature.status()});
    entry.signature.name = kernel.name;
    if (!signature.ok()) return;
    entry.symbol = SymbolOf(*kernel.function);
    if (!kernel.function->isExternallyVisible()) entry.symbol += private_suffix_.value_or("");
    llvm::Function* code = root.problem.ok() ? module.getFunction(entry.symbol) : nullptr;
    entry.signature.dynamic_shared = code != nullptr && UsesDynamicShared(*code);
    // A program's launches leave nothing to the server.
    if (code != nullptr && !source_.unit) NoteHabits(*code, entry.signature);
    if (kind_ != DeviceKind::kCuda) {
      entry.problem = root.problem;
      if (code != nullptr) SetSlots(VariablesUsedBy(*code), entry);
      return;
    }
    KernelNotes& notes = notes_.kernels[entry.symbol] = {root.problem, NvrtcObstacle(root, code)};
    if (code != nullptr && !notes.obstacle.empty()) return SetSlots(VariablesUsedBy(*code), entry);
    const Selection selection = Select(unit_, outline_, *kernel.function);
    SetSlots(VariablesForNvrtc(code, selection), entry);
    notes.preamble = MakePreamble(unit_, outline_, selection);
    notes.edits = PlanBlanking(notes_.source, unit_, outline_, selection);
  }

  // NVRTC's code has a heap of the driver's, and addresses of functions that mean nothing in another kernel.
  bool SharesWithTheHub(const llvm::Function& code) const {
    if (llvm::is_contained(VariablesUsedBy(code), abi::kHeapVariable)) return true;
    const auto passes_functions = [](const llvm::GlobalVariable& global) {
      return !VariableName(global).empty() && HoldsFunctions(global);
    };
    return (may_share_objects_ || source_.unit || llvm::any_of(code.getParent()->globals(), passes_functions)) &&
           HandlesAddresses(code);
  }

  static bool MayCallOthersAddresses(const llvm::Function& code) {
    return llvm::any_of(code.getParent()->globals(),
                        [&](const llvm::GlobalVariable& global) {
                          return !VariableName(global).empty() && HoldsFunctions(global) &&
                                 (!global.isConstant() || IsVirtualTable(global));
                        }) &&
           HandlesAddresses(code);
  }

  std::string NvrtcObstacle(const Root& root, const llvm::Function* code) const {
    if (UsesImages(root.reach) || (code != nullptr && HasImageAssembly(*code)))
      return "hyb's textures and surfaces are not the hardware's";
    if (UsesStandIns(root.reach)) return "it uses PyTorch's types, of which only hyb has a definition";
    if (code != nullptr && SharesWithTheHub(*code)) {
      const std::unique_ptr<llvm::Module> followed = WithCallsFollowed(*code);
      llvm::Function& own = *followed->getFunction(code->getName());
      // One that only NVRTC can compile keeps to itself, unless it would call what others have left.
      if (SharesWithTheHub(own) &&
          (MayCallOthersAddresses(own) || assembly::TryLower(*followed, GlobalsBehind<llvm::Function>(own))))
        return "it shares the heap, or addresses of functions, with other kernels";
    }
    if (!source_.unit) return "";
    if (!source_.unit->forced_includes.empty()) return "its file is compiled with a forced include";
    return UsesOwnLibraries(root.reach) ? "it uses a library of which the program has its own copy" : "";
  }

  // NVRTC may see uses that clang did not: in a body with errors, or in code for another architecture.
  std::vector<std::string> VariablesForNvrtc(const llvm::Function* code, const Selection& selection) const {
    std::vector<std::string> names = code != nullptr ? VariablesUsedBy(*code) : std::vector<std::string>();
    for (const Root& root : roots_) {
      if (!llvm::isa_and_present<clang::VarDecl>(root.declaration) ||
          !selection.names.contains(root.declaration->getIdentifier()))
        continue;
      const auto variable = std::ranges::find(analysis_.variables, SymbolOf(*root.declaration), &Variable::symbol);
      if (variable != analysis_.variables.end() && !llvm::is_contained(names, variable->name))
        names.push_back(variable->name);
    }
    return names;
  }

  // Where every kernel has a compile error, so has the source.
  absl::Status CheckAnythingCompiles() const {
    const auto has_error = [](const Entry& entry) { return absl::IsInvalidArgument(entry.problem); };
    if (analysis_.entries.empty()) return faults_.OfSource();
    const bool overloads_remain =
        absl::IsInvalidArgument(analysis_.entries.front().problem) && roots_.front().problem.ok();
    if (overloads_remain || !llvm::all_of(analysis_.entries, has_error)) return absl::OkStatus();
    return analysis_.entries.front().problem;
  }

  std::string Warnings() const {
    std::set<const Diagnostic*> warnings;
    for (const Root& root : roots_) {
      if (root.problem.ok()) llvm::copy(faults_.Warnings(root.reach), std::inserter(warnings, warnings.end()));
    }
    std::string text;
    for (const Diagnostic* warning : warnings) text += warning->text;
    return text;
  }

  const Source& source_;
  const TranslationUnit& unit_;
  const DeviceKind kind_;
  const std::optional<std::string> private_suffix_;
  const Outline outline_;
  const Faults faults_;
  llvm::LLVMContext context_;
  std::vector<Root> roots_;  // The kernels come first.
  bool may_share_objects_ = false;
  Notes notes_;
  Analysis analysis_;
};

absl::StatusOr<std::unique_ptr<TranslationUnit>> ParseAndRepair(Source& source, std::string_view entry, DeviceKind kind,
                                                                bool with_cccl = false) {
  // One repair may bring the next to light.
  constexpr int kMaxRounds = 4;
  for (int round = 1;; ++round) {
    HYB_ASSIGN_OR_RETURN(auto unit, TranslationUnit::Parse(source, entry, kind, with_cccl));
    if (round == kMaxRounds || !AddTemplateKeywords(*unit, source)) return unit;
  }
}

// CCCL takes seconds to read, and many files include it only for their host code.
absl::StatusOr<std::unique_ptr<TranslationUnit>> ParseWithWhatKernelsNeed(Source& source, std::string_view entry,
                                                                          DeviceKind kind) {
  HYB_ASSIGN_OR_RETURN(auto unit, ParseAndRepair(source, entry, kind));
  const bool lacks_cccl = llvm::any_of(unit->trace().includes, [](const Trace::Include& include) {
    return !include.found && IsCcclHeader(include.name);
  });
  if (!lacks_cccl || !Analyzer(source, *unit, kind, std::nullopt).FindsFaults(entry)) return unit;
  Source repaired = source;
  auto fuller = ParseAndRepair(repaired, entry, kind, /*with_cccl=*/true);
  // NVRTC has a copy of its own, which may be of another version.
  if (!fuller.ok() && kind == DeviceKind::kCuda) return unit;
  source = std::move(repaired);
  return fuller;
}

absl::StatusOr<Analysis> AnalyzeUnit(Source source, DeviceKind kind, std::string private_suffix) {
  HYB_ASSIGN_OR_RETURN(const auto unit, ParseAndRepair(source, "", kind));
  return Analyzer(source, *unit, kind, std::move(private_suffix)).Analyze("");
}

absl::StatusOr<Analysis> AnalyzeLinked(Source first, DeviceKind kind) {
  std::vector<Source> others = std::exchange(first.unit->linked, {});
  // Their bitcode is all that is kept of them, so none is made ready for NVRTC.
  std::vector<Analysis> analyses;
  HYB_ASSIGN_OR_RETURN(analyses.emplace_back(), AnalyzeUnit(first, DeviceKind::kCpu, ""));
  for (Source& other : others) {
    llvm::append_range(other.headers, first.headers);
    const std::string suffix = fmt::format("@{}", analyses.size());
    HYB_ASSIGN_OR_RETURN(analyses.emplace_back(), AnalyzeUnit(std::move(other), DeviceKind::kCpu, suffix));
  }
  return Link(std::move(analyses), kind);
}

}  // namespace

absl::StatusOr<Analysis> Analyze(const Source& submitted, std::string_view entry, DeviceKind kind) {
  if (submitted.unit) {
    if (!entry.empty()) return NotFound("no kernel {}: a unit has only those that its module lists", entry);
    return submitted.unit->linked.empty() ? AnalyzeUnit(submitted, kind, "") : AnalyzeLinked(submitted, kind);
  }
  Source source = WithoutToolkit(submitted);
  HYB_ASSIGN_OR_RETURN(const auto unit, ParseWithWhatKernelsNeed(source, entry, kind));
  return Analyzer(source, *unit, kind, std::nullopt).Analyze(entry);
}

absl::StatusOr<UnitSymbols> CheckUnit(Source& source) {
  HYB_ASSIGN_OR_RETURN(const auto unit, ParseAndRepair(source, "", DeviceKind::kCpu));
  return Analyzer(source, *unit, DeviceKind::kCpu, "").Check();
}

}  // namespace hyb::front::cuda
