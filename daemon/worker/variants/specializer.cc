#include "daemon/worker/variants/specializer.h"

#include <system_error>
#include <thread>

#include "hyb/worker/executor.pb.h"
#include "proto/convert_worker.h"

namespace hyb::worker {
namespace {

// A shorter launch is mostly overhead, to which looking at its facts would only add.
constexpr double kShortestLaunchSeconds = 10e-6;

}  // namespace

struct Specializer::Order {
  std::shared_ptr<KernelVariants> kernel;
  VariantTable::Request request;
  std::uint32_t shared_bytes;
  bool forced;
};

Specializer::Specializer(backends::Device& device, proto::Channel& session, Descriptor socket,
                         proto::SessionStatus& status)
    : session_(session), status_(status), line_(new Line{device, proto::Channel(std::move(socket))}) {}

SpecializedPointer Specializer::Choose(const std::shared_ptr<KernelVariants>& kernel,
                                       const backends::Dispatch& dispatch, bool whole, double seconds) {
  const proto::Specializing mode = status_.specializing.load(std::memory_order_relaxed);
  if (kernel == nullptr || mode == proto::Specializing::kNever) return nullptr;
  VariantTable& table = kernel->table;
  const bool forced = mode == proto::Specializing::kAlways;
  const bool counts = (forced || seconds >= kShortestLaunchSeconds) && !table.has_given_up();
  if (!counts && !table.has_variants()) return nullptr;

  const FactWords words = kernel->reader.Read(dispatch, whole, located_);
  if (SpecializedPointer code = table.Find(words); code != nullptr || !counts) return code;
  std::optional<VariantTable::Request> request = table.Count(words, seconds, forced);
  if (!request) return nullptr;
  if (forced) {
    line_->free.acquire();
  } else if (!line_->free.try_acquire()) {
    return nullptr;
  }
  // The answer to the last request may have come only now.
  if (SpecializedPointer code = table.Find(words)) {
    line_->free.release();
    return code;
  }
  Order order{kernel, *std::move(request), dispatch.dynamic_shared_bytes, forced};
  if (forced) {
    Ask(order);
    Receive(*line_, order, [&] { return status_.ended != 0 ? Cancelled("the context has ended") : absl::OkStatus(); });
    return table.Find(words);
  }
  try {
    std::thread([line = line_, order] { Receive(*line, order, nullptr); }).detach();
    Ask(order);
  } catch (const std::system_error&) {
    table.Postpone(order.request);
    line_->free.release();
  }
  return nullptr;
}

void Specializer::Ask(const Order& order) {
  const VariantTable::Pattern& pattern = order.request.pattern;
  Report report;
  Report::Want& want = *report.mutable_want();
  want.set_kernel(order.kernel->handle);
  *want.mutable_facts() = proto::ToProto(order.kernel->reader.Describe(pattern.words, pattern.kept));
  want.set_seconds(order.request.seconds);
  session_.Send(report).IgnoreError();  // Then hybd is gone, and the wait for its answer ends too.
}

void Specializer::Receive(Line& line, const Order& order, const proto::Channel::Patience& patience) {
  const auto load = [&]() -> absl::StatusOr<SpecializedPointer> {
    Load answer;
    HYB_RETURN_IF_ERROR(line.channel.Receive(answer, {.patience = patience}));
    HYB_RETURN_IF_ERROR(proto::FromProto(answer.error()));
    HYB_ASSIGN_OR_RETURN(std::unique_ptr<backends::Kernel> code,
                         line.device.Load(order.kernel->signature, proto::FromProto(answer.code())));
    HYB_RETURN_IF_ERROR(code->WarmUp(order.shared_bytes));
    return std::make_shared<Specialized>(std::move(code), /*on_trial=*/!order.forced);
  };
  VariantTable& table = order.kernel->table;
  if (absl::StatusOr<SpecializedPointer> code = load(); code.ok()) {
    table.Add(order.request, *std::move(code));
  } else if (absl::IsUnavailable(code.status())) {
    table.Postpone(order.request);
  } else {
    table.Fail(order.request);
  }
  line.free.release();
}

}  // namespace hyb::worker
