#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <vector>

#include "compiler/back/spirv/ir/editing.h"
#include "compiler/back/spirv/memory/access.h"
#include "compiler/back/spirv/memory/positions.h"
#include "compiler/back/spirv/memory/regions.h"
#include "compiler/back/spirv/passes.h"
#include "compiler/hub/intrinsics.h"

namespace hyb::back::spirv {
namespace {

// CUDA's own limit for a thread, and far more than any block's shared memory.
constexpr std::uint64_t kMostRegionBytes = 512 << 10;

// A pointer that is loaded, stored or exchanged does so as an integer.
llvm::Value* PassAsInteger(Builder& builder, llvm::Instruction& instruction) {
  const std::optional<Access> access = Access::Of(instruction);
  if (!access || !access->type->isPointerTy()) return nullptr;
  llvm::Type* integer = builder.getInt64Ty();
  llvm::Instruction* copy = instruction.clone();
  copy->dropUnknownNonDebugMetadata();
  const unsigned address = llvm::isa<llvm::StoreInst>(copy) ? 1 : 0;
  for (llvm::Use& use : copy->operands()) {
    if (use.getOperandNo() != address) use.set(builder.CreatePtrToInt(use, integer));
  }
  builder.Insert(copy);
  if (llvm::isa<llvm::StoreInst>(copy)) return copy;
  if (!llvm::isa<llvm::AtomicCmpXchgInst>(copy)) {
    copy->mutateType(integer);
    return builder.CreateIntToPtr(copy, access->type);
  }
  copy->mutateType(llvm::StructType::get(integer, builder.getInt1Ty()));
  llvm::Value* old = builder.CreateIntToPtr(builder.CreateExtractValue(copy, 0), access->type);
  return EmitPair(builder, old, builder.CreateExtractValue(copy, 1));
}

llvm::Value* ExpandMask(Builder& builder, llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::ptrmask) return nullptr;
  llvm::Value* address = builder.CreatePtrToInt(call->getArgOperand(0), builder.getInt64Ty());
  llvm::Value* step = builder.CreateSub(builder.CreateAnd(address, call->getArgOperand(1)), address);
  return builder.CreatePtrAdd(call->getArgOperand(0), step);
}

// Afterwards a pointer only becomes, or comes from, something else through a cast to or from an integer.
absl::Status ReduceToCasts(Lowering& lowering) {
  RewriteEach(lowering.kernel, PassAsInteger);
  RewriteEach(lowering.kernel, ExpandMask);
  ExposeUsesOfGlobals(lowering.kernel);
  for (llvm::Instruction* instruction : InstructionsOf(lowering.kernel)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (call != nullptr && !hub::KeptTileOperation(*call) &&
        llvm::any_of(call->getFunctionType()->subtypes(), std::mem_fn(&llvm::Type::isPointerTy))) {
      return RefuseUnknown(*call, lowering);
    }
  }
  return absl::OkStatus();
}

class PointerLowering {
 public:
  explicit PointerLowering(Lowering& lowering)
      : lowering_(lowering), regions_(lowering.kernel), first_array_(lowering.arrays.size()) {}

  absl::Status Run() {
    const std::vector<llvm::Instruction*> instructions = InstructionsOf(lowering_.kernel);
    HYB_ASSIGN_OR_RETURN(std::vector<std::uint32_t> element_bytes, DeclareArrays(instructions));
    Positions positions(lowering_.kernel, regions_, std::move(element_bytes));

    // Positions refer to the old values, so these are replaced only when all is emitted.
    std::vector<std::pair<llvm::Instruction*, llvm::Value*>> results;
    std::vector<llvm::Instruction*> pointers;
    for (llvm::Instruction* instruction : instructions) {
      llvm::IRBuilder<> builder(instruction);
      if (instruction->getType()->isPointerTy()) {
        pointers.push_back(instruction);
      } else if (const std::optional<Access> access = Access::Of(*instruction)) {
        const llvm::SmallVector<std::uint32_t> arrays = ArraysOf(*access);
        for (const std::uint32_t array : arrays) HYB_RETURN_IF_ERROR(CheckAccess(lowering_, *access, array));
        results.emplace_back(instruction, Dispatch(builder, positions, *access, arrays));
      } else if (hub::KeptTileOperation(*instruction)) {
        llvm::Value* pointer = instruction->getOperand(0);
        const std::optional<unsigned> region = regions_.ReachOf(pointer).confinement();
        if (!region) return RefuseUnknown(*instruction, lowering_);
        results.emplace_back(instruction, EmitTileLoad(builder, lowering_, *instruction, first_array_ + *region,
                                                       positions.InRegion(builder, pointer)));
      } else if (llvm::isa<llvm::PtrToIntInst>(instruction)) {
        llvm::Value* address = positions.AddressOf(builder, instruction->getOperand(0));
        results.emplace_back(instruction, builder.CreateZExtOrTrunc(address, instruction->getType()));
      } else if (auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(instruction);
                 comparison != nullptr && comparison->getOperand(0)->getType()->isPointerTy()) {
        results.emplace_back(instruction, positions.Compare(builder, *comparison));
      }
    }
    for (const auto& [instruction, value] : results) Replace(*instruction, value);
    EraseTogether(pointers);
    return absl::OkStatus();
  }

