#include "daemon/worker/sessions/holdings.h"

#include <cstring>

#include "base/command_rules.h"
#include "base/shared_memory.h"
#include "daemon/worker/sessions/kernel_loading.h"
#include "proto/convert.h"

namespace hyb::worker {

Place Use(const Holdings::Buffer& buffer, std::uint64_t offset, Step& step) {
  return {step.buffers.emplace_back(buffer.memory).get(), offset};
}

void Bind(const Place& place, std::uint32_t slot, Launch& launch) {
  launch.buffers.push_back({slot, place.buffer, place.offset});
  const std::uint64_t address = place.buffer->address() + place.offset;
  std::memcpy(&launch.arguments[slot], &address, sizeof(address));
}

absl::Status Holdings::Allocate(const Operation::Allocate& request, std::vector<Descriptor>& descriptors) {
  std::shared_ptr<SharedMemory> memory;
  std::unique_ptr<backends::Buffer> buffer;
  if (request.shared()) {
    if (descriptors.size() != 1) return ResourceExhausted("the executor is out of descriptors");
    HYB_ASSIGN_OR_RETURN(SharedMemory mapped, SharedMemory::Map(std::move(descriptors[0]), request.bytes()));
    mapped.TakeFile();
    memory = std::make_shared<SharedMemory>(std::move(mapped));
    HYB_ASSIGN_OR_RETURN(buffer, ImportOrMirror({static_cast<std::byte*>(memory->data()), request.bytes()},
                                                /*staging=*/request.charged_bytes() == 0));
  } else {
    HYB_ASSIGN_OR_RETURN(buffer, session_.device.Allocate(request.bytes()));
  }
  const auto free = [memory, &freed = session_.status.freed_bytes, bytes = request.charged_bytes()](auto* last) {
    delete last;
    freed += bytes;
  };
  buffers_[request.buffer()] = {.memory = {buffer.release(), free}, .shared = request.shared()};
  return absl::OkStatus();
}

// amdgpu cannot use a file's memory. A staging buffer is only there for speed, which a mirror would not have.
absl::StatusOr<std::unique_ptr<backends::Buffer>> Holdings::ImportOrMirror(std::span<std::byte> memory, bool staging) {
  absl::StatusOr<std::unique_ptr<backends::Buffer>> imported = session_.device.Import(memory);
  if (imported.ok() || staging) return imported;
  HYB_ASSIGN_OR_RETURN(std::unique_ptr<backends::Buffer> buffer, session_.device.Allocate(memory.size()));
  buffer->mirror = memory;
  return buffer;
}

// A mirror is brought up to date only for the commands that name it.
absl::StatusOr<std::uint64_t> Holdings::Locate(std::uint64_t buffer) {
  Buffer& found = buffers_.at(buffer);
  if (!found.memory->mirror.empty()) {
    return Unimplemented("device {} keeps a copy of shared memory, so that has no address",
                         session_.device.info().id());
  }
  found.located = true;
  session_.specializer.located().Add(found.memory->address(), found.memory->size());
  return found.memory->address();
}

bool Holdings::IsLocated(std::uint64_t address) const {
  return session_.specializer.located().Around(address).has_value();
}

absl::Status Holdings::EnsureSetupQueue() {
  if (setup_queue_) return absl::OkStatus();
  HYB_ASSIGN_OR_RETURN(setup_queue_, session_.device.CreateQueue());
  return absl::OkStatus();
}

absl::StatusOr<std::string> Holdings::Fetch(const v1::Read& request) {
  std::string data(request.bytes(), '\0');
  backends::Buffer& buffer = *buffers_.at(request.buffer()).memory;
  if (!buffer.mirror.empty()) {
    std::memcpy(data.data(), &buffer.mirror[request.offset()], data.size());
    return data;
  }
  HYB_RETURN_IF_ERROR(EnsureSetupQueue());
  HYB_RETURN_IF_ERROR(setup_queue_->Read(buffer, request.offset(), std::as_writable_bytes(std::span(data))));
  return data;
}

absl::Status Holdings::Store(Operation::Store& request) {
  HYB_RETURN_IF_ERROR(EnsureSetupQueue());
  std::string& data = *request.mutable_data();
  for (const Address& address : request.addresses()) {
    const std::uint64_t value = buffers_.at(address.buffer()).memory->address() + address.offset();
    data.resize(std::max(data.size(), address.slot() + sizeof(value)));
    std::memcpy(&data[address.slot()], &value, sizeof(value));
  }
  backends::Buffer& buffer = *buffers_.at(request.buffer()).memory;
  if (!buffer.mirror.empty()) std::memcpy(&buffer.mirror[request.offset()], data.data(), data.size());
  HYB_RETURN_IF_ERROR(setup_queue_->Write(buffer, request.offset(), std::as_bytes(std::span(data))));
  return setup_queue_->Finish().failure;
}

absl::Status Holdings::Expect(const Operation::Expect& request, std::vector<Descriptor>& descriptors) {
  if (descriptors.size() != 1) return ResourceExhausted("the executor is out of descriptors");
  auto kernel = std::make_shared<LoadedKernel>(request.kernel(), request.name());
  HYB_RETURN_IF_ERROR(StartLoading(session_.device, kernel, std::move(descriptors[0])));
  kernels_[request.kernel()] = std::move(kernel);
  return absl::OkStatus();
}

v1::Resources Holdings::Measure(const Operation::Measure& request) const {
  const backends::Resources told =
      kernels_.at(request.kernel())->code->Measure(proto::FromProto(request.block()), request.shared_bytes());
  v1::Resources resources;
  if (told.registers) resources.set_registers(*told.registers);
  if (told.private_bytes) resources.set_private_bytes(*told.private_bytes);
  if (told.resident_blocks) resources.set_resident_blocks(*told.resident_blocks);
  if (told.occupancy) resources.set_occupancy(*told.occupancy);
  return resources;
}

void Holdings::NameBuffer(const Operation::Name& name) {
  names_.erase(name.buffer());
  if (name.has_own()) names_[name.buffer()] = name.own();
}

Holdings::Buffer Holdings::ReleaseBuffer(std::uint64_t buffer) {
  Buffer released = std::move(buffers_.extract(buffer).mapped());
  if (released.located) session_.specializer.located().Remove(released.memory->address());
  return released;
}

std::shared_ptr<LoadedKernel> Holdings::ReleaseKernel(std::uint64_t kernel) {
  return std::move(kernels_.extract(kernel).mapped());
}

absl::StatusOr<const Holdings::Buffer*> Holdings::FindBuffer(std::uint64_t name) const {
  const auto own = names_.find(name);
  const auto found = own != names_.end() ? buffers_.find(own->second) : buffers_.end();
  if (found == buffers_.end()) return NotFound("the context has no buffer {}", name);
  return &found->second;
}

absl::StatusOr<const Holdings::Buffer*> Holdings::FindRange(const ring::Place& range) const {
  HYB_ASSIGN_OR_RETURN(const Buffer* const buffer, FindBuffer(range.buffer));
  HYB_RETURN_IF_ERROR(CheckRange(range.buffer, buffer->memory->size(), range.offset, range.bytes));
  return buffer;
}

absl::StatusOr<Step> Holdings::Record(std::uint64_t event) {
  if (static_cast<std::int64_t>(event) <= 0) return InvalidArgument("{} cannot be the handle of a new event", event);
  if (events_.contains(event)) return InvalidArgument("the context already has an event {}", event);
  if (const std::uint64_t limit = session_.status.most_events; events_.size() >= limit) {
    return ResourceExhausted("a context may have {} events, and has {}", limit, events_.size());
  }
  return Step{RecordEvent{events_[event] = std::make_shared<Event>()}};
}

absl::StatusOr<Step> Holdings::Await(std::uint64_t event) const {
  const auto found = events_.find(event);
  if (found == events_.end()) return NotFound("the context has no event {}", event);
  return Step{WaitEvent{found->second}};
}

Place Holdings::Use(std::uint64_t buffer, std::uint64_t offset, Step& step) const {
  return worker::Use(buffers_.at(buffer), offset, step);
}

Launch Holdings::LaunchOf(const Operation::Launch& request, Step& step) const {
  const auto arguments = std::as_bytes(std::span(request.arguments()));
  Launch launch{.kernel = kernels_.at(request.kernel()),
                .grid = proto::FromProto(request.grid()),
                .block = proto::FromProto(request.block()),
                .shared_bytes = request.shared_bytes(),
                .time_limit_ms = request.time_limit_ms(),
                .arguments = {arguments.begin(), arguments.end()}};
  if (request.has_cluster()) launch.cluster = proto::FromProto(request.cluster());
  if (request.has_grid_buffer())
    launch.grid_buffer = Use(request.grid_buffer().buffer(), request.grid_buffer().offset(), step);
  for (const Address& address : request.addresses())
    Bind(Use(address.buffer(), address.offset(), step), address.slot(), launch);
  return launch;
}

std::shared_ptr<Program> Holdings::ProgramOf(Operation::Prepare& request) {
  auto program = std::make_shared<Program>();
  program->is_graph = !request.has_recipe();
  for (Operation& step : *request.mutable_steps()) program->steps.push_back(*StepOf(step));
  return program;
}

absl::StatusOr<Step> Holdings::StepOf(Operation& operation) {
  Step step;
  const auto use = [&](const auto& range) { return Use(range.buffer(), range.offset(), step); };
  switch (operation.action_case()) {
    case Operation::kLaunch: step.action = LaunchOf(operation.launch(), step); break;
    case Operation::kWrite:
      step.action = Write{use(operation.write()), std::move(*operation.mutable_write()->mutable_data())};
      break;
    case Operation::kUpload:
      step.action = Upload{use(operation.upload()), operation.upload().slot(), operation.upload().bytes()};
      break;
    case Operation::kRead: step.action = Read{use(operation.read()), operation.read().bytes()}; break;
    case Operation::kFill:
      step.action = Fill{use(operation.fill()), operation.fill().bytes(), operation.fill().pattern()};
      break;
    case Operation::kCopy: {
      const v1::Copy& copy = operation.copy();
      step.action =
          Copy{Use(copy.from_buffer(), copy.from_offset(), step), Use(copy.to_buffer(), copy.to_offset(), step),
               copy.bytes(), buffers_.at(copy.from_buffer()).shared, buffers_.at(copy.to_buffer()).shared};
      break;
    }
    case Operation::kReplay: {
      const std::shared_ptr<Program> program = ProgramOf(*operation.mutable_replay());
      program->prepared = program->bakes = false;
      step.action = Replay{program};
      break;
    }
    case Operation::kRecordEvent: return Record(operation.record_event().event());
    case Operation::kWaitEvent: return Await(operation.wait_event().event());
    default: break;
  }
  return step;
}

}  // namespace hyb::worker
