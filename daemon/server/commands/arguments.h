// Checks a launch's arguments against the signature, and packs its argument block. Nothing below checks them again.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/signature.h"
#include "base/status.h"
#include "daemon/server/commands/handles.h"
#include "hyb/v1/command.pb.h"
#include "hyb/worker/executor.pb.h"

namespace hyb::server {

using Arguments = google::protobuf::RepeatedPtrField<v1::Argument>;

inline constexpr std::uint64_t kMaxUniformBytes = 65536;  // Of a block that is given by value.

struct CheckedArguments {
  // A place in a client's buffer, whose address belongs at `slot` of the block.
  struct Buffer {
    std::uint64_t slot = 0;
    ClientHandle handle{};
    std::uint64_t offset = 0;
    std::uint64_t room = 0;  // The bytes from there on that belong to nothing else: with an allocation's padding.
  };

  // A uniform block that was given by value, and still needs a buffer.
  struct Uniform {
    std::uint64_t slot = 0;
    std::string bytes;
  };

  std::string block;
  std::vector<Buffer> buffers;
  std::vector<Uniform> uniforms;
  std::optional<std::uint64_t> longest_buffer;       // In elements.
  std::optional<Shape> largest_image;                // Of those that the shader may write. Its last side counts planes.
  std::map<std::uint32_t, std::uint64_t> constants;  // What the variant takes from images and samplers.
  // For a launch that is prepared: how each argument came to its place. A step is an index in `uniforms`, or their
  // number for the block.
  std::vector<worker::Recipe::Value> recipe;
};

// What checking needs to know of a context's buffers.
struct ClientBuffers {
  std::function<absl::StatusOr<std::uint64_t>(ClientHandle handle)> size;
  std::function<absl::StatusOr<std::uint64_t>(ClientHandle handle)> locate;
  std::function<bool(std::uint64_t address)> is_located;
};

// An argument that names an input has the value of that one of `inputs`.
absl::StatusOr<CheckedArguments> CheckArguments(const Arguments& arguments, const Arguments& inputs,
                                                const Signature& signature, const ClientBuffers& buffers,
                                                bool prepares);

// For a launch that brings its parameters as one block.
absl::StatusOr<CheckedArguments> CheckArgumentBlock(const v1::Launch& launch, const Signature& signature);

}  // namespace hyb::server
