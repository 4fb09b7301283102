#include "daemon/worker/queues/span.h"

#include "proto/convert.h"

namespace hyb::worker {
namespace {

std::optional<std::pair<const char*, std::uint64_t>> NameAndBytes(const Step& step) {
  if (const auto* const write = std::get_if<Write>(&step.action)) return {{"upload", write->data.size()}};
  if (const auto* const upload = std::get_if<Upload>(&step.action)) return {{"upload", upload->bytes}};
  if (const auto* const read = std::get_if<Read>(&step.action)) return {{"download", read->bytes}};
  if (const auto* const fill = std::get_if<Fill>(&step.action)) return {{"fill", fill->bytes}};
  const auto* const copy = std::get_if<Copy>(&step.action);
  if (copy == nullptr) return std::nullopt;
  return {{copy->from_host == copy->to_host ? "copy" : copy->from_host ? "upload" : "download", copy->bytes}};
}

}  // namespace

std::optional<Report> SpanOf(const Step& step, std::uint32_t queue, Clock::time_point start,
                             std::chrono::nanoseconds device_time) {
  const Clock::time_point end = Clock::now();
  std::chrono::nanoseconds length = end - start;
  Report report;
  Report::Span& span = *report.mutable_span();
  auto& details = *span.mutable_details();
  if (const auto* const launch = std::get_if<Launch>(&step.action)) {
    // Before the device's own time lie a driver's compiler, and other tenants' turns.
    length = std::min(length, device_time);
    span.set_name(proto::ToUtf8(launch->kernel->name));
    span.set_launch(true);
    details["grid"] = launch->grid_buffer.buffer != nullptr ? "from a buffer" : ToString(launch->grid);
    details["block"] = ToString(launch->block);
  } else if (const auto transfer = NameAndBytes(step)) {
    span.set_name(transfer->first);
    details["bytes"] = std::to_string(transfer->second);
  } else {
    return std::nullopt;
  }
  span.set_queue(queue);
  span.set_start_nanoseconds(std::chrono::nanoseconds((end - length).time_since_epoch()).count());
  span.set_nanoseconds(length.count());
  return report;
}

}  // namespace hyb::worker
