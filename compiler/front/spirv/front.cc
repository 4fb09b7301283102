#include "compiler/front/spirv/front.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <spirv-tools/optimizer.hpp>

#include <algorithm>

#include "compiler/front/spirv/binary.h"
#include "compiler/front/spirv/interface/interface.h"
#include "compiler/front/spirv/interface/specialize.h"
#include "compiler/front/spirv/reader/read_shader.h"
#include "compiler/front/spirv/slang/compile.h"
#include "compiler/front/spirv/source/headers.h"
#include "compiler/front/spirv/source/open_gl.h"
#include "compiler/front/spirv/source/shaderc.h"
#include "compiler/front/text/preprocess.h"

// Analysis::intermediate holds a module for each entry, end to end. Entry::symbol is "offset+size" there, in bytes.
namespace hyb::front::spirv {
namespace {

std::string_view NameOfStage(std::uint32_t model) {
  switch (model) {
    case spv::ExecutionModelVertex: return "a vertex";
    case spv::ExecutionModelTessellationControl:
    case spv::ExecutionModelTessellationEvaluation: return "a tessellation";
    case spv::ExecutionModelGeometry: return "a geometry";
    case spv::ExecutionModelFragment: return "a fragment";
    case spv::ExecutionModelTaskNV:
    case spv::ExecutionModelTaskEXT: return "a task";
    case spv::ExecutionModelMeshNV:
    case spv::ExecutionModelMeshEXT: return "a mesh";
    default: return "a ray-tracing";
  }
}

absl::Status InFile(const absl::Status& status, const Source& source) {
  return status.ok() ? status : Annotate(status, source.main.path + ": error");
}

// Blocks in shared memory all start at one address, so to zero one is to zero the others, even if it is never used.
void ZeroAllSharedBlocks(Binary& binary) {
  const auto is_shared_block = [&](const Instruction& it) {
    if (it.opcode != spv::OpVariable || it[0] != spv::StorageClassWorkgroup) return false;
    const Id type = (*binary.Find(it.type))[1];
    return llvm::any_of(binary.instructions, [&](const Instruction& note) {
      return note.opcode == spv::OpDecorate && note[0] == type && note[1] == spv::DecorationBlock;
    });
  };
  if (llvm::none_of(binary.instructions, [&](const Instruction& it) { return it[1] != 0 && is_shared_block(it); }))
    return;
  for (auto it = binary.instructions.begin(); it != binary.instructions.end(); ++it) {
    if ((*it)[1] != 0 || !is_shared_block(*it)) continue;
    it->operands.push_back(binary.bound);
    it = binary.instructions.insert(it, {spv::OpConstantNull, (*binary.Find(it->type))[1], binary.bound++});
  }
}

// The module with `entry_point` and the functions that it reaches alone, and each decoration on its own target.
absl::StatusOr<Binary> Isolate(Binary binary, const Instruction& entry_point) {
  std::erase_if(binary.instructions, [&](const Instruction& instruction) {
    if (instruction.opcode == spv::OpEntryPoint) return instruction.operands != entry_point.operands;
    const bool mode = instruction.opcode == spv::OpExecutionMode || instruction.opcode == spv::OpExecutionModeId;
    return mode && instruction[0] != entry_point[1];
  });
  ZeroAllSharedBlocks(binary);
  const auto add_passes = [](spvtools::Optimizer& optimizer) {
    optimizer.RegisterPass(spvtools::CreateFlattenDecorationPass())
        .RegisterPass(spvtools::CreateEliminateDeadFunctionsPass());
  };
  HYB_ASSIGN_OR_RETURN(const Words words, Transform(Serialize(binary), add_passes));
  return Parse(words);
}

absl::Status Describe(const Source& source, const Binary& whole, const Instruction& entry_point, Sharing sharing,
                      Entry& entry, std::string& intermediate) {
  if (entry_point[0] != spv::ExecutionModelGLCompute) {
    return Unimplemented("{}: error: '{}' is {} shader, and hyb runs only compute shaders", source.main.path,
                         entry_point.StringAt(2), NameOfStage(entry_point[0]));
  }
  HYB_ASSIGN_OR_RETURN(Binary binary, Isolate(whole, entry_point));
  HYB_ASSIGN_OR_RETURN(entry.signature, ReadInterface(binary, source.main.path, sharing));
  const Words words = Serialize(binary);
  const std::size_t bytes = words.size() * sizeof(std::uint32_t);
  entry.symbol = fmt::format("{}+{}", intermediate.size(), bytes);
  intermediate.append(reinterpret_cast<const char*>(words.data()), bytes);
  return absl::OkStatus();
}

absl::Status CheckEntryExists(const Source& source, std::string_view wanted, const std::vector<std::string>& names) {
  if (wanted.empty() || llvm::is_contained(names, wanted)) return absl::OkStatus();
  return NotFound("{} has no entry point '{}'; it has {}", source.main.path, wanted, llvm::join(names, ", "));
}

absl::Status AddEntries(const Source& source, const Words& words, bool bindings_collide, std::string_view wanted,
                        Analysis& analysis) {
  HYB_RETURN_IF_ERROR(InFile(Validate(words), source));
  HYB_ASSIGN_OR_RETURN(const Binary binary, Parse(words));
  std::vector<const Instruction*> entry_points;
  for (const Instruction& instruction : binary.instructions) {
    if (instruction.opcode == spv::OpEntryPoint) entry_points.push_back(&instruction);
  }
  // Stages may share a name, which then means the compute shader.
  std::partition(entry_points.begin(), entry_points.end(),
                 [](const auto* it) { return (*it)[0] == spv::ExecutionModelGLCompute; });
  Sharing sharing = entry_points.size() > 1 ? Sharing::kUsedAliases : Sharing::kAliases;
  if (bindings_collide) sharing = Sharing::kCollision;

  std::vector<std::string> names;
  for (const Instruction* entry_point : entry_points) {
    const std::string name = entry_point->StringAt(2);
    if (llvm::is_contained(names, name)) continue;
    names.push_back(name);
    // Other stages are listed only where there is nothing else, so that a lone compute shader needs no name.
    const bool compute = (*entry_point)[0] == spv::ExecutionModelGLCompute;
    if (wanted.empty() ? !compute && !analysis.entries.empty() : name != wanted) continue;
    Entry& entry = analysis.entries.emplace_back();
    entry.problem = Describe(source, binary, *entry_point, sharing, entry, analysis.intermediate);
    entry.signature.name = name;
  }
  return CheckEntryExists(source, wanted, names);
}

absl::Status AddSlangEntries(const Source& source, std::string_view wanted, Analysis& analysis) {
  HYB_ASSIGN_OR_RETURN(const std::vector<SlangEntry> entries, CompileWithSlang(source, wanted, analysis.log));
  if (entries.empty()) {
    return InvalidArgument("{}: error: no function has [numthreads], so none is a compute shader", source.main.path);
  }
  std::vector<std::string> names;
  for (const auto& [name, words] : entries) {
    names.push_back(name);
    if (!words.empty()) HYB_RETURN_IF_ERROR(AddEntries(source, words, /*bindings_collide=*/true, wanted, analysis));
  }
  return CheckEntryExists(source, wanted, names);
}

absl::Status AddGlslEntry(const Source& source, std::string_view wanted, Analysis& analysis) {
  // Projects name their HLSL by its stage too. No GLSL has this attribute.
  if (llvm::Regex("\\[ *numthreads *\\(", llvm::Regex::IgnoreCase).match(source.main.content) &&
      !llvm::Regex("^ *# *version", llvm::Regex::Newline).match(PlainText(source.main.content))) {
    Source hlsl = source;
    hlsl.language = Language::kHlsl;
    return AddSlangEntries(hlsl, wanted, analysis);
  }
  std::vector<Define> predefined = {{"VULKAN", "100"}, {"__VERSION__", "460"}};
  // glslang has a macro for each profile and extension.
  const llvm::Regex known("GL_[[:alnum:]_]+");
  llvm::SmallVector<llvm::StringRef> found;
  for (llvm::StringRef rest = source.main.content; known.match(rest, &found);
       rest = rest.substr(found[0].end() - rest.begin())) {
    predefined.push_back({found[0].str(), "1"});
  }
  HYB_RETURN_IF_ERROR(text::CheckExpansion(source, predefined));
  const absl::StatusOr<Words> for_vulkan = CompileGlsl(source, analysis.log);
  if (for_vulkan.ok()) return AddEntries(source, *for_vulkan, /*bindings_collide=*/false, wanted, analysis);
  const llvm::Regex breaks_vulkans_rules("when using GLSL for Vulkan|require layout\\(binding");
  if (!breaks_vulkans_rules.match(Message(for_vulkan.status()))) return for_vulkan.status();
  HYB_ASSIGN_OR_RETURN(const Words words, CompileOpenGl(source, analysis.log));
  return AddEntries(source, words, /*bindings_collide=*/true, wanted, analysis);
}

absl::Status AddBinaryEntries(const Source& source, std::string_view wanted, Analysis& analysis) {
  const absl::StatusOr<Words> words = ToWords(source.main.content);
  HYB_RETURN_IF_ERROR(InFile(words.status(), source));
  return AddEntries(source, *words, /*bindings_collide=*/false, wanted, analysis);
}

}  // namespace

absl::StatusOr<Analysis> Analyze(const Source& source, std::string_view entry) {
  const auto add = source.language == Language::kSpirv  ? AddBinaryEntries
                   : source.language == Language::kGlsl ? AddGlslEntry
                                                        : AddSlangEntries;
  Analysis analysis;
  HYB_RETURN_IF_ERROR(add(source, entry, analysis));
  return analysis;
}

absl::StatusOr<std::vector<std::uint32_t>> Specialize(const Analysis& analysis, const Entry& entry,
                                                      const Variant& variant) {
  const auto [offset_text, size_text] = llvm::StringRef(entry.symbol).split('+');
  std::size_t offset = 0;
  std::size_t size = 0;
  if (!llvm::to_integer(offset_text, offset) || !llvm::to_integer(size_text, size)) {
    return Internal("the analysis holds no code for {}", entry.signature.name);
  }
  HYB_ASSIGN_OR_RETURN(const Words words, ToWords(llvm::StringRef(analysis.intermediate).substr(offset, size)));
  return SpecializeModule(words, entry.signature, variant);
}

absl::StatusOr<std::unique_ptr<llvm::Module>> ToHub(const std::vector<std::uint32_t>& shader,
                                                    const Signature& signature, bool guards_buffers,
                                                    llvm::LLVMContext& context, const Variant& variant) {
  HYB_ASSIGN_OR_RETURN(const Binary binary, Parse(shader));
  auto module = std::make_unique<llvm::Module>(signature.name, context);
  HYB_RETURN_IF_ERROR(ReadShader(binary, signature, variant, guards_buffers, *module));
  return module;
}

void WarmUp() {
  // Compiling anything makes glslang build its tables of built-in functions, which takes longer than most shaders.
  for (const char* text : {"#version 450\nvoid main() {}", "#version 460\nvoid main() {}"}) {
    Analyze({.language = Language::kGlsl, .main = {DefaultPath(Language::kGlsl), text}}, "").IgnoreError();
  }
}

void WarmUpSlang() {
  const char* const text = "RWStructuredBuffer<float> o; [numthreads(1, 1, 1)] void main() { o[0] *= 2; }";
  Analyze({.language = Language::kHlsl, .main = {DefaultPath(Language::kHlsl), text}}, "").IgnoreError();
}

}  // namespace hyb::front::spirv
