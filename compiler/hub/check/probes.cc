#include "compiler/hub/check/probes.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <utility>

#include "compiler/hub/diagnostics.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::hub::check {

Probes::Probes(llvm::Function& kernel) : kernel_(kernel) {
  llvm::IRBuilder<> builder(&kernel.getEntryBlock().front());
  thread_ = builder.getInt32(0);
  for (const unsigned axis : {2, 1, 0}) {
    llvm::Value* row = builder.CreateMul(thread_, Emit(builder, Intrinsic::kBlockSize, builder.getInt32(axis)));
    thread_ = builder.CreateAdd(row, Emit(builder, Intrinsic::kThreadId, builder.getInt32(axis)));
  }
}

llvm::ConstantInt* Probes::AddSite(const llvm::Instruction& place, abi::check::Site site) {
  site.location = LocationOf(place);
  plan_.sites.push_back(std::move(site));
  return llvm::ConstantInt::get(llvm::Type::getInt32Ty(place.getContext()), plan_.sites.size() - 1);
}

llvm::Value* Probes::Call(llvm::IRBuilderBase& builder, std::string_view function,
                          llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Value*> all = {thread_};
  llvm::append_range(all, arguments);
  llvm::Type* result = function == abi::check::kAccess ? builder.getInt32Ty() : builder.getVoidTy();
  auto* type = llvm::FunctionType::get(result, llvm::map_to_vector(all, std::mem_fn(&llvm::Value::getType)), false);
  llvm::AttrBuilder attributes(builder.getContext());
  attributes.addMemoryAttr(llvm::MemoryEffects::inaccessibleMemOnly()).addAttribute(kAttribute);
  attributes.addAttribute(llvm::Attribute::NoUnwind).addAttribute(llvm::Attribute::WillReturn);
  llvm::CallInst* call = builder.CreateCall(kernel_.getParent()->getOrInsertFunction(function, type), all);
  call->setAttributes(llvm::AttributeList::get(builder.getContext(), llvm::AttributeList::FunctionIndex, attributes));
  return call;
}

void Probes::ChooseFirstOf(llvm::IRBuilderBase& builder, llvm::Value* lanes) {
  llvm::Value* first = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, builder.getFalse());
  llvm::Value* is_first = builder.CreateICmpEQ(builder.CreateAnd(thread_, kWarpSize - 1), first);
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(is_first, builder.GetInsertPoint(), /*Unreachable=*/false));
}

}  // namespace hyb::hub::check
