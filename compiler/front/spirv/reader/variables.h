// Where each OpVariable lives in the hub.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "base/signature.h"
#include "compiler/front/spirv/reader/reader.h"

namespace hyb::front::spirv {

// A variant's. They hold the formats of its images and the modes of its samplers.
using Constants = std::map<std::uint32_t, std::uint64_t>;

// Defines the module's variables at the start of the kernel, and gives them their first values.
void DefineGlobals(Reader& reader, std::span<const Instruction* const> variables, const Signature& signature,
                   const Constants& constants);

// Defines a variable of which each thread has its own.
void DefineLocal(Reader& reader, const Instruction& variable);

// One of those: an image, a sampler, or an array of them.
void DefineImage(Reader& reader, const Instruction& variable, const Signature& signature, const Constants& constants);

}  // namespace hyb::front::spirv
