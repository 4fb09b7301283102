// The API of streams, events and host functions.
#include <bit>
#include <thread>

#include "client/cuda/core/submit.h"

namespace hyb::runtime {
namespace {

std::shared_ptr<Stream> StreamOf(cudaStream_t handle) { return Session::Get().streams.Find(handle); }

// None for an event that was never recorded.
std::optional<Mark> MarkOf(const ProgramEvent& event) {
  ProgramEvent::State state = event.state();
  Require(!std::holds_alternative<Frontier>(state), cudaErrorCapturedEvent);
  if (auto* mark = std::get_if<Mark>(&state)) return std::move(*mark);
  return std::nullopt;
}

void Await(const std::optional<Mark>& mark, bool polls) {
  Require(!mark || !polls || mark->done(), cudaErrorNotReady);
  if (mark) mark->Wait();
  Session::Get().AfterWait();
}

}  // namespace
}  // namespace hyb::runtime

using namespace hyb::runtime;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return Give(stream, [&] { return Session::Get().streams.Create(flags); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }

// All streams have one priority.
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  for (int* bound : {least, greatest}) {
    if (bound != nullptr) *bound = 0;
  }
  return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return Give(priority, [&] { return StreamOf(stream), 0; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return Give(flags, [&] { return StreamOf(stream)->flags; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return Give(device, [&] { return StreamOf(stream), 0; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return Give(id, [&] { return std::bit_cast<std::uintptr_t>(StreamOf(stream).get()); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return Call([&] {
    Session::Get().captures.Abandon(*StreamOf(stream));
    Session::Get().streams.Destroy(stream);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return Call([&] { Session::Get().Synchronize(*StreamOf(stream)); });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return Call([&] {
    Session& session = Session::Get();
    const std::shared_ptr<Stream> stream = StreamOf(handle);
    session.captures.Forbid(*stream, session.streams.IsLegacy(*stream));
    if (session.streams.IsLegacy(*stream)) session.streams.Join(*stream);
    Await(stream->End(), /*polls=*/true);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t handle, unsigned flags) {
  return Call([&] {
    Session& session = Session::Get();
    std::shared_ptr<ProgramEvent> event = session.events.Find(handle);
    if (flags == cudaEventWaitExternal || !session.captures.Wait(*StreamOf(stream), *event))
      Submit(stream, work::Wait{std::move(event)});
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return Call([&] {
    Require(function != nullptr);
    Submit(stream, work::HostCall{[=] { function(data); }});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return Call([&] {
    Require(callback != nullptr && flags == 0);
    Submit(stream, work::HostCall{[=] { callback(stream, StickyError(), data); }, /*runs_after_failure=*/true});
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return Give(event, [&] {
    Require((flags & ~(cudaEventBlockingSync | cudaEventDisableTiming)) == 0);
    return Session::Get().events.Add(std::make_shared<ProgramEvent>(flags));
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return Call([&] { Session::Get().events.Remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t stream, unsigned flags) {
  return Call([&] {
    Session& session = Session::Get();
    std::shared_ptr<ProgramEvent> event = session.events.Find(handle);
    if (flags == cudaEventRecordExternal || !session.captures.Record(*StreamOf(stream), *event))
      Submit(stream, work::Record{std::move(event)});
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return Call([&] { Await(MarkOf(*Session::Get().events.Find(event)), /*polls=*/false); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return Call([&] { Await(MarkOf(*Session::Get().events.Find(event)), /*polls=*/true); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return Give(milliseconds, [&] {
    const auto happening = [](cudaEvent_t handle) {
      const std::shared_ptr<ProgramEvent> event = Session::Get().events.Find(handle);
      const std::optional<Mark> mark = MarkOf(*event);
      Require(mark && (event->flags & cudaEventDisableTiming) == 0, cudaErrorInvalidResourceHandle);
      // Programs count on a GPU to have passed an event that follows a wait, so this is patient.
      const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
      while (mark->sent() && !mark->done() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
      Require(mark->done(), cudaErrorNotReady);
      return mark->event.get();
    };
    return std::chrono::duration<float, std::milli>(happening(end).Since(happening(start))).count();
  });
}
