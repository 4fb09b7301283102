// The hub: LLVM IR with the conventions and intrinsics below. Front ends write it and back ends read it.
//
// A hub module has NVPTX's triple and data layout, line tables, and one kernel: `void @hyb.kernel()`. The kernel
// loads its arguments from the constant `@hyb.arguments`, laid out as base/signature.h says. Module variables are
// buffers, whose addresses are arguments too. What globals remain are shared memory (those without a definition are
// all the start of dynamic shared memory) and constant tables. Atomics and fences are LLVM's own, with the scope
// kBlockScope or the default one, which is the device. A thread that has returned takes no part in later barriers
// and warp operations. Float operations follow IEEE 754, except as far as their fast-math flags allow.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <cstdint>
#include <memory>
#include <optional>

namespace hyb::hub {

inline constexpr llvm::StringLiteral kTriple = "nvptx64-nvidia-cuda";
inline constexpr llvm::StringLiteral kDataLayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";
inline constexpr llvm::StringLiteral kKernelName = "hyb.kernel";
inline constexpr llvm::StringLiteral kArgumentsName = "hyb.arguments";
inline constexpr llvm::StringLiteral kBlockScope = "block";

// Address spaces. Every pointer has 64 bits.
inline constexpr unsigned kGenericSpace = 0;  // Unknown, or private: an alloca's address is generic.
inline constexpr unsigned kGlobalSpace = 1;   // Buffers and constant tables.
inline constexpr unsigned kSharedSpace = 3;
inline constexpr unsigned kArgumentSpace = 4;  // @hyb.arguments alone.

// Math functions are calls to `hyb.math.NAME.f32` or `.f64`, with C's names: `float @hyb.math.erfc.f32(float)`.
// compiler/hub/math.h lists them. What IEEE 754 defines exactly (sqrt, fma, floor, minnum, ...) is LLVM's intrinsic.
inline constexpr llvm::StringLiteral kMathPrefix = "hyb.math.";

enum class Intrinsic : std::uint8_t {
  // i32 (i32 axis), with a constant axis.
  kThreadId,   // hyb.thread_id
  kBlockId,    // hyb.block_id
  kBlockSize,  // hyb.block_size
  kGridSize,   // hyb.grid_size

  // void (): waits for the block's threads, and orders their shared and global memory.
  kBarrier,  // hyb.barrier

  // A warp is 32 threads in a row, x fastest; the last may be short. `members` has a bit for each lane that makes
  // the call together; lanes outside it may make the same call at the same time, with members of their own.
  kWarpShuffle,     // i32 hyb.warp.shuffle(i32 members, i32 value, i32 lane): lane < 32. Any value if not a member.
  kWarpBallot,      // i32 hyb.warp.ballot(i32 members, i1 predicate): 0 for absent lanes and non-members.
  kWarpSync,        // void hyb.warp.sync(i32 members): orders the members' memory accesses.
  kWarpActiveMask,  // i32 hyb.warp.active_mask(): lanes that are at this call together.

  // i1 (i1 predicate): whether it holds for all the threads that run this in step. Only with PrepareOptions::has_gangs.
  kWholeGang,  // hyb.whole_gang

  // ptr addrspace(1) (): the launch's report buffer (base/abi/report.h).
  kReportBuffer,  // hyb.report_buffer

  // Prepare lowers or refuses these, so that back ends never see them. Their strings are constants.
  kPrint,        // i32 hyb.print(ptr format, ptr packed_arguments): as CUDA's vprintf.
  kAssertFail,   // void hyb.assert_fail(ptr expression): reports a fault with the call's line; ends the thread.
  kTrap,         // void hyb.trap(): the same, without an expression.
  kUnsupported,  // void hyb.unsupported(ptr what): "tex2D needs textures". Refuses a kernel that can reach it.
};

llvm::StringRef NameOf(Intrinsic intrinsic);

// The intrinsic that `value` is a call to, if any.
std::optional<Intrinsic> IntrinsicOf(const llvm::Value& value);

// Its declaration in `module`, with the right attributes.
llvm::Function* Declare(llvm::Module& module, Intrinsic intrinsic);

llvm::CallInst* Emit(llvm::IRBuilderBase& builder, Intrinsic intrinsic, llvm::ArrayRef<llvm::Value*> arguments = {});

// A call to the math function `name`, in the type of its first argument (float or double).
llvm::Value* EmitMath(llvm::IRBuilderBase& builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments);

// `@hyb.arguments`, declared with `bytes` bytes if it is new.
llvm::GlobalVariable* DeclareArguments(llvm::Module& module, std::uint32_t bytes);

}  // namespace hyb::hub
