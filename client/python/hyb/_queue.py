"""Order and waiting."""

from hyb._context_state import ContextState, Handle
from hyb._protocol import Message
from hyb._ring import RECORD_EVENT, Asked, pack_handle
from hyb._stream import Awaited, new_command


class Event:
    """A point in a queue's work."""

    def __init__(self, handle: Handle, end: Asked | Awaited) -> None:
        self._handle = handle
        self._end = end

    @property
    def done(self) -> bool:
        """Whether `wait` would return, or raise, at once."""
        return self._end.done

    def wait(self) -> None:
        self._end.wait()

    def since(self, earlier: "Event") -> float:
        """Waits for both, which may be of different queues, and gives the seconds from `earlier` to this."""
        earlier._handle.number_in(self._handle.owner)
        start = earlier._end.wait()[1]
        return (self._end.wait()[1] - start) / 1e9


class Queue:
    """Launches and transfers run in order on their queue. Different queues are ordered only by events."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def record(self) -> Event:
        """An event that happens when the work queued so far has ended."""
        event = Handle(self._handle.owner, "event")
        if asked := event.owner.ring.ask(RECORD_EVENT, self._handle.number, pack_handle(event.number)):
            return Event(event, asked)
        command, batch = new_command(self._handle.number)
        command.record_event.event = event.number
        return Event(event, Awaited(event.owner.stream, event.owner.stream.ask(batch)))

    def after(self, event: Event) -> None:
        """Work queued from now on waits for `event`. The caller does not."""
        command, batch = new_command(self._handle.number)
        command.wait_event.event = event._handle.number_in(self._handle.owner)
        self._handle.owner.ring.submit(batch)

    def synchronize(self) -> None:
        """Waits for the work queued so far."""
        self._handle.owner.synchronize_queue(self._handle.number)


def queue_number(queue: Queue | None, owner: ContextState) -> int:
    return queue._handle.number_in(owner) if queue else 0


def command_on(queue: Queue | None, owner: ContextState) -> tuple[Message, Message]:
    return new_command(queue_number(queue, owner))
