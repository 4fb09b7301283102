#include "tests/fuzz/checking_sink.h"

#include "proto/convert.h"

namespace hyb::fuzz {

using worker::Operation;

void CheckingSink::Restart() {
  Check(buffers_.empty(), "a context releases all its buffers");
  kernels_.clear();
  queues_.clear();
}

void CheckingSink::CheckRange(std::uint64_t buffer, std::uint64_t offset, std::uint64_t bytes) const {
  Check(buffers_.contains(buffer), "the buffer exists");
  Check(offset <= buffers_.at(buffer) && bytes <= buffers_.at(buffer) - offset, "the range lies in its buffer");
}

void CheckingSink::CheckLaunch(const Operation::Launch& launch) const {
  Check(kernels_.contains(launch.kernel()), "the kernel is expected");
  const std::optional<std::uint32_t> bytes = kernels_.at(launch.kernel()).get();
  Check(!bytes || launch.arguments().size() == *bytes, "the arguments have the signature's size");
  for (const worker::Address& address : launch.addresses()) {
    CheckRange(address.buffer(), address.offset(), 0);
    Check(address.slot() + sizeof(std::uint64_t) <= launch.arguments().size(), "an address lies in the arguments");
  }
  if (launch.has_grid_buffer()) CheckRange(launch.grid_buffer().buffer(), launch.grid_buffer().offset(), sizeof(Shape));
  Check(Volume(proto::FromProto(launch.block())) <= device_.limits.block_threads, "the device can run the block");
  Check(launch.grid().x() > 0 && launch.grid().y() > 0 && launch.grid().z() > 0, "the grid is not empty");
  Check(launch.time_limit_ms() > 0, "the launch has a time limit");
}

// The executor writes a repeat's values where the recipe says.
static void CheckRecipe(const Operation::Prepare& prepared) {
  if (!prepared.has_recipe()) return;
  Check(!prepared.steps().empty() && prepared.steps().rbegin()->has_launch(), "a recipe is for a launch");
  for (const worker::Recipe::Value& value : prepared.recipe().values()) {
    Check(std::cmp_less(value.step(), prepared.steps_size()), "a value's step exists");
    const Operation& step = prepared.steps(static_cast<int>(value.step()));
    std::uint64_t bytes = value.data().kept_bytes();
    if (value.has_number()) bytes = SizeOf(static_cast<Scalar>(value.number().scalar()));
    if (value.has_buffer()) bytes = value.buffer().bound() ? kBindingSlotBytes : sizeof(std::uint64_t);
    Check(value.offset() + bytes <= step.launch().arguments().size() + step.write().data().size(),
          "a value lies in its block");
    Check(!value.has_buffer() || (step.has_launch() && value.buffer().alignment() != 0),
          "a buffer is bound to the launch");
    Check(value.data().kept_bytes() <= value.data().given_bytes(), "no more bytes are kept than given");
    for (const std::uint64_t pointer : value.data().pointers()) {
      Check(pointer + sizeof(pointer) <= value.data().given_bytes(), "a pointer lies in its data");
    }
  }
}

void CheckingSink::Post(const Operation& operation) {
  if (operation.has_release()) {
    const Operation::Release& release = operation.release();
    if (release.has_event() || release.has_prepared()) return;
    return Check(buffers_.erase(release.buffer()) + kernels_.erase(release.kernel()) == 1, "what is released exists");
  }
  if (operation.has_passed()) return;
  if (const Operation::Name& name = operation.name(); operation.has_name()) {
    return Check(!name.has_own() || (name.has_buffer() ? buffers_.contains(name.own()) : queues_.contains(name.own())),
                 "what is named exists");
  }
  Check(queues_.contains(operation.queue()), "the queue exists");
  switch (operation.action_case()) {
    case Operation::kWrite:
      return CheckRange(operation.write().buffer(), operation.write().offset(), operation.write().data().size());
    case Operation::kUpload:
      return CheckRange(operation.upload().buffer(), operation.upload().offset(), operation.upload().bytes());
    case Operation::kRead:
      return CheckRange(operation.read().buffer(), operation.read().offset(), operation.read().bytes());
    case Operation::kFill:
      Check(operation.fill().bytes() % operation.fill().pattern().size() == 0, "the pattern divides the fill");
      return CheckRange(operation.fill().buffer(), operation.fill().offset(), operation.fill().bytes());
    case Operation::kCopy:
      CheckRange(operation.copy().from_buffer(), operation.copy().from_offset(), operation.copy().bytes());
      return CheckRange(operation.copy().to_buffer(), operation.copy().to_offset(), operation.copy().bytes());
    case Operation::kLaunch: return CheckLaunch(operation.launch());
    case Operation::kReplay:
      for (const Operation& step : operation.replay().steps()) Post(step);
      return;
    default: return;
  }
}

absl::StatusOr<CheckingSink::Delivery> CheckingSink::Expect(const Operation::Expect& kernel) {
  const auto delivered = std::make_shared<std::promise<std::optional<std::uint32_t>>>();
  Check(kernels_.emplace(kernel.kernel(), delivered->get_future()).second, "the kernel is new");
  return [delivered](const worker::Load& load) {
    delivered->set_value(load.has_code() ? std::optional(load.signature().argument_bytes()) : std::nullopt);
    return absl::OkStatus();
  };
}

absl::StatusOr<std::string> CheckingSink::Call(const Operation& operation, std::span<const int> /*descriptors*/) {
  if (operation.has_allocate()) {
    Check(buffers_.emplace(operation.allocate().buffer(), operation.allocate().bytes()).second, "the buffer is new");
  } else if (operation.has_create_queue()) {
    const std::uint64_t index = operation.create_queue().queue();
    Check(index < proto::kMaxQueues && queues_.insert(index).second, "the queue is new, and on the status page");
  } else if (operation.has_prepare()) {
    for (const Operation& step : operation.prepare().steps()) Post(step);
    CheckRecipe(operation.prepare());
  } else if (operation.has_store()) {
    const Operation::Store& store = operation.store();
    CheckRange(store.buffer(), store.offset(), store.data().size());
    for (const worker::Address& address : store.addresses()) {
      CheckRange(store.buffer(), address.slot(), sizeof(std::uint64_t));
      CheckRange(address.buffer(), 0, 0);
    }
  }
  return "";
}

}  // namespace hyb::fuzz
