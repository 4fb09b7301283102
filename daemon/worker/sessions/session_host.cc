#include "daemon/worker/sessions/session_host.h"

#include <unordered_map>

#include "daemon/worker/queues/queue_runner.h"
#include "daemon/worker/sessions/crew.h"
#include "daemon/worker/sessions/ring_listeners.h"
#include "daemon/worker/sessions/ring_reader.h"
#include "proto/convert.h"

namespace hyb::worker {
namespace {

// The stream and the ring keep one order. An entry names the stream's last command before it, and waits for that. The
// stream's next command finds all earlier entries written, and they are taken first.
class SessionHost {
 public:
  SessionHost(backends::Device& device, Lookout* lookout, SessionSockets sockets, proto::SessionStatus& status,
              proto::SessionMemory* memory)
      : channel_(std::move(sockets.commands)),
        shared_{device,
                lookout,
                channel_,
                status,
                memory,
                [this] { PollRing(); },
                Specializer(device, channel_, std::move(sockets.variants), status)} {}

  void Serve() {
    absl::StatusOr<std::unique_ptr<Crew>> crew = Crew::Create(channel_.descriptor(), [this] { return Read(); });
    if (!crew.ok()) return;
    crew_ = *std::move(crew);
    crew_->Serve();
    listeners_.reset();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Queue {
    std::unique_ptr<QueueRunner> runner;
    std::uint64_t name = 0;
  };

  absl::StatusOr<Crew::Job> Read() {
    shared_.backlog.WaitForRoom();
    std::vector<Descriptor> descriptors;
    const absl::StatusOr<std::string> bytes = channel_.ReceiveBytes({.descriptors = &descriptors});
    const Lock lock(intake_);
    absl::Status status = bytes.ok() ? TakeBatch(*bytes, descriptors) : bytes.status();
    if (!status.ok()) {
      shared_.End();
      StartQueues();  // They drop their tasks, but one may wait for another's event.
      return status;
    }
    const Queue* const left = StartQueuesButOne();
    return left != nullptr ? JobOf(*left) : Crew::Job();
  }

  absl::Status TakeBatch(const std::string& bytes, std::vector<Descriptor>& descriptors) {
    google::protobuf::Arena arena;
    Operations& batch = *google::protobuf::Arena::CreateMessage<Operations>(&arena);
    if (!batch.ParseFromString(bytes)) return Internal("a message from hybd is malformed");
    CatchUpWithRing();
    for (Operation& operation : *batch.mutable_operations()) HYB_RETURN_IF_ERROR(Take(operation, descriptors));
    return absl::OkStatus();
  }

  static Crew::Job JobOf(const Queue& queue) {
    return [&runner = *queue.runner] { runner.Run(); };
  }

  // Returns the one that is left for this thread, if any.
  const Queue* StartQueuesButOne() {
    const Queue* last = nullptr;
    for (const Queue& queue : queues_) {
      if (!queue.runner->Publish()) continue;
      if (last != nullptr) crew_->Post(JobOf(*last));
      last = &queue;
    }
    return last;
  }

  void StartQueues() {
    if (const Queue* const last = StartQueuesButOne()) crew_->Post(JobOf(*last));
  }

  absl::Status Take(Operation& operation, std::vector<Descriptor>& descriptors) {
    // What came before need not wait for a slow answer.
    if (operation.has_allocate()) StartQueues();
    switch (operation.action_case()) {
      case Operation::kAllocate: return Answer(holdings_.Allocate(operation.allocate(), descriptors));
      case Operation::kStore: return Answer(holdings_.Store(*operation.mutable_store()));
      case Operation::kFetch: return Answer(holdings_.Fetch(operation.fetch()));
      case Operation::kLocate: return Answer(Locate(operation.locate().buffer()));
      case Operation::kExpect: return Answer(holdings_.Expect(operation.expect(), descriptors));
      case Operation::kMeasure:
        return Answer(absl::OkStatus(), holdings_.Measure(operation.measure()).SerializeAsString());
      case Operation::kCreateQueue: return Answer(CreateQueue());
      case Operation::kOpenRing: return Answer(OpenRing(descriptors));
      case Operation::kDrain: Drain(); return Answer(absl::OkStatus());
      case Operation::kEcho: return Answer(absl::OkStatus());
      case Operation::kPrepare:
        prepared_.Add(operation.queue(), *operation.mutable_prepare());
        return Answer(absl::OkStatus());
      case Operation::kRelease: Release(operation.release()); break;
      case Operation::kName: Name(operation.name()); break;
      case Operation::kPassed: Pass(operation); break;
      default: Enqueue(operation); break;
    }
    return absl::OkStatus();
  }

  absl::Status Answer(const absl::Status& status, std::string data = "") {
    Report report;
    *report.mutable_answer()->mutable_error() = proto::ToProto(status);
    report.mutable_answer()->set_data(std::move(data));
    return channel_.Send(report);
  }

  absl::Status Answer(absl::StatusOr<std::string> data) {
    return data.ok() ? Answer(absl::OkStatus(), *std::move(data)) : Answer(data.status());
  }

  absl::StatusOr<std::string> Locate(std::uint64_t buffer) {
    HYB_ASSIGN_OR_RETURN(const std::uint64_t address, holdings_.Locate(buffer));
    return std::string(reinterpret_cast<const char*>(&address), sizeof(address));
  }

  // hybd numbers them in order.
  absl::Status CreateQueue() {
    HYB_ASSIGN_OR_RETURN(std::unique_ptr<backends::Queue> queue, shared_.device.CreateQueue());
    HYB_RETURN_IF_ERROR(crew_->AddThread());
    if (listeners_) HYB_RETURN_IF_ERROR(listeners_->Grow(queues_.size() + 1));
    queues_.push_back({std::make_unique<QueueRunner>(shared_, std::move(queue), queues_.size())});
    return absl::OkStatus();
  }

  void Drain() {
    StartQueues();
    for (const Queue& queue : queues_) queue.runner->WaitUntilIdle();
  }

  void Name(const Operation::Name& name) {
    if (name.has_buffer()) return holdings_.NameBuffer(name);
    queue_names_.erase(name.queue());
    if (!name.has_own()) return;
    queue_names_[name.queue()] = name.own();
    queues_.at(name.own()).name = name.queue();
  }

  void Release(const Operation::Release& request) {
    if (request.has_event()) holdings_.ReleaseEvent(request.event());
    if (request.has_prepared()) prepared_.Remove(request.prepared());
    if (request.has_kernel()) prepared_.RemoveUsersOf(holdings_.ReleaseKernel(request.kernel()).get());
    if (!request.has_buffer()) return;
    const Holdings::Buffer buffer = holdings_.ReleaseBuffer(request.buffer());
    prepared_.RemoveUsersOf(buffer.memory.get());
    if (!buffer.located) return;
    for (const Queue& queue : queues_) queue.runner->Add({.step = {.buffers = {buffer.memory}}});
  }

  void Enqueue(Operation& operation) {
    const Origin origin{.command = operation.command(),
                        .notify = operation.notify() || operation.has_read() || operation.has_synchronize()};
    if (operation.has_repeat()) {
      const v1::Repeat& repeat = operation.repeat();
      return Admit(
          operation.queue(), origin,
          prepared_.Repeat(repeat.prepared(), operation.queue(), std::as_bytes(std::span(repeat.values())), steps_));
    }
    if (operation.has_verify())
      return queues_.at(operation.queue()).runner->Add({prepared_.Verification(operation.verify()), origin});
    absl::StatusOr<Step> step = holdings_.StepOf(operation);
    if (step.ok()) steps_.push_back(std::move(*step));
    Admit(operation.queue(), origin, step.status());
  }

  // Queues the command whose steps are at hand, or refuses it.
  void Admit(std::uint32_t queue, Origin origin, const absl::Status& refusal) {
    ++admitted_;
    if (!refusal.ok()) {
      steps_.clear();
      ++shared_.status.retired;
      refusals_.Refuse(origin, refusal);
      return refusals_.Send();
    }
    origin.counts = true;
    for (Step& step : steps_) {
      const bool last = &step == &steps_.back();
      queues_.at(queue).runner->Add({std::move(step), last ? origin : Origin{origin.command, origin.thread}});
    }
    steps_.clear();
  }

  absl::Status OpenRing(std::vector<Descriptor>& descriptors) {
    if (descriptors.size() != 1) return ResourceExhausted("the executor is out of descriptors");
    HYB_ASSIGN_OR_RETURN(SharedMemory memory, SharedMemory::Map(std::move(descriptors[0]), sizeof(ring::Memory)));
    memory.TakeFile();
    ring_.emplace(std::move(memory), holdings_, prepared_);
    shared_.ring = &ring_->memory();
    const auto take = [this](bool may_leave_job) -> std::optional<RingListeners::Job> {
      const Lock lock(intake_);
      TakeRing();
      if (!may_leave_job) StartQueues();
      const Queue* const left = StartQueuesButOne();
      return left != nullptr ? std::optional(RingListeners::Job{left->name, JobOf(*left)}) : std::nullopt;
    };
    listeners_.emplace(ring_->memory(), RingListeners::Hooks{[this] { return RingIsReady(); }, take});
    return listeners_->Grow(queues_.size());
  }

  bool RingIsReady() const {
    return shared_.ring != nullptr && ring_->has_entry() && shared_.backlog.has_room() && !shared_.ended();
  }

  void PollRing() {
    if (!RingIsReady()) return;
    if (const Lock lock(intake_, std::try_to_lock); lock) {
      TakeRing();
      StartQueues();
    }
  }

  void Pass(const Operation& operation) {
    if (operation.passed().refused()) GiveNotice(shared_);
    ring_->Pass(operation.command());
    CatchUpWithRing();
  }

  void CatchUpWithRing() {
    if (!ring_ || !ring_->has_entry()) return;
    ring_->StartRound();
    while (!TakeRound()) {
      StartQueues();
      shared_.backlog.WaitForRoom();
    }
  }

  void TakeRing() {
    ring_->StartRound();
    TakeRound();
  }

  // Returns false if it has stopped for lack of room.
  bool TakeRound() {
    bool has_room = true;
    while (!shared_.ended() && (has_room = shared_.backlog.has_room())) {
      const absl::StatusOr<std::optional<ring::Entry>> entry = ring_->Next();
      if (!entry.ok()) refusals_.Fail(0, entry.status());
      if (!entry.ok() || !*entry) break;
      TakeEntry(**entry);
    }
    ring_->EndRound();
    return has_room;
  }

  void TakeEntry(const ring::Entry& entry) {
    proto::SessionStatus& status = shared_.status;
    ++status.from_ring;
    if (status.unwatched != 0 && status.unwatched.exchange(0) != 0) {
      Report report;
      report.set_working(true);
      refusals_.Send(report);
    }
    const Origin origin{.thread = entry.thread, .answer = entry.answer};
    const auto queue = queue_names_.find(entry.queue);
    if (queue == queue_names_.end()) return Admit(0, origin, NotFound("the context has no queue {}", entry.queue));
    // A client that is at its quota must still be able to wait for its work.
    const std::uint64_t queued = admitted_ - status.retired;
    if (queued >= status.most_queued && entry.kind != ring::Kind::kSynchronize) {
      return Admit(0, origin,
                   ResourceExhausted("the tenant's quota lets this context have {} commands queued, and it has {}",
                                     status.most_queued.load(), queued));
    }
    Admit(queue->second, origin, ring_->Translate(entry, queue->second, steps_));
  }

  proto::Channel channel_;
  SessionShared shared_;

  // Whoever reads commands holds it. It guards all below.
  std::mutex intake_;
  Holdings holdings_{shared_};
  PreparedTable prepared_{holdings_};
  Replies refusals_{shared_};
  std::vector<Step> steps_;
  std::uint64_t admitted_ = 0;
  std::optional<RingReader> ring_;
  std::vector<Queue> queues_;
  std::unordered_map<std::uint64_t, std::uint32_t> queue_names_;
  std::unique_ptr<Crew> crew_;
  std::optional<RingListeners> listeners_;
};

}  // namespace

void ServeSession(backends::Device& device, Lookout* lookout, SessionSockets sockets, proto::SessionStatus& status,
                  proto::SessionMemory* memory) {
  SessionHost(device, lookout, std::move(sockets), status, memory).Serve();
}

}  // namespace hyb::worker
