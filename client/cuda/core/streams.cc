#include "client/cuda/core/streams.h"

#include <algorithm>

#include "base/per_thread.h"

namespace hyb::runtime {
namespace {

// Of the 64 that a context may have. More streams share them, which orders more than it must, and never less.
constexpr std::size_t kMostQueues = 48;

thread_local bool per_thread_default = false;
std::atomic<std::uint64_t> last_generation = 0;

struct OwnStream {
  OwnStream() = default;
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;
  ~OwnStream() {
    if (const std::shared_ptr<Stream> held = stream.lock()) held->destroyed = true;
  }

  std::uint64_t generation = 0;
  std::weak_ptr<Stream> stream;
};

}  // namespace

PerThreadDefault::PerThreadDefault() { per_thread_default = true; }

PerThreadDefault::~PerThreadDefault() { per_thread_default = false; }

cudaStream_t PerThreadDefault::Settle(cudaStream_t stream) {
  if (stream != nullptr) return stream;
  return per_thread_default ? cudaStreamPerThread : cudaStreamLegacy;
}

Streams::Streams(const Context& context)
    : context_(context),
      generation_(++last_generation),
      legacy_(std::make_shared<Stream>(context.queue(), cudaStreamDefault, unfinished_)) {}

std::shared_ptr<Stream> Streams::Add(unsigned flags) {
  const std::lock_guard lock(mutex_);
  std::erase_if(others_, [](const std::shared_ptr<Stream>& stream) {
    const std::optional<Mark> end = stream->destroyed ? stream->End() : std::nullopt;
    if (end && end->done()) end->Wait();
    return stream->destroyed && stream->HasFinished(stream->serial());
  });
  // The pool's own copy is the only one of a queue that no stream has.
  auto queue = std::ranges::find(queues_, 1, [](const Queue& it) { return it.handle().use_count(); });
  if (queue == queues_.end() && queues_.size() < kMostQueues) queue = queues_.insert(queue, context_.CreateQueue());
  if (queue == queues_.end())
    queue = std::next(queues_.begin(), static_cast<std::ptrdiff_t>(next_queue_++ % kMostQueues));
  return others_.emplace_back(std::make_shared<Stream>(*queue, flags, unfinished_));
}

cudaStream_t Streams::Create(unsigned flags) {
  Require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking);
  return handles_.Add(Add(flags));
}

void Streams::Destroy(cudaStream_t handle) { handles_.Remove(handle)->destroyed = true; }

std::shared_ptr<Stream> Streams::Find(cudaStream_t handle) {
  handle = PerThreadDefault::Settle(handle);
  if (handle == cudaStreamLegacy) return legacy_;
  if (handle != cudaStreamPerThread) return handles_.Find(handle);
  auto& own = PerThread<OwnStream>();
  if (own.generation != generation_) own.stream = Add(cudaStreamDefault);
  own.generation = generation_;
  return own.stream.lock();
}

void Streams::Join(Stream& stream) {
  if (stream.flags == cudaStreamNonBlocking) return;
  if (!IsLegacy(stream)) {
    if (stream.legacy_followed == legacy_->serial()) return;
    const std::optional<Mark> end = legacy_->End();
    if (end) stream.Follow(*end);
    if (end) stream.legacy_followed = end->serial;
    return;
  }
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<Stream>& other : others_) {
    if (other->flags == cudaStreamNonBlocking || other->followed_by_legacy == other->serial()) continue;
    const std::optional<Mark> end = other->End();
    if (end) stream.Follow(*end);
    if (end) other->followed_by_legacy = end->serial;
  }
}

std::vector<std::shared_ptr<Stream>> Streams::All() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<Stream>> all = others_;
  all.push_back(legacy_);
  return all;
}

}  // namespace hyb::runtime
