// The functions' bodies move into one, behind a switch on the place to go on at. Arguments and results pass in
// variables that become registers. A frame has its function's variables that have an address, then the values that
// outlive the call that it is making, and in its last word the place to return to.
#include "compiler/hub/recursion.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "base/abi/heap.h"
#include "compiler/hub/early_calls.h"
#include "compiler/hub/intrinsic_table.h"
#include "compiler/hub/passes/passes.h"
#include "compiler/hub/waits/waits.h"

namespace hyb::hub {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Function;
using llvm::Instruction;
using llvm::Value;
using passes::Collect;

// ptr hyb.stack.N(i64 bytes, i64 alignment) stands for a stack until PlaceStacks.
constexpr llvm::StringLiteral kStackPrefix = "hyb.stack";
constexpr llvm::StringLiteral kInRecursion = "hyb.in_recursion";
constexpr std::uint64_t kPlaceBytes = 4;
constexpr std::uint32_t kDone = 0;  // The place that the outermost call returns to.

std::uint64_t StackBytes(const llvm::Module& module) {
  const auto* flag = llvm::mdconst::extract_or_null<llvm::ConstantInt>(module.getModuleFlag(kStackBytesFlag));
  return flag != nullptr ? flag->getZExtValue() : abi::kDefaultStackBytes;
}

// Afterwards a struct that is passed by value is read only at the start, so the next call may use the same memory.
void CopyStructParameters(Function& function) {
  llvm::IRBuilder<> builder(&function.getEntryBlock().front());
  for (llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr()) continue;
    AllocaInst* copy = builder.CreateAlloca(parameter.getParamByValType());
    copy->setAlignment(std::max(copy->getAlign(), parameter.getParamAlign().valueOrOne()));
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &parameter, parameter.getParamAlign(),
                         *copy->getAllocationSize(function.getDataLayout()));
  }
}

