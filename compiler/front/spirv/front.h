// The shader front end: GLSL, HLSL and SPIR-V.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/program.h"
#include "base/source.h"
#include "base/status.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace hyb::front::spirv {

// As compiler::Analyze.
absl::StatusOr<Analysis> Analyze(const Source& source, std::string_view entry);

// Valid SPIR-V for Vulkan 1.2 that holds this entry point alone, with the variant's constants as its own, and
// bindings as the signature gives them.
absl::StatusOr<std::vector<std::uint32_t>> Specialize(const Analysis& analysis, const Entry& entry,
                                                      const Variant& variant);

// The hub module of a specialised shader. A subgroup is a warp. The variant has the formats of its images.
absl::StatusOr<std::unique_ptr<llvm::Module>> ToHub(const std::vector<std::uint32_t>& shader,
                                                    const Signature& signature, bool guards_buffers,
                                                    llvm::LLVMContext& context, const Variant& variant = {});

// As compiler::WarmUp.
void WarmUp();
void WarmUpSlang();

}  // namespace hyb::front::spirv
