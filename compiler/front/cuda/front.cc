#include "compiler/front/cuda/front.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>

#include "compiler/front/cuda/lower/to_hub.h"
#include "compiler/front/cuda/nvrtc/blanking.h"
#include "compiler/front/cuda/nvrtc/notes.h"
#include "compiler/front/cuda/parse/file_system.h"
#include "compiler/front/cuda/parse/libraries.h"
#include "shaders/embedded.h"

namespace hyb::front::cuda {
namespace {

constexpr std::string_view kPreambleHeader = "hyb/preamble.h";

}  // namespace

absl::StatusOr<std::unique_ptr<llvm::Module>> ToHub(const Analysis& analysis, const Entry& entry,
                                                    llvm::LLVMContext& context) {
  HYB_RETURN_IF_ERROR(entry.problem);
  HYB_ASSIGN_OR_RETURN(Notes notes, DecodeNotes(analysis.intermediate));
  HYB_RETURN_IF_ERROR(notes.kernels[entry.symbol].hub_problem);
  auto module = llvm::parseBitcodeFile(llvm::MemoryBufferRef(notes.bitcode, entry.signature.name), context);
  if (!module) return Internal("damaged analysis: {}", llvm::toString(module.takeError()));
  HYB_RETURN_IF_ERROR(ConvertToHub(**module, entry));
  return std::move(*module);
}

absl::StatusOr<Source> ToDeviceSource(const Analysis& analysis, const Entry& entry) {
  HYB_RETURN_IF_ERROR(entry.problem);
  HYB_ASSIGN_OR_RETURN(Notes notes, DecodeNotes(analysis.intermediate));
  const auto kernel = notes.kernels.find(entry.symbol);
  if (kernel == notes.kernels.end()) return Internal("{} was not analysed for a CUDA device", entry.signature.name);
  if (const std::string& obstacle = kernel->second.obstacle; !obstacle.empty())
    return Unavailable("NVRTC cannot compile the kernel, as {}", obstacle);
  Source result = std::move(notes.source);
  ApplyEdits(kernel->second.edits, result);

  llvm::StringRef main = result.main.content;
  main.consume_front("\xEF\xBB\xBF");  // A byte-order mark is one only at the start.
  result.main.content = fmt::format("#include <{}>\n#line 1\n{}", kPreambleHeader, main.str());
  result.headers.push_back({BuiltInPath(kPreambleHeader), kernel->second.preamble});
  const auto own = std::ranges::find(shaders::Headers(), kKernelHeader, &EmbeddedFile::name);
  result.headers.push_back({BuiltInPath(own->name), std::string(own->content)});
  result.include_directories.push_back(BuiltInPath(""));
  return result;
}

}  // namespace hyb::front::cuda
