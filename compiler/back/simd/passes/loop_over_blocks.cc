#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "base/abi/cpu.h"
#include "compiler/back/simd/counted_loop.h"
#include "compiler/back/simd/passes/passes.h"

namespace hyb::back::simd::passes {
namespace {

using llvm::Value;

enum EntryParameter : std::uint8_t { kBeginX = kScratch + 1, kEndX, kY, kZ };

llvm::Function* DeclareEntry(llvm::Module& module) {
  llvm::IRBuilder<> builder(module.getContext());
  llvm::SmallVector<llvm::Type*> types(kBeginX, builder.getPtrTy());
  types.resize(kZ + 1, builder.getInt32Ty());
  auto* const entry = llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                                             llvm::GlobalValue::ExternalLinkage, abi::cpu::kEntrySymbol, module);
  for (unsigned i = kLaunch; i <= kScratch; ++i) entry->addParamAttr(i, llvm::Attribute::NoAlias);
  entry->addFnAttr(llvm::Attribute::NoUnwind);
  entry->addFnAttr("no-builtins");
  entry->addFnAttr("probe-stack", "inline-asm");
  entry->addFnAttr("prefer-vector-width", "512");
  entry->addFnAttr("frame-pointer", "all");  // Else LLVM does not align spilled vectors, and they straddle lines.
  return entry;
}

}  // namespace

absl::Status LoopOverBlocks(Unit& unit) {
  llvm::StripDebugInfo(unit.module);
  llvm::Function* const entry = DeclareEntry(unit.module);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(entry->getContext(), "", entry));
  llvm::CallInst* call = nullptr;
  const auto run = [&](Value* x, Value* gang) {
    call = builder.CreateCall(
        unit.function, {entry->getArg(kLaunch), entry->getArg(kArguments), entry->getArg(kShared),
                        entry->getArg(kScratch), x, entry->getArg(kY), entry->getArg(kZ), gang, builder.getInt32(0)});
  };
  const auto each_block = [&](llvm::function_ref<void(Value*)> body) {
    EmitCountedLoop(builder, entry->getArg(kBeginX), entry->getArg(kEndX), body);
  };
  const auto each_gang = [&](llvm::function_ref<void(Value*)> body) {
    if (unit.gangs_take_turns || unit.gangs() == 1) return body(builder.getInt32(0));
    EmitCountedLoop(builder, builder.getInt32(0), builder.getInt32(unit.gangs()), body);
  };

  // A row of threads usually goes on in the next block, and following it reads memory in a few long runs.
  if (unit.threads_are_independent && unit.static_shared_bytes == 0 && unit.block[0] <= unit.lanes &&
      unit.block[0] < unit.threads()) {
    each_gang([&](Value* gang) { each_block([&](Value* x) { run(x, gang); }); });
  } else {
    each_block([&](Value* x) { each_gang([&](Value* gang) { run(x, gang); }); });
  }
  // Streaming stores are not ordered with the one that announces the end of the launch.
  if (llvm::any_of(llvm::instructions(*unit.function),
                   [](const llvm::Instruction& each) { return each.hasMetadata(llvm::LLVMContext::MD_nontemporal); })) {
    builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
  }
  builder.CreateRetVoid();

  llvm::InlineFunctionInfo inlined;
  const llvm::InlineResult result = llvm::InlineFunction(*call, inlined, false, nullptr, /*InsertLifetime=*/false);
  if (!result.isSuccess()) return Internal("cannot inline the kernel: {}", result.getFailureReason());
  unit.function->eraseFromParent();
  unit.function = entry;
  return absl::OkStatus();
}

}  // namespace hyb::back::simd::passes
