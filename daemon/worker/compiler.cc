#include "daemon/worker/compiler.h"

#include <sys/resource.h>

#include <new>

#include "compiler/compile.h"
#include "daemon/sandbox/sandbox.h"
#include "daemon/worker/stack_limit.h"
#include "hyb/worker/compiler.pb.h"
#include "proto/convert_worker.h"

namespace hyb::worker {
namespace {

absl::StatusOr<CompileResult> Analyze(const CompileJob::Analyze& job) {
  HYB_ASSIGN_OR_RETURN(const Source source, proto::FromProto(job.source()));
  HYB_ASSIGN_OR_RETURN(const hyb::Analysis analysis,
                       compiler::Analyze(source, job.entry(), static_cast<DeviceKind>(job.kind())));
  CompileResult result;
  *result.mutable_analysis() = proto::ToProto(analysis);
  return result;
}

absl::StatusOr<CompileResult> Generate(const CompileJob::Generate& job) {
  HYB_ASSIGN_OR_RETURN(const hyb::Analysis analysis, proto::FromProto(job.analysis()));
  HYB_ASSIGN_OR_RETURN(const DeviceInfo device, proto::FromProto(job.device()));
  Variant variant{.constants = {job.constants().begin(), job.constants().end()}};
  if (job.has_block()) variant.block = proto::FromProto(job.block());
  const hyb::Entry& entry = analysis.entries.at(job.entry());
  if (job.has_facts()) {
    HYB_ASSIGN_OR_RETURN(variant.facts, proto::FromProto(job.facts(), entry.signature.argument_bytes));
  }
  CompileResult result;
  if (job.emit() != v1::CODE_FORMAT_UNSPECIFIED) {
    const auto format = static_cast<compiler::CodeFormat>(job.emit());
    HYB_ASSIGN_OR_RETURN(*result.mutable_code()->mutable_image(),
                         compiler::Emit(analysis, entry, variant, device, format));
    return result;
  }
  HYB_ASSIGN_OR_RETURN(const hyb::DeviceCode code, job.check()
                                                       ? compiler::GenerateChecked(analysis, entry, variant, device)
                                                       : compiler::Generate(analysis, entry, variant, device));
  *result.mutable_code() = proto::ToProto(code);
  return result;
}

CompileResult Failure(const absl::Status& error) {
  CompileResult result;
  *result.mutable_error() = proto::ToProto(error);
  return result;
}

// LLVM cannot unwind from a failed allocation or a full stack, so the answers to those are made ready beforehand, and
// sent from where it fails.
struct LastWords {
  [[noreturn]] void Say(const std::string& answer) const {
    channel->SendBytes(answer).IgnoreError();
    _exit(0);
  }

  proto::Channel* channel = nullptr;
  std::string out_of_memory;
  std::string out_of_stack;
};

absl::Status LimitMemory(std::uint64_t bytes, proto::Channel& channel) {
  static LastWords last;
  last = {&channel,
          Failure(ResourceExhausted("compiling needs more than the limit of {} bytes of memory", bytes))
              .SerializeAsString(),
          Failure(ResourceExhausted("the source nests too deeply to compile: an expression, a statement or a type has "
                                    "thousands of levels"))
              .SerializeAsString()};
  HYB_RETURN_IF_ERROR(WatchStack([] { last.Say(last.out_of_stack); }));
  std::set_new_handler([] { last.Say(last.out_of_memory); });
  compiler::CallNewHandlerWhenOutOfMemory();
  const rlimit limit{bytes, bytes};
  return setrlimit(RLIMIT_DATA, &limit) == 0 || errno == EPERM ? absl::OkStatus() : SystemError("limiting memory");
}

absl::StatusOr<CompileResult> Compile(const CompileJob& job, proto::Channel& channel) {
  HYB_RETURN_IF_ERROR(LimitMemory(job.memory_bytes(), channel));
  HYB_RETURN_IF_ERROR(sandbox::RestrictFiles(sandbox::Role::kCompiler));
  HYB_RETURN_IF_ERROR(sandbox::RestrictSystemCalls(sandbox::Role::kCompiler));
  return job.has_analyze() ? Analyze(job.analyze()) : Generate(job.generate());
}

}  // namespace

void RunCompiler(proto::Channel& channel, void (*before_sending)()) {
  CompileJob job;
  if (!channel.Receive(job).ok()) return;
  const absl::StatusOr<CompileResult> result = Compile(job, channel);
  before_sending();
  channel.Send(result.ok() ? *result : Failure(result.status())).IgnoreError();
}

}  // namespace hyb::worker
