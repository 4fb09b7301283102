#include "hyb/queue.h"

#include <utility>

#include "client/cpp/context_state.h"

namespace hyb::inline client {

struct detail::EventState {
  EventState(std::shared_ptr<ContextState> owner, std::uint64_t number, Awaited happening)
      : handle(std::move(owner), Handle::Kind::kEvent, number), end(std::move(happening)) {}

  Handle handle;
  Awaited end;
};

bool Event::done() const { return state_->end.done(); }

void Event::Wait() const { state_->end.Await(); }

std::chrono::nanoseconds Event::Since(const Event& earlier) const {
  earlier.state_->handle.NumberIn(*state_->handle.owner());
  const std::uint64_t start = earlier.state_->end.Await().event_nanoseconds;
  return std::chrono::nanoseconds(state_->end.Await().event_nanoseconds - start);
}

Event Queue::Record() const {
  const std::shared_ptr<detail::ContextState>& owner = detail::Required(handle_, "queue").owner();
  const std::uint64_t number = owner->NewNumber();
  detail::Awaited end =
      *owner->Enqueue(ring::Kind::kRecordEvent, handle_->number(), std::as_bytes(std::span(&number, 1)), /*asked=*/true,
                      [&](v1::Command& command) { command.mutable_record_event()->set_event(number); });
  return Event(std::make_shared<const detail::EventState>(owner, number, std::move(end)));
}

void Queue::After(const Event& event) const {
  detail::ContextState& owner = *detail::Required(handle_, "queue").owner();
  const std::uint64_t number = event.state_->handle.NumberIn(owner);
  owner.Enqueue(ring::Kind::kWaitEvent, handle_->number(), std::as_bytes(std::span(&number, 1)), /*asked=*/false,
                [&](v1::Command& command) { command.mutable_wait_event()->set_event(number); });
}

void Queue::Synchronize() const { detail::Required(handle_, "queue").owner()->EndOf(handle_->number()).Await(); }

}  // namespace hyb::inline client