// The blocks at whose start `value` is yet to be used.
llvm::SetVector<BasicBlock*> BlocksThatNeed(Instruction& value) {
  llvm::SetVector<BasicBlock*> blocks;
  const auto add = [&](BasicBlock* block) { return block != value.getParent() && blocks.insert(block); };
  for (const llvm::Use& use : value.uses()) {
    auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
    add(phi != nullptr ? phi->getIncomingBlock(use) : llvm::cast<Instruction>(use.getUser())->getParent());
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (std::size_t next = 0; next < blocks.size(); ++next) llvm::for_each(llvm::predecessors(blocks[next]), add);
  return blocks;
}

class LoopBuilder {
 public:
  explicit LoopBuilder(llvm::ArrayRef<Function*> component)
      : component_(component), module_(*component.front()->getParent()), b_(module_.getContext()) {}

  Function* Build() && {
    Declare();
    for (Function* function : component_) Take(*function);
    for (Body& body : bodies_) LayOut(body);
    BuildSwitch();
    for (const Body& body : bodies_) Connect(body);
    for (Function* function : component_) Forward(*function);
    for (llvm::CallInst* call : Collect<llvm::CallInst>(*loop_)) {
      if (HasTrait(*call, kConvergent)) call->setMetadata(kInRecursion, llvm::MDNode::get(b_.getContext(), {}));
    }
    return loop_;
  }

 private:
  struct Slot {
    AllocaInst* variable = nullptr;
    std::uint64_t offset = 0;  // In the frame.
  };
  struct Site {
    llvm::CallInst* call = nullptr;  // Ends its block, but for a branch to `resume`.
    BasicBlock* resume = nullptr;
    BasicBlock* way_in = nullptr;  // `resume`, or the guard of the outermost loop that it is in.
    llvm::ConstantInt* place = nullptr;
    std::vector<Slot> saved;
    std::uint64_t end = 0;  // Of the last of those.
  };
  struct Body {
    BasicBlock* entry = nullptr;
    std::vector<Slot> locals;
    std::vector<Site> sites;
    std::vector<llvm::ReturnInst*> returns;
  };
  // Functions share the variable for a parameter of one position and type, and for a result of one type.
  using Key = std::tuple<int, llvm::Type*, bool>;

  static Key KeyOf(const llvm::Argument& parameter) {
    const bool copied = parameter.hasByValAttr();
    return {parameter.getArgNo(), copied ? parameter.getParamByValType() : parameter.getType(), copied};
  }
  AllocaInst* ResultOf(llvm::Type* type) const { return results_.lookup(type); }
  llvm::ConstantInt* PlaceOf(const Function* function) {
    return b_.getInt32(kDone + 1 + (llvm::find(component_, function) - component_.begin()));
  }
  BasicBlock* NewBlock(const llvm::Twine& name) { return BasicBlock::Create(b_.getContext(), name, loop_); }
  AllocaInst* NewVariable(llvm::Type* type, const llvm::Twine& name = "") {
    return llvm::IRBuilder<>(start_, start_->begin()).CreateAlloca(type, nullptr, name);
  }
  Value* Get(AllocaInst* variable) { return b_.CreateLoad(variable->getAllocatedType(), variable); }

  // It takes a place and every parameter's variable, and gives every result's.
  void Declare() {
    llvm::SmallVector<llvm::Type*> types = {b_.getInt32Ty()};
    for (Function* function : component_) {
      for (const llvm::Argument& parameter : function->args()) {
        if (parameters_.insert({KeyOf(parameter), nullptr}).second) types.push_back(parameter.getType());
      }
      if (!function->getReturnType()->isVoidTy()) results_[function->getReturnType()];
    }
    auto* results = llvm::StructType::get(b_.getContext(), llvm::to_vector(llvm::make_first_range(results_)));
    loop_ = Function::Create(llvm::FunctionType::get(results, types, false), Function::InternalLinkage,
                             component_.front()->getName() + ".loop", module_);
    loop_->setConvergent();
    start_ = NewBlock("start");
    for (auto& [key, variable] : parameters_) variable = NewVariable(std::get<llvm::Type*>(key), "parameter");
    for (auto& [type, variable] : results_) variable = NewVariable(type, "result");
    for (Function* function : component_) {
      for (const llvm::Argument& parameter : function->args()) {
        AllocaInst* variable = parameters_[KeyOf(parameter)];
        if (parameter.hasByValAttr())
          variable->setAlignment(std::max(variable->getAlign(), parameter.getParamAlign().valueOrOne()));
      }
    }
    place_ = NewVariable(b_.getInt32Ty(), "place");
    resuming_ = NewVariable(b_.getInt32Ty(), "resuming");
    frame_ = NewVariable(b_.getInt32Ty(), "frame");
  }

  // Whether every call passes it on as it is, so that no frame need keep it.
  bool NeverChanges(const llvm::Argument& parameter) const {
    if (component_.size() != 1 || parameter.hasByValAttr()) return false;
    return llvm::all_of(Collect<llvm::CallInst>(*component_.front()), [&](const llvm::CallInst* call) {
      return call->getCalledFunction() != component_.front() || call->getArgOperand(parameter.getArgNo()) == &parameter;
    });
  }

  void Take(Function& function) {
    Body& body = bodies_.emplace_back(&function.getEntryBlock());
    b_.SetInsertPoint(body.entry, body.entry->begin());
    for (llvm::Argument& parameter : function.args()) {
      AllocaInst* variable = parameters_[KeyOf(parameter)];
      parameter.replaceAllUsesWith(NeverChanges(parameter)    ? loop_->getArg(1 + parameter.getArgNo())
                                   : parameter.hasByValAttr() ? variable
                                                              : Get(variable));
    }
    for (llvm::CallInst* call : Collect<llvm::CallInst>(function)) {
      if (call->isLifetimeStartOrEnd()) {
        call->eraseFromParent();
      } else if (llvm::is_contained(component_, call->getCalledFunction())) {
        BasicBlock* resume = call->getParent()->splitBasicBlock(call->getNextNode(), "resume");
        b_.SetInsertPoint(resume, resume->begin());
        if (!call->use_empty()) call->replaceAllUsesWith(Get(ResultOf(call->getType())));
        body.sites.push_back({call, resume, resume, b_.getInt32(kDone + component_.size() + ++sites_)});
      }
    }
    body.returns = Collect<llvm::ReturnInst>(function);
    const llvm::LoopInfo loops{llvm::DominatorTree(function)};
    const std::vector<const llvm::Loop*> interrupted = LoopsWithCalls(body, loops);
    for (const llvm::Loop* loop : interrupted) {
      for (llvm::PHINode& phi : llvm::make_early_inc_range(loop->getHeader()->phis()))
        llvm::DemotePHIToStack(&phi, start_->begin());
    }
    const std::vector<Instruction*> values = Collect(function);
    loop_->splice(loop_->end(), &function);
    KeepAcrossCalls(values, body);
    for (const llvm::Loop* loop : interrupted) Guard(*loop, body);
  }

  // Inner ones first.
  static std::vector<const llvm::Loop*> LoopsWithCalls(const Body& body, const llvm::LoopInfo& loops) {
    std::vector<const llvm::Loop*> found;
    const auto outermost_first = loops.getLoopsInPreorder();
    for (const llvm::Loop* loop : llvm::reverse(outermost_first)) {
      if (llvm::any_of(body.sites, [&](const Site& site) { return loop->contains(site.resume); }))
        found.push_back(loop);
    }
    return found;
  }

  // A return into a loop enters it at the top, and skips ahead from there. With a second entry it would be no loop to
  // the optimiser, and would come back as several.
  void Guard(const llvm::Loop& loop, Body& body) {
    BasicBlock* guard = loop.getHeader();
    BasicBlock* top = guard->splitBasicBlock(guard->begin());
    guard->getTerminator()->eraseFromParent();
    b_.SetInsertPoint(guard);
    llvm::SwitchInst* skip = b_.CreateSwitch(Get(resuming_), top);
    for (Site& site : body.sites) {
      if (loop.contains(site.resume)) skip->addCase(site.place, std::exchange(site.way_in, guard));
    }
    for (BasicBlock* block : {body.entry, top})
      llvm::IRBuilder<>(&block->front()).CreateStore(b_.getInt32(kDone), resuming_);
  }

  void KeepAcrossCalls(llvm::ArrayRef<Instruction*> values, Body& body) {
    std::vector<std::pair<Instruction*, std::vector<Site*>>> lasting;
    for (Instruction* value : values) {
      auto* local = llvm::dyn_cast<AllocaInst>(value);
      if (local != nullptr && llvm::isa<llvm::ConstantInt>(local->getArraySize())) {
        body.locals.push_back({local});
        continue;
      }
      const llvm::SetVector<BasicBlock*> blocks = BlocksThatNeed(*value);
      std::vector<Site*> sites;
      for (Site& site : body.sites) {
        if (blocks.contains(site.resume)) sites.push_back(&site);
      }
      if (!sites.empty()) lasting.emplace_back(value, std::move(sites));
    }
    for (const auto& [value, sites] : lasting) {
      AllocaInst* variable = llvm::DemoteRegToStack(*value, false, start_->begin());
      for (Site* site : sites) site->saved.push_back({variable});
    }
  }

  std::uint64_t LayOut(std::vector<Slot>& slots, std::uint64_t end) {
    std::ranges::sort(slots, std::greater(), [](const Slot& slot) { return slot.variable->getAlign().value(); });
    for (Slot& slot : slots) {
      alignment_ = std::max(alignment_, slot.variable->getAlign());
      slot.offset = llvm::alignTo(end, slot.variable->getAlign());
      end = slot.offset + *slot.variable->getAllocationSize(module_.getDataLayout());
    }
    largest_end_ = std::max(largest_end_, end);
    return end;
  }

  void LayOut(Body& body) {
    const std::uint64_t locals_end = LayOut(body.locals, 0);
    for (Site& site : body.sites) site.end = LayOut(site.saved, locals_end);
  }

  std::uint64_t FrameBytes(std::uint64_t end) const { return llvm::alignTo(end + kPlaceBytes, alignment_); }

  Value* InFrame(std::int64_t offset) {
    return b_.CreateInBoundsPtrAdd(
        stack_, b_.CreateZExt(b_.CreateAdd(Get(frame_), b_.getInt32(offset)), b_.getInt64Ty(), "", /*IsNonNeg=*/true));
  }
  Value* ReturnPlace() { return InFrame(-static_cast<std::int64_t>(kPlaceBytes)); }

  void Pass(Value* value, const Key& key, llvm::MaybeAlign alignment) {
    AllocaInst* variable = parameters_[key];
    if (!std::get<bool>(key)) {
      b_.CreateStore(value, variable);
      return;
    }
    b_.CreateMemCpy(variable, variable->getAlign(), value, alignment,
                    *variable->getAllocationSize(module_.getDataLayout()));
  }

  // A frame may start anywhere up to the limit, so one test serves all calls.
  void BuildSwitch() {
    const std::uint64_t limit = StackBytes(module_);
    b_.SetInsertPoint(start_);
    b_.SetCurrentDebugLocation({});
    auto* type = llvm::FunctionType::get(b_.getPtrTy(), {b_.getInt64Ty(), b_.getInt64Ty()}, false);
    stack_ =
        b_.CreateCall(Function::Create(type, Function::ExternalLinkage, kStackPrefix, module_),
                      {b_.getInt64(FrameBytes(0) + limit + FrameBytes(largest_end_)), b_.getInt64(alignment_.value())});
    b_.CreateStore(loop_->getArg(0), place_);
    b_.CreateStore(b_.getInt32(FrameBytes(0)), frame_);
    b_.CreateStore(b_.getInt32(kDone), ReturnPlace());
    for (const auto& [index, entry] : llvm::enumerate(parameters_)) {
      Value* given = loop_->getArg(1 + index);
      Pass(given, entry.first, std::get<bool>(entry.first) ? entry.second->getAlign() : llvm::Align());
    }
    BasicBlock* round = NewBlock("round");
    b_.CreateBr(round);

    b_.SetInsertPoint(next_ = NewBlock("next"));
    BasicBlock* overflow = NewBlock("overflow");
    b_.CreateCondBr(b_.CreateICmpUGT(Get(frame_), b_.getInt32(FrameBytes(0) + limit)), overflow, round);
    b_.SetInsertPoint(overflow);
    ReportOverflow(limit);

    b_.SetInsertPoint(round);
    switch_ = b_.CreateSwitch(Get(place_), NewBlock("done"));
    for (const auto& [function, body] : llvm::zip(component_, bodies_)) switch_->addCase(PlaceOf(function), body.entry);
    b_.SetInsertPoint(switch_->getDefaultDest());
    Value* results = llvm::PoisonValue::get(loop_->getReturnType());
    for (const auto& [index, entry] : llvm::enumerate(results_))
      results = b_.CreateInsertValue(results, Get(entry.second), index);
    b_.CreateRet(results);
  }

  void ReportOverflow(std::uint64_t limit) {
    // Functions that hyb has added have no lines, and no name that a client knows.
    const auto has_lines = [](const Function* function) { return function->getSubprogram() != nullptr; };
    const auto* found = llvm::find_if(component_, has_lines);
    const std::size_t named = found == component_.end() ? 0 : found - component_.begin();
    llvm::CallInst* trap = EmitTrap(
        b_, fmt::format("stack overflow: the recursion of '{}' needs over {} bytes (for more, define {}, or set "
                        "cudaLimitStackSize at a program's start)",
                        llvm::demangle(component_[named]->getName()), limit, abi::kStackMacro));
    if (!bodies_[named].sites.empty()) trap->setDebugLoc(bodies_[named].sites.front().call->getDebugLoc());
    b_.CreateUnreachable();
  }

  void GoOnAt(Value* place) {
    b_.CreateStore(place, place_);
    b_.CreateBr(next_);
  }

  void Connect(const Site& site) {
    const std::uint64_t bytes = FrameBytes(site.end);
    llvm::IRBuilder<>(&site.resume->front()).CreateStore(b_.getInt32(kDone), resuming_);
    b_.SetInsertPoint(NewBlock("returned"));
    switch_->addCase(site.place, b_.GetInsertBlock());
    b_.CreateStore(b_.CreateSub(Get(frame_), b_.getInt32(bytes)), frame_);
    for (const auto& [variable, offset] : site.saved)
      b_.CreateStore(b_.CreateLoad(variable->getAllocatedType(), InFrame(offset)), variable);
    b_.CreateStore(site.place, resuming_);
    b_.CreateBr(site.way_in);

    Function* callee = site.call->getCalledFunction();
    BasicBlock* block = site.call->getParent();
    block->getTerminator()->eraseFromParent();
    b_.SetInsertPoint(block);
    b_.SetCurrentDebugLocation(site.call->getDebugLoc());
    for (const llvm::Argument& parameter : callee->args())
      Pass(site.call->getArgOperand(parameter.getArgNo()), KeyOf(parameter), parameter.getParamAlign());
    for (const auto& [variable, offset] : site.saved) b_.CreateStore(Get(variable), InFrame(offset));
    b_.CreateStore(b_.CreateAdd(Get(frame_), b_.getInt32(bytes)), frame_);
    site.call->eraseFromParent();
    b_.CreateStore(site.place, ReturnPlace());
    GoOnAt(PlaceOf(callee));
  }

  Value* Marked(Value* address, const AllocaInst& local) {
    if (module_.getNamedMetadata(kFrameVariable) == nullptr) return address;
    const auto mark = module_.getOrInsertFunction(kFrameVariable, b_.getPtrTy(), b_.getPtrTy(), b_.getInt64Ty());
    llvm::CallInst* call =
        b_.CreateCall(mark, {address, b_.getInt64(*local.getAllocationSize(module_.getDataLayout()))});
    call->addFnAttr(llvm::Attribute::get(b_.getContext(), kFrameVariable, local.getName()));
    call->addFnAttr(llvm::Attribute::NoMerge);
    return call;
  }

  void Connect(const Body& body) {
    // Each use works the address out anew, so that none has to be saved.
    for (const auto& [local, offset] : body.locals) {
      llvm::DenseMap<Instruction*, Value*> addresses;
      for (llvm::Use& use : llvm::make_early_inc_range(local->uses())) {
        auto* user = llvm::cast<Instruction>(use.getUser());
        if (auto* phi = llvm::dyn_cast<llvm::PHINode>(user)) user = phi->getIncomingBlock(use)->getTerminator();
        b_.SetInsertPoint(user);
        Value*& address = addresses[user];
        if (address == nullptr) address = Marked(InFrame(offset), *local);
        use.set(address);
      }
      local->eraseFromParent();
    }
    for (const Site& site : body.sites) Connect(site);
    for (llvm::ReturnInst* end : body.returns) {
      b_.SetInsertPoint(end);
      if (Value* result = end->getReturnValue()) b_.CreateStore(result, ResultOf(result->getType()));
      GoOnAt(b_.CreateLoad(b_.getInt32Ty(), ReturnPlace()));
      end->eraseFromParent();
    }
  }

  // Gives the function a new body, which starts the loop at its old one.
  void Forward(Function& function) {
    llvm::IRBuilder<> builder(BasicBlock::Create(b_.getContext(), "", &function));
    if (llvm::DISubprogram* scope = function.getSubprogram())
      builder.SetCurrentDebugLocation(llvm::DILocation::get(b_.getContext(), scope->getLine(), 0, scope));
    llvm::SmallVector<Value*> arguments = {PlaceOf(&function)};
    for (const auto& [key, variable] : parameters_) {
      const auto& [position, type, copied] = key;
      llvm::Argument* own = std::cmp_less(position, function.arg_size()) ? function.getArg(position) : nullptr;
      if (own != nullptr && KeyOf(*own) != key) own = nullptr;
      if (!copied) {
        arguments.push_back(own != nullptr ? static_cast<Value*>(own) : llvm::Constant::getNullValue(type));
        continue;
      }
      llvm::IRBuilder<> entry(builder.GetInsertBlock(), builder.GetInsertBlock()->begin());
      AllocaInst* copy = entry.CreateAlloca(type);
      copy->setAlignment(variable->getAlign());
      arguments.push_back(copy);
      if (own != nullptr) {
        builder.CreateMemCpy(copy, copy->getAlign(), own, own->getParamAlign(),
                             *copy->getAllocationSize(module_.getDataLayout()));
      }
    }
    Value* results = builder.CreateCall(loop_, arguments);
    const auto* result = results_.find(function.getReturnType());
    builder.CreateRet(result == results_.end() ? nullptr
                                               : builder.CreateExtractValue(results, result - results_.begin()));
  }

  const llvm::ArrayRef<Function*> component_;
  llvm::Module& module_;
  llvm::IRBuilder<> b_;
  Function* loop_ = nullptr;
  std::vector<Body> bodies_;
  llvm::MapVector<Key, AllocaInst*, std::map<Key, unsigned>> parameters_;
  llvm::MapVector<llvm::Type*, AllocaInst*> results_;
  AllocaInst* place_ = nullptr;     // The case of `switch_` that comes next.
  AllocaInst* frame_ = nullptr;     // The offset of the running function's frame.
  AllocaInst* resuming_ = nullptr;  // The place that a return is on its way to, through guards.
  unsigned sites_ = 0;
  Value* stack_ = nullptr;
  BasicBlock* start_ = nullptr;
  BasicBlock* next_ = nullptr;
  llvm::SwitchInst* switch_ = nullptr;
  llvm::Align alignment_{kPlaceBytes};  // Of every frame.
  std::uint64_t largest_end_ = 0;
};

}  // namespace

