#include "daemon/worker/executor.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <thread>

#include "backends/registry.h"
#include "base/shared_memory.h"
#include "daemon/sandbox/sandbox.h"
#include "daemon/worker/sessions/session_host.h"
#include "hyb/worker/executor.pb.h"
#include "proto/convert.h"

namespace hyb::worker {
namespace {

sandbox::Role RoleOf(const DeviceInfo& device) {
  return device.kind == DeviceKind::kCpu || device.software ? sandbox::Role::kCpuExecutor : sandbox::Role::kGpuExecutor;
}

absl::Status Answer(proto::Channel& control, const absl::StatusOr<std::vector<DeviceInfo>>& devices,
                    const std::vector<std::string>& missing_protections = {}) {
  Devices answer;
  answer.mutable_missing_protections()->Add(missing_protections.begin(), missing_protections.end());
  *answer.mutable_error() = proto::ToProto(devices.status());
  for (const DeviceInfo& device : devices.value_or(std::vector<DeviceInfo>())) {
    *answer.add_devices() = proto::ToProto(device);
  }
  return control.Send(answer);
}

absl::Status AcceptSession(proto::Channel& control, backends::Device& device, Lookout* lookout) {
  AddSession request;
  std::vector<Descriptor> descriptors;
  HYB_RETURN_IF_ERROR(control.Receive(request, {.descriptors = &descriptors}));
  if (descriptors.size() != 3) return absl::OkStatus();  // Out of descriptors: hybd sees the session close.
  struct stat file{};
  if (fstat(descriptors[1].get(), &file) != 0) return absl::OkStatus();
  const bool whole = std::cmp_greater_equal(file.st_size, sizeof(proto::SessionMemory));
  absl::StatusOr<SharedMemory> status =
      SharedMemory::Map(std::move(descriptors[1]), whole ? sizeof(proto::SessionMemory) : 1);
  if (!status.ok()) return absl::OkStatus();
  status->TakeFile();
  std::thread([&device, lookout, whole, sockets = SessionSockets{std::move(descriptors[0]), std::move(descriptors[2])},
               page = *std::move(status)]() mutable {
    ServeSession(device, lookout, std::move(sockets), *static_cast<proto::SessionStatus*>(page.data()),
                 whole ? static_cast<proto::SessionMemory*>(page.data()) : nullptr);
  }).detach();
  return absl::OkStatus();
}

// A whole program tells its own pointers from the device's by their values. Memory is mapped from the top down, so
// after this an executor's lies far from any ordinary process's, even where addresses are not randomised.
void StepBelowUsualAddresses() {
  constexpr std::size_t kGapBytes = std::size_t{20} << 40;
  std::ignore = mmap(nullptr, kGapBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

}  // namespace

void RunExecutor(proto::Channel& control) {
  Start start;
  if (!control.Receive(start).ok()) return;
  const auto kind = static_cast<DeviceKind>(start.kind());
  StepBelowUsualAddresses();
  const absl::Status confined = sandbox::RestrictFiles(RoleOf({.kind = kind}));
  if (!confined.ok()) return Answer(control, confined).IgnoreError();
  if (!start.has_open())
    return Answer(control, backends::ListDevices(kind), sandbox::MissingProtections()).IgnoreError();

  absl::StatusOr<std::unique_ptr<backends::Device>> opened = backends::OpenDevice(kind, start.open());
  if (!opened.ok()) return Answer(control, opened.status()).IgnoreError();
  // Sessions use the device until the process ends. This thread only waits, so it sees at once when hybd is gone.
  backends::Device& device = *opened->release();
  absl::Status status = sandbox::RestrictSystemCalls(RoleOf(device.info()));
  if (!status.ok()) return Answer(control, status).IgnoreError();
  status = Answer(control, std::vector{device.info()});
  Lookout* const lookout = kind == DeviceKind::kCpu ? nullptr : new Lookout();  // As the device, it is never freed.
  if (device.info().software && lookout != nullptr) Lookout::DelayCrashes();
  while (status.ok()) status = AcceptSession(control, device, lookout);
}

}  // namespace hyb::worker
