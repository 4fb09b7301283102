// A connection to one device of a server.
#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

#include "hyb/buffer.h"
#include "hyb/connect.h"
#include "hyb/device.h"
#include "hyb/graph.h"
#include "hyb/image.h"
#include "hyb/module.h"
#include "hyb/queue.h"
#include "hyb/source.h"

namespace hyb::inline client {
namespace detail {
class ContextState;
}  // namespace detail

// Owns modules, buffers, queues and events. It closes, and its work stops, when it and all of those are gone.
//
// Most calls queue a command and return. If the server refuses one, the next call that waits throws the first such
// refusal, on whichever thread it is, and the context goes on. Once a kernel fails, every call throws that failure.
class Context {
 public:
  explicit Context(std::shared_ptr<detail::ContextState> state) : state_(std::move(state)) {}

  const Device& device() const;
  // As the server's operator sees it.
  const std::string& id() const;
  // The address of the one daemon that has it.
  const std::string& server() const;

  // With `entry`, only that kernel is looked for at first, which spares a template a second parse.
  Module Compile(const SourceCode& source, std::string_view entry = {}) const;
  Module Compile(std::string_view cuda, std::string_view entry = {}) const {
    return Compile(SourceCode{.text = std::string(cuda)}, entry);
  }

  // New memory reads as zero.
  RawBuffer Allocate(std::size_t bytes) const;
  template <Transferable T>
  Buffer<T> Zeros(std::size_t count) const {
    return Buffer<T>(Allocate(detail::BytesOf(count, sizeof(T))));
  }
  template <std::ranges::contiguous_range Values, Transferable T = std::ranges::range_value_t<Values>>
  Buffer<T> Upload(const Values& values, const Queue& queue = {}) const {
    const Buffer<T> buffer = Zeros<T>(std::ranges::size(values));
    buffer.Write(values, queue);
    return buffer;
  }

  // For a shader. Its bytes start as zero.
  Image CreateImage(const ImageLayout& layout) const { return {Allocate(layout.bytes()), layout}; }

  // Memory that this process shares with the device, as zeros. Needs a server on a Unix socket. Waits for the server.
  SharedBuffer<std::byte> AllocateShared(std::size_t bytes) const;
  template <Transferable T>
  SharedBuffer<T> Shared(std::size_t count) const {
    const SharedBuffer<std::byte> bytes = AllocateShared(detail::BytesOf(count, sizeof(T)));
    return {bytes.raw(), bytes.span().data()};
  }

  Graph Record(Steps steps) const;

  // The default queue.
  Queue queue() const;
  Queue CreateQueue() const;

  // Waits for the work that all queues have been given so far.
  void Synchronize() const;

  // Waits, and returns the compiles, copies and launches so far as JSON that Perfetto opens. Needs the option `trace`.
  std::string Trace() const;

  // Stops the work and frees everything now. Other threads' waits throw.
  void Close() const;
  // Whether it is known to have failed or been closed.
  bool ended() const;

 private:
  std::shared_ptr<detail::ContextState> state_;
};

Context Connect(const ConnectOptions& options = {});

}  // namespace hyb::inline client
