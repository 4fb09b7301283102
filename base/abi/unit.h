// What hybcc leaves in an object for the runtime. Built programs hold this, so a release reads every earlier version.
#pragma once

#include <cstdint>

namespace hyb::abi {

inline constexpr std::uint32_t kUnitMagic = 0x75'62'79'68;  // "hybu".
inline constexpr std::uint32_t kUnitVersion = 1;

// One for each CUDA file. The object's constructor passes it to __cudaRegisterFatBinary.
struct UnitRecord {
  std::uint32_t magic;
  std::uint32_t version;
  // A hyb.v1.Source with a Unit, as one frame of Zstandard.
  const char* payload;
  std::uint64_t payload_bytes;
  // The units that define the device functions and variables that this one uses, as the system's linker found them.
  const UnitRecord* const* imports;
  std::uint64_t import_count;
};

}  // namespace hyb::abi
