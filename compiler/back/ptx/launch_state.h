// Gives PTX the hidden parameter of base/abi/cuda.h.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/signature.h"
#include "base/status.h"
#include "compiler/back/ptx/module.h"

namespace hyb::back::ptx {

// Registers that earlier steps may read in any function without declaring them.
inline constexpr std::string_view kReportRegister = "%hyb_report";  // A global address, which is a generic one too.
std::string VariableRegister(std::size_t index);                    // Likewise, of Signature::variables[index].
inline constexpr std::string_view kZeroRegister = "%hyb_zero";      // 32 bits of 0, which the assembler cannot know.

bool LeavesRoomForHeader(std::uint64_t parameter_bytes, const Signature& signature);

// Afterwards `entry` takes the hidden parameter, or finds it in `constant` memory, and leaves its mark. Those registers
// are set wherever they are read, and the ids and counts of blocks and clusters are those of the whole grid, as
// the device's own are if launches are always `whole`.
absl::Status AddLaunchState(Module& module, const std::string& entry, const Signature& signature, bool constant,
                            bool whole = false);

}  // namespace hyb::back::ptx
