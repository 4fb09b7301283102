#include "compiler/front/spirv/slang/compile.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Path.h>

#include <set>

#include "compiler/front/spirv/slang/hlsl.h"
#include "compiler/front/spirv/slang/hlsl_library.h"
#include "compiler/front/spirv/slang/tidy.h"
#include "compiler/front/text/preprocess.h"

namespace hyb::front::spirv {
namespace {

constexpr int kRedefinition = 30201;
constexpr int kInternalError = 99997;
constexpr std::size_t kMaxMessageBytes = 8192;

// Slang cannot keep some kinds of unused resource. A client then has no name to give them by, and needs none.
absl::StatusOr<SlangOutput> Run(const Source& source, std::string_view wanted, SlangOptions options) {
  HYB_ASSIGN_OR_RETURN(SlangOutput output, RunSlang(source, wanted, options));
  if (llvm::none_of(output.messages, [](const SlangMessage& it) { return it.code == kInternalError; })) return output;
  options.keep_unused = false;
  return RunSlang(source, wanted, options);
}

absl::StatusOr<SlangOutput> RunOnTokens(const text::Preprocessed& code, std::string_view wanted, bool narrow_minimums) {
  HYB_ASSIGN_OR_RETURN(Hlsl hlsl, Hlsl::Translate(code, narrow_minimums));
  while (true) {
    // Slang would take a name like `x.comp` for GLSL's. Messages get their names from the text's `#line`.
    HYB_ASSIGN_OR_RETURN(SlangOutput output, Run({.main = {"main.hlsl", hlsl.Text()}}, wanted,
                                                 {.row_major = hlsl.row_major(), .unscoped_enums = true}));
    if (!output.failed) return output;
    if (hlsl.MarkMutatingMethods(output.messages)) continue;
    for (SlangMessage& message : output.messages) {
      if (message.text.find(kScalarInCast) == std::string::npos) continue;
      message.text = "of scalars, only a plain 0 can be cast to a struct or an array here; give each member";
    }
    if (!hlsl.BeLenient()) return output;
  }
}

bool HasNarrowBuffers(const SlangEntry& entry) {
  const absl::StatusOr<Binary> module = Parse(entry.words);
  return module.ok() && llvm::any_of(module->instructions, [](const Instruction& it) {
           return it.opcode == spv::OpCapability && it[0] >= spv::CapabilityStorageBuffer16BitAccess &&
                  it[0] <= spv::CapabilityStoragePushConstant16;
         });
}

absl::StatusOr<SlangOutput> RunOnHlsl(const Source& source, std::string_view wanted, std::string& log) {
  // As DXC defines them for a compute shader.
  const Define predefined[] = {{"__HLSL_VERSION", "2021"},
                               {"__SHADER_STAGE_COMPUTE", "5"},
                               {"__SHADER_TARGET_STAGE", "5"},
                               {"__SHADER_TARGET_MAJOR", "6"},
                               {"__SHADER_TARGET_MINOR", "6"}};
  HYB_ASSIGN_OR_RETURN(const text::Preprocessed code, text::Preprocess(source, predefined, log));
  HYB_ASSIGN_OR_RETURN(SlangOutput output, RunOnTokens(code, wanted, /*narrow_minimums=*/false));
  if (llvm::none_of(output.messages, [](const SlangMessage& it) { return it.code == kRedefinition; })) return output;
  // Overloads may differ only in `min16float` and `float`. That type may have 16 bits, but not in a buffer.
  HYB_ASSIGN_OR_RETURN(SlangOutput narrow, RunOnTokens(code, wanted, /*narrow_minimums=*/true));
  return llvm::any_of(narrow.entries, HasNarrowBuffers) ? output : narrow;
}

absl::StatusOr<SlangOutput> RunOnSlang(const Source& source, std::string_view wanted) {
  const Define predefined[] = {{"__SLANG__", "1"}};
  // Modules that it may import count too.
  Source whole = source;
  for (const SourceFile& file : source.headers) {
    if (file.path.ends_with(".slang"))
      whole.main.content += fmt::format("\n#include \"{}\"", llvm::sys::path::filename(file.path).str());
    whole.include_directories.push_back(llvm::sys::path::parent_path(file.path).str());
  }
  HYB_RETURN_IF_ERROR(text::CheckExpansion(whole, predefined));
  return Run(source, wanted, {});
}

// The errors or the warnings, each once, as "file:line:column: error: what".
std::string Format(const Source& source, const std::vector<SlangMessage>& messages, bool errors) {
  std::string text;
  std::set<std::string> seen;
  for (const SlangMessage& message : messages) {
    if (message.error != errors || text.size() > kMaxMessageBytes) continue;
    // After an error with a place, those without one only say that compilation has ended.
    if (errors && message.line == 0 && !text.empty()) continue;
    const std::string place =
        message.line == 0 ? source.main.path : fmt::format("{}:{}:{}", message.file, message.line, message.column);
    const std::string line = fmt::format("{}: {}: {}\n", place, errors ? "error" : "warning", message.text);
    if (seen.insert(line).second) text += line;
  }
  return text;
}

}  // namespace

absl::StatusOr<std::vector<SlangEntry>> CompileWithSlang(const Source& source, std::string_view wanted,
                                                         std::string& log) {
  HYB_ASSIGN_OR_RETURN(SlangOutput output, source.language == Language::kSlang ? RunOnSlang(source, wanted)
                                                                               : RunOnHlsl(source, wanted, log));
  if (output.failed) {
    const std::string errors = Format(source, output.messages, /*errors=*/true);
    if (errors.empty()) return Internal("{}: error: Slang's compiler failed, and gave no reason", source.main.path);
    return InvalidArgument("{}", llvm::StringRef(errors).rtrim().str());
  }
  log += Format(source, output.messages, /*errors=*/false);
  for (SlangEntry& entry : output.entries) {
    if (entry.words.empty()) continue;
    HYB_ASSIGN_OR_RETURN(Binary module, Parse(entry.words));
    RestoreNames(module);
    RepairCode(module);
    entry.words = Serialize(module);
  }
  return std::move(output.entries);
}

}  // namespace hyb::front::spirv
