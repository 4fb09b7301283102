#include "compiler/front/cuda/nvrtc/preamble.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "compiler/front/cuda/parse/file_system.h"
#include "compiler/front/cuda/parse/libraries.h"

namespace hyb::front::cuda {
namespace {

using clang::IdentifierInfo;
using llvm::StringRef;

struct Provider {
  llvm::StringLiteral header;
  llvm::StringLiteral names;
};

// Where libcu++ has the names of namespace std. What is in no row is taken to be in the first two.
constexpr Provider kStandardProviders[] = {
    {"cuda/std/type_traits", "conditional conditional_t enable_if enable_if_t is_same is_same_v"},
    {"cuda/std/utility", "make_pair pair"},
    {"cuda/std/array", "array"},
    {"cuda/std/bit",
     "bit_cast bit_ceil bit_floor bit_width byteswap countl_zero countr_zero has_single_bit popcount rotl rotr"},
    {"cuda/std/complex", "complex"},
    {"cuda/std/cstddef", "byte nullptr_t"},
    {"cuda/std/functional", "equal_to greater invoke less minus multiplies plus"},
    {"cuda/std/limits", "numeric_limits"},
    {"cuda/std/optional", "nullopt optional"},
    {"cuda/std/span", "span"},
    {"cuda/std/tuple", "make_tuple tie tuple"},
};

// The device side of cub/cub.cuh.
constexpr llvm::StringLiteral kCubParts =
    "block/block_adjacent_difference block/block_discontinuity block/block_exchange block/block_histogram "
    "block/block_load block/block_merge_sort block/block_radix_rank block/block_radix_sort block/block_reduce "
    "block/block_run_length_decode block/block_scan block/block_shuffle block/block_store "
    "iterator/arg_index_input_iterator iterator/cache_modified_input_iterator iterator/cache_modified_output_iterator "
    "thread/thread_load thread/thread_operators thread/thread_reduce thread/thread_scan thread/thread_search "
    "thread/thread_sort thread/thread_store util_ptx util_type "
    "warp/warp_exchange warp/warp_load warp/warp_merge_sort warp/warp_reduce warp/warp_scan warp/warp_store";

// What the system's macros ask of clang. Older NVRTCs have no way to write these floats as constant expressions.
constexpr llvm::StringLiteral kBuiltins = R"(
#if __CUDACC_VER_MAJOR__ >= 13
#define __hyb_float(bits) __builtin_bit_cast(float, bits)
#else
#define __hyb_float(bits) __int_as_float(bits)
#endif
#define __builtin_inff() __hyb_float(0x7f800000)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_inf() double(__builtin_inff())
#define __builtin_huge_val() __builtin_inf()
#define __builtin_nanf(tag) __hyb_float(0x7fc00000)
#define __builtin_offsetof(Type, member) size_t(__INTADDR__(&((Type*)0)->member))
)";

// Not every libcu++ has <algorithm>.
constexpr llvm::StringLiteral kAlgorithms = R"(
template <class T> __device__ constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> __device__ constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }
template <class T> __device__ constexpr const T& clamp(const T& x, const T& low, const T& high) {
  return x < low ? low : high < x ? high : x;
}
)";

const Provider* ProviderOf(StringRef name) {
  const auto* found = llvm::find_if(kStandardProviders, [&](const Provider& provider) {
    return llvm::is_contained(llvm::split(provider.names, ' '), name);
  });
  return found == std::end(kStandardProviders) ? nullptr : found;
}

class Writer {
 public:
  Writer(const TranslationUnit& unit, const Outline& outline, const Selection& selection)
      : unit_(unit), preprocessor_(unit.compiler().getPreprocessor()), outline_(outline), selection_(selection) {}

  std::string Write() && {
    AddMacros();
    if (StringRef(text_).contains("__builtin_")) text_ += kBuiltins;
    for (const IdentifierInfo* name : selection_.names) AddTypedef(*name);
    AddHalfHeaders();
    AddCubHeaders();
    AddNamespaceStd();
    return std::move(text_);
  }

 private:
  bool IsSystems(clang::SourceLocation location) const {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    return sources.isInSystemHeader(location) || sources.isWrittenInBuiltinFile(location);
  }

  // What the system's or hyb's headers declare as `name` in the global namespace.
  const clang::NamedDecl* Global(const IdentifierInfo& name) const {
    for (const clang::NamedDecl* found : unit_.ast().getTranslationUnitDecl()->lookup(&name)) {
      if (IsSystems(found->getLocation())) return found;
    }
    return nullptr;
  }

  // The names that selected code writes after `std::`.
  llvm::SetVector<const IdentifierInfo*> StandardNames() const {
    llvm::SetVector<const IdentifierInfo*> members;
    const std::span<const clang::Token> tokens = outline_.tokens();
    for (std::size_t i = 2; i < tokens.size(); ++i) {
      const std::optional<std::size_t> item = outline_.ItemOf(i);
      if (item && selection_.items[*item] && tokens[i].is(clang::tok::identifier) &&
          tokens[i - 1].is(clang::tok::coloncolon) && tokens[i - 2].is(clang::tok::identifier) &&
          tokens[i - 2].getIdentifierInfo()->isStr("std")) {
        members.insert(tokens[i].getIdentifierInfo());
      }
    }
    return members;
  }

