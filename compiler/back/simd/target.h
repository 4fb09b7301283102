// The processor that code is generated for.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>
#include <string>

#include "base/device_info.h"
#include "base/status.h"
#include "compiler/back/simd/math/vector_math.h"

namespace hyb::back::simd {

class Target {
 public:
  using Isa = math::Isa;  // kOther is NEON.

  static absl::StatusOr<Target> For(const DeviceInfo& device);

  Isa isa() const { return isa_; }
  bool fuses_fma() const { return fuses_fma_; }
  unsigned vector_bytes() const { return isa_ == Isa::kAvx512 ? 64 : isa_ == Isa::kAvx2 ? 32 : 16; }

  unsigned vector_registers() const { return isa_ == Isa::kAvx512 || isa_ == Isa::kOther ? 32 : 16; }

  // What it has instructions for, with elements of `bytes` bytes.
  bool HasMaskRegisters() const { return isa_ == Isa::kAvx512; }
  bool Masks(unsigned bytes) const { return HasMaskRegisters() || Gathers(bytes); }
  bool Streams() const { return isa_ != Isa::kOther; }  // Stores that pass the caches by.
  bool Gathers(unsigned bytes) const { return isa_ >= Isa::kAvx2 && (bytes == 4 || bytes == 8); }
  bool SwapsWide() const { return swaps_wide_; }  // A compare-and-swap of 16 bytes.

  // Whether those beat a scalar access for each lane. AMD's cores run AVX2's masked stores from microcode, and before
  // Zen 3 its gathers are slow too.
  bool GathersFast(unsigned bytes) const { return Gathers(bytes) && !slow_gathers_; }
  bool MasksStoresFast(unsigned bytes) const { return HasMaskRegisters() || (Masks(bytes) && !slow_masked_stores_); }

  // Gives the module this processor's triple and data layout, under which every type is laid out as in the hub.
  void Adopt(llvm::Module& module) const;

  // `pipeline` is a constant of hyb's own, in the syntax of `opt -passes`.
  void Optimize(llvm::Function& function, llvm::StringRef pipeline) const;

  std::string EmitAssembly(llvm::Module& module) const;
  absl::StatusOr<std::string> EmitObject(llvm::Module& module) const;

 private:
  Target() = default;
  std::string Emit(llvm::Module& module, llvm::CodeGenFileType type) const;

  std::unique_ptr<llvm::TargetMachine> machine_;
  Isa isa_ = Isa::kOther;
  bool fuses_fma_ = true;
  bool swaps_wide_ = true;
  bool slow_gathers_ = false;
  bool slow_masked_stores_ = false;
};

}  // namespace hyb::back::simd
