#include "daemon/worker/sessions/kernel_loading.h"

#include <system_error>
#include <thread>

#include "hyb/worker/executor.pb.h"
#include "proto/channel.h"
#include "proto/convert.h"
#include "proto/convert_worker.h"

namespace hyb::worker {
namespace {

absl::Status LoadFrom(proto::Channel& channel, backends::Device& device, LoadedKernel& kernel) {
  Load load;
  HYB_RETURN_IF_ERROR(channel.Receive(load));
  HYB_RETURN_IF_ERROR(proto::FromProto(load.error()));
  HYB_ASSIGN_OR_RETURN(const Signature signature, proto::FromProto(load.signature()));
  hyb::DeviceCode code = proto::FromProto(load.code());
  HYB_ASSIGN_OR_RETURN(kernel.code, device.Load(signature, code));
  if (load.specializable())
    kernel.variants = std::make_shared<KernelVariants>(kernel.handle, signature, device.info().kind);
  kernel.static_shared_bytes = code.static_shared_bytes;
  kernel.reports = code.reports;
  kernel.prints = code.prints;
  kernel.report_texts = std::move(code.report_texts);
  return absl::OkStatus();
}

}  // namespace

absl::Status StartLoading(backends::Device& device, std::shared_ptr<LoadedKernel> kernel, Descriptor socket) {
  try {
    std::thread([&device, kernel = std::move(kernel), socket = std::move(socket)]() mutable {
      proto::Channel channel(std::move(socket));
      kernel->problem = LoadFrom(channel, device, *kernel);
      kernel->settled.test_and_set();
      kernel->settled.notify_all();
      channel.Send(proto::ToProto(kernel->problem)).IgnoreError();
    }).detach();
  } catch (const std::system_error& error) {
    return ResourceExhausted("the executor cannot start another thread: {}", error.what());
  }
  return absl::OkStatus();
}

}  // namespace hyb::worker
