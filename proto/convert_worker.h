// Converts between base's types and the workers' messages. What comes from a message is checked on the way.
#pragma once

#include "base/program.h"
#include "hyb/worker/compiler.pb.h"
#include "proto/convert.h"

namespace hyb::proto {

worker::Analysis ToProto(const Analysis& analysis);
worker::DeviceCode ToProto(const DeviceCode& code);

absl::StatusOr<Analysis> FromProto(const worker::Analysis& analysis);
DeviceCode FromProto(const worker::DeviceCode& code);

// The public part of a variable.
v1::Variable Describe(const Variable& variable);

worker::LaunchFacts ToProto(const LaunchFacts& facts);
// An executor may have made them up, so they are checked against the kernel's argument block.
absl::StatusOr<LaunchFacts> FromProto(const worker::LaunchFacts& message, std::uint32_t argument_bytes);

}  // namespace hyb::proto
