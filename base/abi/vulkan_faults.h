// What drivers get wrong, as names in DeviceInfo::features. The Vulkan back end says who has which; the compiler asks
// only for the fault. docs/internals/spirv-writer.md has the answer to each.
#pragma once

#include <string_view>

namespace hyb::abi::vulkan::fault {

// Loops end silently once a subgroup has run this many rounds in all.
inline constexpr std::string_view kLoopRoundLimit = "loop_round_limit";
// Later rounds overwrite what a lane has taken out of a loop.
inline constexpr std::string_view kOverwritesLoopResults = "overwrites_loop_results";
// Lanes past the end of the work group steer loops.
inline constexpr std::string_view kPaddingSteersLoops = "padding_steers_loops";
// Any fence is a barrier of the whole work group, as is an access that is made available or visible.
inline constexpr std::string_view kFencesAreBarriers = "fences_are_barriers";
// A subgroup runs until it reaches a barrier, and no other of its work group runs meanwhile.
inline constexpr std::string_view kSubgroupsTakeTurns = "subgroups_take_turns";
// A widened int is compared with a 64-bit constant in 32 bits, with the wrong sign.
inline constexpr std::string_view kMiscomparesWidenings = "miscompares_widenings";
// A widened int is multiplied by 2^31 as if that were an int too, and so negative.
inline constexpr std::string_view kNegatesWideFactor = "negates_wide_factor";
// Trunc and RoundEven leave large doubles as they are, and misround halves.
inline constexpr std::string_view kMisroundsDoubles = "misrounds_doubles";
// x + 0 is x, and x * 0, 0 / x and x / 0 are 0, whatever the module asks of signs, infinities and NaN.
inline constexpr std::string_view kFoldsFloatZeros = "folds_float_zeros";
// A conversion to half and back is dropped.
inline constexpr std::string_view kDropsHalfRoundTrip = "drops_half_round_trip";
// A load from an address that all lanes share is made even if no lane asks for it.
inline constexpr std::string_view kUnmaskedUniformLoads = "unmasked_uniform_loads";
// The driver's compiler crashes on a 64-bit and, or or xor with a constant.
inline constexpr std::string_view kCrashesOnWideMask = "crashes_on_wide_mask";
// BitCount of a byte that arithmetic has overflowed counts the bits above it too.
inline constexpr std::string_view kMiscountsBytes = "miscounts_bytes";
// The low half of a float that was converted to 64 bits saturates, as if it had been converted to 32.
inline constexpr std::string_view kNarrowsConversions = "narrows_conversions";
// A store to a private array can be lost if its index is one of two constants.
inline constexpr std::string_view kLosesChosenIndex = "loses_chosen_index";
// The driver's compiler can crash on an inner loop's break, if a flag from an earlier block decides it.
inline constexpr std::string_view kCrashesOnInnerBreak = "crashes_on_inner_break";
// Where threads take turns, the driver's compiler can go wrong if it sees what each branch tests and hands on.
inline constexpr std::string_view kMisreadsTurns = "misreads_turns";
// Both arms of a selection that only computes are run, however long they are and whatever the module asks.
inline constexpr std::string_view kFlattensAnyway = "flattens_anyway";

}  // namespace hyb::abi::vulkan::fault