 private:
  // Where the access may go, with global memory last.
  llvm::SmallVector<std::uint32_t> ArraysOf(const Access& access) {
    const Reach reach = regions_.ReachOf(access.pointer);
    const bool shared = access.pointer->getType()->getPointerAddressSpace() == hub::kSharedSpace;
    llvm::SmallVector<std::uint32_t> arrays;
    for (const unsigned region : reach.regions) {
      if (!shared || regions_.all()[region].storage == spv::StorageClassWorkgroup) {
        arrays.push_back(first_array_ + region);
      }
    }
    if (arrays.empty() || (reach.global && !shared)) arrays.push_back(Cell::kGlobal);
    return arrays;
  }

  // Returns the size of each region's elements.
  absl::StatusOr<std::vector<std::uint32_t>> DeclareArrays(llvm::ArrayRef<llvm::Instruction*> instructions) {
    std::vector<std::vector<Access>> accesses(regions_.all().size());
    for (llvm::Instruction* instruction : instructions) {
      const std::optional<Access> access = Access::Of(*instruction);
      if (!access) continue;
      for (const std::uint32_t array : ArraysOf(*access)) {
        if (array != Cell::kGlobal) accesses[array - first_array_].push_back(*access);
      }
    }
    std::vector<std::uint32_t> element_bytes;
    for (const auto [region, reaching] : llvm::zip(regions_.all(), accesses)) {
      if (region.bytes > kMostRegionBytes) {
        return ResourceExhausted(
            "{} needs {} bytes of {} memory, which is more than device {} has", lowering_.signature.name, region.bytes,
            region.storage == spv::StorageClassWorkgroup ? "shared" : "private", lowering_.device.id());
      }
      Array array{region.name, region.storage, ChooseElement(lowering_, region.storage, reaching), 0, region.dynamic};
      array.length = std::max<std::uint64_t>(DivideRoundingUp(region.bytes, array.element_bytes()), !region.dynamic);
      element_bytes.push_back(array.element_bytes());
      lowering_.AddArray(std::move(array));
    }
    return element_bytes;
  }

  // Picks among `arrays` by the pointer's tag.
  llvm::Value* Dispatch(Builder& builder, Positions& positions, const Access& access,
                        llvm::ArrayRef<std::uint32_t> arrays) {
    const std::uint32_t array = arrays.front();
    const auto here = [&] {
      return EmitAccess(builder, lowering_, access, array,
                        array == Cell::kGlobal ? positions.InGlobalMemory(builder, access.pointer)
                                               : positions.InRegion(builder, access.pointer));
    };
    if (arrays.size() == 1) return here();
    return EmitIfElse(builder, positions.PointsInto(builder, access.pointer, array - first_array_), here,
                      [&] { return Dispatch(builder, positions, access, arrays.drop_front()); });
  }

  Lowering& lowering_;
  Regions regions_;
  std::uint32_t first_array_;  // The array of region 0.
};

}  // namespace

absl::Status LowerPointers(Lowering& lowering) {
  HYB_RETURN_IF_ERROR(ReduceToCasts(lowering));
  return PointerLowering(lowering).Run();
}

}  // namespace hyb::back::spirv
