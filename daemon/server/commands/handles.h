// The two kinds of handle that hybd deals in. They have different types, so that one is never passed for the other.
#pragma once

#include <cstdint>

namespace hyb::server {

// What a client calls a buffer, queue, graph or prepared command. The client picks it.
enum class ClientHandle : std::uint64_t {};

// What an executor calls a buffer or kernel. hybd picks it, and no client ever sees it.
enum class ExecutorHandle : std::uint64_t {};

// For a message to the client.
inline std::uint64_t format_as(ClientHandle handle) {  // NOLINT(readability-identifier-naming): fmt's name.
  return static_cast<std::uint64_t>(handle);
}

// For a field of an executor's operation.
inline std::uint64_t Wire(ExecutorHandle handle) { return static_cast<std::uint64_t>(handle); }

// Gives each handle once.
class ExecutorHandles {
 public:
  ExecutorHandle Next() { return ExecutorHandle{++last_}; }

 private:
  std::uint64_t last_ = 0;
};

}  // namespace hyb::server
