#include "compiler/front/cuda/judge/faults.h"

#include <clang/AST/DeclCXX.h>
#include <llvm/ADT/StringExtras.h>

#include "compiler/front/cuda/parse/libraries.h"

namespace hyb::front::cuda {
namespace {

constexpr std::size_t kMaxErrorsShown = 10;

bool IsError(const Diagnostic& diagnostic) { return diagnostic.kind != Diagnostic::Kind::kWarning; }

// Whether a class's layout may depend on this member of it.
bool MayBeField(const Item& item) {
  return item.declarations.empty() ? !item.function : llvm::any_of(item.declarations, llvm::IsaPred<clang::FieldDecl>);
}

// As in `texture<float, 2, cudaReadModeElementType> image;`.
bool NamesTextureReference(std::span<const clang::Token> tokens) {
  const llvm::StringRef name = tokens.front().getIdentifierInfo()->getName();
  const bool generic = tokens.size() > 1 && tokens[1].is(clang::tok::less);
  return (generic && (name == "texture" || name == "surface")) || name.starts_with("cudaReadMode") ||
         name.starts_with("cudaTextureType") || name.starts_with("cudaSurfaceType");
}

// Whether its body has a say in the types and constants of other code.
bool BodyMattersToUsers(const Item& item) {
  return !item.function || llvm::any_of(item.declarations, [](const clang::NamedDecl* declaration) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    return function == nullptr || function->isInvalidDecl() || function->isConstexpr();
  });
}

// Whether `item` specialises a template for a library's type, which `error` is about. No sound code can mean that one.
bool SpecializesForAbsentType(const Item& item, std::span<const clang::Token> tokens, std::size_t error) {
  if (error >= item.body || tokens[error].isNot(clang::tok::identifier) ||
      tokens[item.begin].isNot(clang::tok::kw_template))
    return false;
  const bool of_library = tokens[error + 1].is(clang::tok::coloncolon) ||
                          tokens[error - 1].is(clang::tok::coloncolon) ||
                          !CudaOnlyLibraryNamed(tokens[error].getIdentifierInfo()->getName()).empty();
  // It stands in the brackets of `struct Name<...>`.
  int depth = 0;
  for (std::size_t at = item.begin + 2; at < error; ++at) {
    const bool opens = tokens[at - 2].isOneOf(clang::tok::kw_struct, clang::tok::kw_class);
    if (tokens[at].is(clang::tok::less) && (depth > 0 || opens)) ++depth;
    if (tokens[at].is(clang::tok::greater) && depth > 0) --depth;
  }
  return of_library && depth > 0;
}

}  // namespace

Faults::Faults(const TranslationUnit& unit, const Outline& outline)
    : unit_(unit), outline_(outline), by_item_(outline.items().size()) {
  bool any = false;
  for (const Diagnostic& error : llvm::make_filter_range(unit.diagnostics(), IsError)) {
    for (const clang::Decl* instantiation : error.instantiations) by_instantiation_[instantiation].insert(&error);
    const std::optional<std::size_t> token = outline.TokenAt(error.location);
    const std::optional<std::size_t> item = token ? outline.ItemOf(*token) : std::nullopt;
    if (item) any |= Add(*item, {*token, &error});
  }
  while (any) any = Spread();
}

bool Faults::Add(std::size_t item, Fault fault) {
  std::vector<Fault>& faults = by_item_[item];
  if (llvm::is_contained(faults, fault)) return false;
  faults.push_back(fault);
  return true;
}

const Diagnostic* Faults::ErrorForUsers(std::size_t item) const {
  const Item& broken = outline_.items()[item];
  if (broken.host_function) return nullptr;
  const Item& outermost = broken.parent ? outline_.items()[*broken.parent] : broken;
  const auto is_its_argument = [&](const Fault& fault) {
    return SpecializesForAbsentType(outermost, outline_.tokens(), fault.token);
  };
  if (llvm::any_of(by_item_[broken.parent.value_or(item)], is_its_argument)) return nullptr;
  for (const Fault& fault : by_item_[item]) {
    if (fault.token < broken.body || BodyMattersToUsers(broken)) return fault.error;
  }
  return nullptr;
}

