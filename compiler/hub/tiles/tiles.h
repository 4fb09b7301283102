// The tensor cores' operations, on tiles of matrices whose elements lie in a warp's lanes as in PTX's mma.sync.
//
// A front end writes each as a function with one of the names below, and with a body that works anywhere. That is
// inlined like any other, unless the back end keeps the operation. It then sees a call to a declaration:
//
//   {T, T, T, T} hyb.tile.kept.product.FORMAT(i32 x 4, i32 x 2, T x 4): A times B plus C, 16 by 8 and eight words deep.
//   {i32, i32, i32, i32} hyb.tile.kept.rows(ptr addrspace(3), i32 stride): such an A of 16-bit elements, whose rows
//   start `stride` elements apart and at multiples of 16 bytes. hyb.tile.kept.columns is for one that lies by columns.
//
// A body's function lacks the "kept.". Its pointer is generic, and its product may be half as deep. All 32 lanes make
// each call together.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>

namespace hyb::hub {

enum class TileOperation : std::uint8_t {
  kLoadRows,
  kLoadColumns,
  kProductF16,  // These two sum floats, and the others 32-bit integers.
  kProductBf16,
  kProductS8,
  kProductU8,
};
using TileOperations = std::bitset<6>;

constexpr bool IsLoad(TileOperation operation) { return operation <= TileOperation::kLoadColumns; }

// A function's name starts with this: "hyb.tile.rows", "hyb.tile.product.f16".
std::string PortableName(TileOperation operation);

std::optional<TileOperation> KeptTileOperation(const llvm::Value& value);

// Before inlining. Afterwards the bodies call the declarations of the operations that are `kept`.
void OfferTiles(llvm::Module& module, TileOperations kept);

// After inlining. Afterwards a kept load reads shared memory, and each other has its portable form.
void ChooseTileLoads(llvm::Function& kernel);

// A call to one of the warp's intrinsics has this attribute if all lanes must make that very call, as PTX's `.aligned`
// asks. So they never meet at two different ones.
inline constexpr llvm::StringLiteral kAligned = "hyb.aligned";

void MarkAligned(llvm::CallInst& call);
bool IsAligned(const llvm::Value& value);
llvm::CallInst* EmitAlignedSync(llvm::IRBuilderBase& builder);

}  // namespace hyb::hub