void WantFrameVariablesMarked(llvm::Module& module) { module.getOrInsertNamedMetadata(kFrameVariable); }

Function* TurnIntoLoop(llvm::ArrayRef<Function*> component, Optimizer& optimizer) {
  for (Function* function : component) {
    CopyStructParameters(*function);
    optimizer.Run(*function, "sroa<preserve-cfg>,adce,simplifycfg,loop-simplify");
  }
  Function* loop = LoopBuilder(component).Build();
  optimizer.Run(*loop, "sroa<preserve-cfg>,early-cse");
  return loop;
}

void PlaceStacks(Function& kernel) {
  llvm::DenseMap<const Function*, AllocaInst*> stacks;
  for (llvm::CallInst* call : Collect<llvm::CallInst>(kernel)) {
    const Function* callee = call->getCalledFunction();
    if (callee == nullptr || !callee->getName().starts_with(kStackPrefix)) continue;
    const auto number = [&](unsigned at) {
      return llvm::cast<llvm::ConstantInt>(call->getArgOperand(at))->getZExtValue();
    };
    AllocaInst*& stack = stacks[callee];
    if (stack == nullptr) {
      llvm::IRBuilder<> builder(&kernel.getEntryBlock().front());
      stack = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), number(0)), nullptr, "stack");
      stack->setAlignment(llvm::Align(number(1)));
      stack->setMetadata(kRecurses, llvm::MDNode::get(kernel.getContext(), {}));
    }
    kernel.addFnAttr(kRecurses);
    passes::Replace(*call, stack);
  }
}

std::vector<llvm::CallInst*> MeetingsInRecursion(Function& kernel) {
  std::vector<llvm::CallInst*> calls = Collect<llvm::CallInst>(kernel);
  std::erase_if(calls, [](const llvm::CallInst* call) {
    if (!call->hasMetadata(kInRecursion) || IntrinsicOf(*call) == Intrinsic::kWarpActiveMask) return true;
    return HasTrait(*call, kWarpWide) && TakesWhoeverIsThere(*call);
  });
  return calls;
}

}  // namespace hyb::hub