bool Faults::Spread() {
  // A member's name is looked for everywhere; any other, except behind `.` and `->`.
  llvm::DenseMap<const clang::IdentifierInfo*, const Diagnostic*> broken_names;
  llvm::DenseMap<const clang::IdentifierInfo*, const Diagnostic*> broken_members;
  bool changed = false;
  for (const auto& [index, item] : llvm::enumerate(outline_.items())) {
    const Diagnostic* error = ErrorForUsers(index);
    if (error == nullptr) continue;
    if (item.parent && MayBeField(item)) {
      changed |= Add(*item.parent, {item.begin, error});
      continue;
    }
    for (const clang::IdentifierInfo* name : item.names) {
      broken_names.try_emplace(name, error);
      if (item.parent) broken_members.try_emplace(name, error);
    }
  }
  for (const auto& [index, item] : llvm::enumerate(outline_.items())) {
    if (item.host_function) continue;
    for (const std::size_t token : outline_.References(index)) {
      const clang::Token& name = outline_.tokens()[token];
      const Diagnostic* error =
          (outline_.NamesMember(token) ? broken_members : broken_names).lookup(name.getIdentifierInfo());
      const auto declares = [&](const clang::Decl* declaration) {
        return declaration->getLocation() == name.getLocation();
      };
      if (error != nullptr && llvm::none_of(item.declarations, declares)) changed |= Add(index, {token, error});
    }
  }
  return changed;
}

std::vector<std::size_t> Faults::ItemsOf(const Reach& reach) const {
  llvm::SetVector<std::size_t, std::vector<std::size_t>> items;
  for (const clang::Decl* declaration : reach.declarations) {
    // An instantiation may stand where its template was first declared, and its body elsewhere.
    const clang::Stmt* body = declaration->getBody();
    for (const clang::SourceLocation location :
         {declaration->getLocation(), body != nullptr ? body->getBeginLoc() : clang::SourceLocation()}) {
      if (const std::optional<std::size_t> item = outline_.ItemAt(location)) items.insert(*item);
    }
  }
  return items.takeVector();
}

absl::Status Faults::NeedsCudaDevice(std::size_t item) const {
  if (by_item_[item].empty()) return absl::OkStatus();
  const std::span<const clang::Token> tokens = outline_.tokens();
  const auto refuse = [&](std::size_t token, std::string_view what) {
    return Unimplemented("{}", RenderError(unit_.compiler(), tokens[token].getLocation(), what));
  };
  const bool lacks_headers = !llvm::all_of(unit_.trace().includes, std::mem_fn(&Trace::Include::found));
  for (const Fault& fault : by_item_[item]) {
    // A library is named where the error arose, which may be in an alias.
    const std::optional<std::size_t> token = outline_.TokenAt(fault.error->location);
    if (!token || tokens[*token].isNot(clang::tok::identifier)) continue;
    const llvm::StringRef name = tokens[*token].getIdentifierInfo()->getName();
    if (NamesTextureReference(tokens.subspan(*token))) {
      return refuse(fault.token, "a texture or surface reference needs textures, and a CUDA older than 12");
    }
    if (const llvm::StringRef library = CudaOnlyLibraryNamed(name); lacks_headers && !library.empty()) {
      return refuse(fault.token, fmt::format("{} needs {}, which only CUDA devices have", name.str(), library.str()));
    }
  }
  // clang is stricter about these two than nvcc, and they would be refused even without its errors.
  for (std::size_t i = outline_.items()[item].begin; i < outline_.items()[item].end; ++i) {
    if (outline_.ItemOf(i) != item) continue;
    if (tokens[i].is(clang::tok::lesslessless))
      return refuse(i, "a launch from device code needs dynamic parallelism, which hyb does not have");
    const auto in_statement = [&](const Fault& fault) {
      return fault.token >= i && llvm::none_of(tokens.subspan(i, fault.token - i),
                                               [](const clang::Token& token) { return token.is(clang::tok::semi); });
    };
    if (tokens[i].is(clang::tok::kw_asm) && llvm::any_of(by_item_[item], in_statement)) {
      return refuse(i, "this inline assembly (PTX) has operands or a spelling that only a CUDA device takes");
    }
  }
  return absl::OkStatus();
}

