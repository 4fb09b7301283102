#include "daemon/server/commands/variant_maker.h"

#include <system_error>

#include "proto/convert_worker.h"

namespace hyb::server {
namespace {

// Each further variant of a kernel must earn so much more than the last.
constexpr double kPriceRise = 1.5;

worker::Load Refusal(const absl::Status& status) {
  worker::Load load;
  *load.mutable_error() = proto::ToProto(status);
  return load;
}

}  // namespace

void VariantMaker::Offer(ExecutorHandle kernel, CompileRequest general, std::uint32_t argument_bytes) {
  const std::lock_guard lock(mutex_);
  kernels_[Wire(kernel)] = {std::move(general), argument_bytes};
}

void VariantMaker::NoteCompileTime(ExecutorHandle kernel, double seconds) {
  const std::lock_guard lock(mutex_);
  if (const auto found = kernels_.find(Wire(kernel)); found != kernels_.end()) {
    found->second.price = std::max(kPriceRise * found->second.price, seconds);
  }
}

void VariantMaker::Withdraw(ExecutorHandle kernel) {
  const std::lock_guard lock(mutex_);
  kernels_.erase(Wire(kernel));
}

void VariantMaker::Take(const worker::Report::Want& want, const Answer& answer) {
  if (busy_.exchange(true)) return;
  try {
    thread_ = std::async(std::launch::async, [this, want, answer] {
      const worker::Load load = Make(want);
      busy_ = false;
      answer(load);
    });
  } catch (const std::system_error& error) {
    busy_ = false;
    answer(Refusal(Unavailable("the server cannot start another thread: {}", error.what())));
  }
}

absl::StatusOr<CompileRequest> VariantMaker::RequestFor(const worker::Report::Want& want) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(want.kernel());
  if (found == kernels_.end()) return NotFound("the kernel has been released");
  HYB_ASSIGN_OR_RETURN(const LaunchFacts facts, proto::FromProto(want.facts(), found->second.argument_bytes));
  CompileRequest request = found->second.general;
  *request.job.mutable_generate()->mutable_facts() = proto::ToProto(facts);
  if (status_.specializing != proto::Specializing::kAlways) {
    request.need = want.seconds() >= found->second.price ? Need::kAhead : Need::kIfCached;
  }
  return request;
}

worker::Load VariantMaker::Make(const worker::Report::Want& want) {
  absl::StatusOr<CompileRequest> request = RequestFor(want);
  if (!request.ok()) return Refusal(request.status());
  const bool paid = request->need != Need::kIfCached;
  const absl::StatusOr<CompileCache::Result> result = compile_(*std::move(request));
  if (!result.ok()) return Refusal(result.status());
  if (paid) NoteCompileTime(ExecutorHandle{want.kernel()}, (*result)->seconds());
  worker::Load load;
  *load.mutable_code() = (*result)->code();
  return load;
}

}  // namespace hyb::server
