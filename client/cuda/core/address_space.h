// Keeps this process's own memory away from the device's addresses, so that a pointer says which of the two it means.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hyb::runtime {

// Takes the range for good, as memory that faults. False if the process already uses some of it.
bool Reserve(std::uint64_t address, std::size_t bytes);

// Makes reserved memory usable, as zeros. False where no process can have memory.
bool Populate(std::uint64_t address, std::size_t bytes);

// Maps the shared memory at `data` a second time, in a reserved range. False unless that starts a page.
bool Alias(void* data, std::uint64_t address, std::size_t bytes);

// Undoes either of those. Pages that Populate gave only in part stay, as others may use the rest.
void Vacate(std::uint64_t address, std::size_t bytes, bool aliased);

}  // namespace hyb::runtime
