// A read-only load may pass any store, so the assembler can start a loop's loads early.
#include <llvm/ADT/STLExtras.h>

#include "compiler/back/ptx/facts/passes.h"
#include "compiler/back/ptx/facts/provenance.h"

namespace hyb::back::ptx::facts {
namespace {

// Those of printf and assert, which touch only the report.
bool IsOwn(const Declaration& function) { return function.name == "hyb_vprintf" || function.name == "hyb_assertfail"; }

bool MayWriteBuffer(const Instruction& instruction) {
  if (AddressOf(instruction) == nullptr) return false;
  if (instruction.Is({"ld", "ldu", "ldmatrix", "prefetch", "prefetchu"})) return false;
  if (instruction.Is({"wmma"}) && instruction.Has({"load"})) return false;
  if (instruction.Is({"cp"}) && instruction.Has({"ca", "cg"})) return false;
  return instruction.Has({"global"}) || !StaysInBlock(instruction);
}

bool Listens(const Body& body, const Instruction& instruction) {
  if (instruction.Is({"membar", "fence", "griddepcontrol"})) return true;
  if (StaysInBlock(instruction)) return false;
  if (instruction.Is({"ld"})) return instruction.Has({"volatile", "relaxed", "acquire", "mmio", "cv", "cg"});
  return instruction.Is({"atom"}) && !instruction.operands.empty() &&
         llvm::any_of(instruction.operands[0].names,
                      [&](const std::string& name) { return !body.ReadersOf(name).empty(); });
}

std::optional<Buffers> WrittenBy(const Body& body, const Provenance& provenance) {
  Buffers written;
  for (const Instruction& instruction : body.instructions()) {
    if (!MayWriteBuffer(instruction)) continue;
    if (!instruction.Is({"st", "atom", "red", "wmma"}) || instruction.Has({"async", "bulk"})) return std::nullopt;
    std::optional<Buffers> buffers = provenance.Of(*AddressOf(instruction));
    if (!buffers) return std::nullopt;
    written.merge(*buffers);
  }
  return written;
}

}  // namespace

bool MayWaitForOthers(Module& module) {
  return llvm::any_of(module, [](Declaration& function) {
    if (!function.is_definition() || IsOwn(function)) return false;
    const Body body(function);
    return llvm::any_of(body.instructions(), [&](const Instruction& one) { return Listens(body, one); });
  });
}

void MarkReadOnlyLoads(Module& module, Declaration& kernel, const Signature& signature, const Parameters& parameters,
                       const LaunchFacts& facts) {
  // What it waits for may write to any buffer.
  if (MayWaitForOthers(module)) return;
  for (Declaration& function : module) {
    if (!function.is_definition() || &function == &kernel || IsOwn(function)) continue;
    if (llvm::any_of(Body(function).instructions(), MayWriteBuffer)) return;
  }
  Body body(kernel);
  const Provenance provenance(body, signature, parameters, facts);
  const std::optional<Buffers> written = WrittenBy(body, provenance);
  if (!written) return;
  for (const Instruction& load : body.instructions()) {
    if (!load.Is({"ld"}) || !IsPlainGlobalAccess(load)) continue;
    const std::optional<Buffers> read = provenance.Of(*AddressOf(load));
    if (!read || read->empty() || Overlap(*read, *written)) continue;
    Instruction marked = load;
    marked.parts[1] = "global.nc";
    body.Replace(load, marked.Text());
  }
  std::move(body).Commit();
}

}  // namespace hyb::back::ptx::facts