  bool Uses(StringRef name) const { return selection_.names.contains(preprocessor_.getIdentifierInfo(name)); }

  void Include(StringRef header) {
    if (included_.insert(header.str()).second)
      text_ += fmt::format("#if __has_include(<{0}>)\n#include <{0}>\n#endif\n", header.str());
  }

  // Constants such as FLT_MAX and M_PI. All that the files spell count, as a condition may test any of them.
  void AddMacros() {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    for (unsigned i = 0; i < sources.local_sloc_entry_size(); ++i) {
      const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(i);
      const auto start = clang::SourceLocation::getFromRawEncoding(entry.getOffset());
      if (!entry.isFile() || !IsSubmitted(sources, start)) continue;
      for (const clang::Token& token :
           IdentifiersIn(preprocessor_, {start, sources.getLocForEndOfFile(sources.getFileID(start))})) {
        const IdentifierInfo& name = *token.getIdentifierInfo();
        if (llvm::isUpper(name.getName().front()) || name.isStr("offsetof")) AddMacro(name);
      }
    }
  }

  void AddMacro(const IdentifierInfo& name) {
    const clang::MacroInfo* macro = preprocessor_.getMacroInfo(&name);
    if (macro == nullptr || macro->isBuiltinMacro() || macro->isVariadic() || !IsSystems(macro->getDefinitionLoc()) ||
        !macros_.insert(&name).second) {
      return;
    }
    // NVRTC reads its own CCCL.
    if (preprocessor_.getSourceManager().getFilename(macro->getDefinitionLoc()).starts_with(ToolkitHeaders())) return;
    std::string definition = name.getName().str();
    if (macro->isFunctionLike()) {
      definition +=
          "(" + llvm::join(llvm::map_range(macro->params(), std::mem_fn(&IdentifierInfo::getName)), ", ") + ")";
    }
    for (const clang::Token& token : macro->tokens()) {
      definition += ' ' + preprocessor_.getSpelling(token);
      if (token.is(clang::tok::identifier)) AddMacro(*token.getIdentifierInfo());
    }
    text_ += fmt::format("#ifndef {}\n#define {}\n#endif\n", name.getName().str(), definition);
  }

  // Such as uint32_t and uint.
  void AddTypedef(const IdentifierInfo& name) {
    const auto* alias = llvm::dyn_cast_or_null<clang::TypedefNameDecl>(Global(name));
    if (alias == nullptr || !alias->getUnderlyingType()->isBuiltinType()) return;
    std::string type = alias->getUnderlyingType().getCanonicalType().getAsString();
    // libcu++ may follow, and under NVRTC it has `long long` for <cstdint>'s widest.
    if (name.getName().contains("int") && (type == "long" || type == "unsigned long")) type += " long";
    text_ += fmt::format("typedef {} {};\n", type, name.getName().str());
  }

  // Those that came in through a header for the host, such as cublas_v2.h.
  void AddHalfHeaders() {
    for (const auto& [header, word] : {std::pair("cuda_fp16.h", "half"), std::pair("cuda_bf16.h", "bfloat16")}) {
      const bool used =
          llvm::any_of(selection_.names, [&](const IdentifierInfo* name) { return name->getName().contains(word); });
      if (used && llvm::is_contained(unit_.trace().indirect_includes, header)) Include(header);
    }
  }

  void AddCubHeaders() {
    if (!Uses("cub") ||
        llvm::none_of(unit_.trace().includes, [](const Trace::Include& include) { return IsCubForHost(include.name); }))
      return;
    for (const StringRef part : llvm::split(kCubParts, ' ')) Include(fmt::format("cub/{}.cuh", part.str()));
  }

  void AddNamespaceStd() {
    const llvm::SetVector<const IdentifierInfo*> qualified = StandardNames();
    std::string members;
    bool algorithms = false;
    const std::size_t includes_before = included_.size();
    for (const IdentifierInfo* name : selection_.names) {
      // A name may also come through `using namespace std`.
      if (const Provider* provider = Uses("std") ? ProviderOf(name->getName()) : nullptr) {
        Include(provider->header);
      } else if (!qualified.contains(name)) {
        continue;
      } else if (name->isStr("min") || name->isStr("max") || name->isStr("clamp")) {
        algorithms = true;
      } else if (Global(*name) != nullptr) {
        members += fmt::format("using ::{};\n", name->getName().str());  // The C library's, which NVRTC has built in.
      } else {
        for (const Provider& general : llvm::ArrayRef(kStandardProviders).take_front(2)) Include(general.header);
      }
    }
    if (algorithms) members += kAlgorithms;
    if (included_.size() > includes_before) members += "using namespace ::cuda::std;\n";
    text_ += fmt::format("namespace std {{\n{}}}\n", members);
  }

  const TranslationUnit& unit_;
  const clang::Preprocessor& preprocessor_;
  const Outline& outline_;
  const Selection& selection_;
  llvm::SmallPtrSet<const IdentifierInfo*, 16> macros_;
  std::set<std::string> included_;
  std::string text_;
};

}  // namespace

std::string MakePreamble(const TranslationUnit& unit, const Outline& outline, const Selection& selection) {
  return Writer(unit, outline, selection).Write();
}

}  // namespace hyb::front::cuda