absl::Status Faults::ToStatus(const Errors& errors) const {
  if (errors.empty()) return absl::OkStatus();
  std::vector<const Diagnostic*> sorted(errors.begin(), errors.end());
  llvm::sort(sorted);  // They lie in one vector, in the order that they came.
  std::string text;
  for (const Diagnostic* error : llvm::ArrayRef(sorted).take_front(kMaxErrorsShown)) text += error->text;
  if (sorted.size() > kMaxErrorsShown) text += fmt::format("and {} more errors\n", sorted.size() - kMaxErrorsShown);
  llvm::SetVector<llvm::StringRef> missing;
  for (const Trace::Include& include : unit_.trace().includes) {
    if (!include.found) missing.insert(include.name);
  }
  if (!missing.empty())
    text += "note: compiled without these headers, which were not found: " + llvm::join(missing, ", ");
  return InvalidArgument("{}", llvm::StringRef(text).rtrim().str());
}

absl::Status Faults::Of(const Reach& reach) const {
  Errors errors;
  for (const std::size_t item : ItemsOf(reach)) {
    HYB_RETURN_IF_ERROR(NeedsCudaDevice(item));
    for (const Fault& fault : by_item_[item]) errors.insert(fault.error);
  }
  for (const clang::Decl* declaration : reach.declarations) {
    errors.set_union(by_instantiation_.lookup(declaration->getCanonicalDecl()));
  }
  if (!errors.empty() || !reach.hole) return ToStatus(errors);
  // No error has been traced here, so it arose in a header of the system's, or in another kernel's instantiation.
  return InvalidArgument("{}\n{}",
                         RenderError(unit_.compiler(), *reach.hole, "this uses a declaration that has an error"),
                         Message(OfSource()));
}

absl::StatusOr<std::vector<const clang::ParmVarDecl*>> Faults::OfParameters(const clang::FunctionDecl& kernel) const {
  std::vector<const clang::ParmVarDecl*> pointers;
  Errors errors;
  const std::optional<std::size_t> name = outline_.TokenAt(kernel.getLocation());
  const std::optional<std::size_t> item = name ? outline_.ItemOf(*name) : std::nullopt;
  for (const Fault& fault : item ? llvm::ArrayRef(by_item_[*item]) : llvm::ArrayRef<Fault>()) {
    if (fault.token <= *name || fault.token >= outline_.items()[*item].body) continue;
    const auto* parameter = llvm::find_if(kernel.parameters(), [&](const clang::ParmVarDecl* candidate) {
      return outline_.TokenAt(candidate->getBeginLoc()) <= fault.token &&
             fault.token < outline_.TokenAt(candidate->getEndLoc());
    });
    if (parameter != kernel.param_end() && (*parameter)->getType()->isPointerType()) {
      pointers.push_back(*parameter);
    } else {
      errors.insert(fault.error);
    }
  }
  HYB_RETURN_IF_ERROR(ToStatus(errors));
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    const clang::CXXRecordDecl* record = parameter->getType()->getAsCXXRecordDecl();
    if (parameter->isInvalidDecl() && !llvm::is_contained(pointers, parameter))
      return Of({.hole = parameter->getLocation()});
    if (record != nullptr) HYB_RETURN_IF_ERROR(Of(ReachOf(*record)));
  }
  return pointers;
}

absl::Status Faults::OfItem(std::size_t item) const {
  Errors errors;
  for (const Fault& fault : by_item_[item]) errors.insert(fault.error);
  return ToStatus(errors);
}

absl::Status Faults::OfSource() const {
  Errors errors;
  for (const Diagnostic& error : llvm::make_filter_range(unit_.diagnostics(), IsError)) {
    const std::optional<std::size_t> item = outline_.ItemAt(error.location);
    if (!item || !outline_.items()[*item].host_function) errors.insert(&error);
  }
  return ToStatus(errors);
}

std::vector<const Diagnostic*> Faults::Warnings(const Reach& reach) const {
  const std::vector<std::size_t> items = ItemsOf(reach);
  std::vector<const Diagnostic*> warnings;
  for (const Diagnostic& diagnostic : unit_.diagnostics()) {
    if (!IsError(diagnostic) && llvm::is_contained(items, outline_.ItemAt(diagnostic.location))) {
      warnings.push_back(&diagnostic);
    }
  }
  return warnings;
}

}  // namespace hyb::front::cuda
