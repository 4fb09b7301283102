// Chooses the code for each launch of a session, and has hybd make specialised variants behind the launches' backs.
#pragma once

#include <memory>
#include <semaphore>

#include "daemon/worker/variants/variant_table.h"
#include "proto/channel.h"
#include "proto/session_status.h"

namespace hyb::worker {

// A specialised variant is just other code for the same kernel: it has the same arguments, reports and results.
struct KernelVariants {
  KernelVariants(std::uint64_t kernel, Signature of, DeviceKind kind)
      : handle(kernel), signature(std::move(of)), reader(signature, kind), table(reader.count()) {}

  const std::uint64_t handle;
  const Signature signature;
  const FactReader reader;
  VariantTable table;
  std::atomic<float> general_pace = 0;  // As LoadedKernel::pace, of the general variant alone.
};

// Thread-safe. One request is under way at a time.
class Specializer {
 public:
  // Requests go out on `session`, and are answered on `socket`.
  Specializer(backends::Device& device, proto::Channel& session, Descriptor socket, proto::SessionStatus& status);

  LocatedBuffers& located() { return located_; }

  // Null for the general variant. `seconds` is what the launch is expected to take, or 0 if that is unknown.
  SpecializedPointer Choose(const std::shared_ptr<KernelVariants>& kernel, const backends::Dispatch& dispatch,
                            bool whole, double seconds);

 private:
  // It outlives the session while a thread waits for an answer.
  struct Line {
    backends::Device& device;
    proto::Channel channel;
    std::binary_semaphore free{1};
  };
  struct Order;

  void Ask(const Order& order);
  static void Receive(Line& line, const Order& order, const proto::Channel::Patience& patience);

  proto::Channel& session_;
  proto::SessionStatus& status_;
  const std::shared_ptr<Line> line_;
  LocatedBuffers located_;
};

}  // namespace hyb::worker
