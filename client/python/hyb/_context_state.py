"""What all handles of one context share."""

import atexit
import itertools
import os
import sys
import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Literal

from hyb._connection import Connection
from hyb._errors import Error
from hyb._protocol import Message
from hyb._ring import SYNCHRONIZE, Asked, Ring
from hyb._sharing import Sharing
from hyb._stream import Answer, Awaited, CommandStream, new_command

_open_streams: weakref.WeakSet[CommandStream] = weakref.WeakSet()


def _disown_all() -> None:
    """A forked child must leave its parent's contexts be."""
    for stream in _open_streams:
        stream.disown()
    _open_streams.clear()


os.register_at_fork(after_in_child=_disown_all)


@atexit.register
def _close_all() -> None:
    for stream in list(_open_streams):
        stream.close()
    _open_streams.clear()


def synchronize_command(queue: int) -> Message:
    command, batch = new_command(queue)
    command.synchronize.SetInParent()
    return batch


class Token:
    """Equal only to itself, which is quicker to test than what it stands for."""


class ContextState:
    """The context closes when this is gone. The stream's threads hold only the stream."""

    def __init__(
        self, connection: Connection, context: Message, resume_seconds: float, on_print: Callable[[str], object]
    ) -> None:
        self.connection = connection
        self.id: str = context.id
        self.stream = CommandStream(connection, self.id, resume_seconds, on_print)
        self.ring = Ring(connection, self.stream, context.ring_ticket)
        self.numbers = itertools.count(1)  # For handles.
        self.sharing = Sharing(connection, self.stream, self.id, next(self.numbers))
        self.queues: weakref.WeakSet[Handle] = weakref.WeakSet()  # But for the default one.
        self.buffer_tokens: weakref.WeakValueDictionary[Hashable, Token] = weakref.WeakValueDictionary()
        self.retired: set[Answer] = set()  # For the ends of queues that are released.
        _open_streams.add(self.stream)

    def __del__(self) -> None:
        # Closing takes locks, which the thread that collects this may hold.
        if not sys.is_finalizing() and self.stream in _open_streams:
            threading.Thread(target=self.stream.close, name="hyb-close", daemon=True).start()

    def call(self, name: str, request: Message) -> Message:
        """One that names the context."""
        self.stream.raise_if_ended()
        request.context = self.id
        return self.connection.call(name, request)

    def _end_of(self, queue: int) -> Asked | Awaited:
        return self.ring.ask(SYNCHRONIZE, queue) or Awaited(self.stream, self.stream.ask(synchronize_command(queue)))

    def synchronize_queue(self, queue: int) -> None:
        if not ((writer := self.ring.writer) and writer.synchronize(queue)):
            self._end_of(queue).wait()

    def synchronize(self) -> None:
        if not self.queues and not self.retired:
            self.synchronize_queue(0)
            self.stream.raise_any_refusal()
            return
        queues = list(self.queues)  # Held, so that none is released before it has been asked.
        ends = [self._end_of(number) for number in (0, *(queue.number for queue in queues))]
        ends += [Awaited(self.stream, answer) for answer in self.retired.copy()]
        # A refusal on one queue must not cut short the wait for the others.
        first = None
        for end in ends:
            try:
                end.wait()
            except Error as error:
                if error.failed:
                    raise
                first = first or error
        if first:
            raise first
        self.stream.raise_any_refusal()


class Handle:
    """Owns one thing on the server, and keeps its context open."""

    def __init__(
        self,
        owner: ContextState,
        kind: Literal["buffer", "queue", "event", "module", "graph", "prepared"],
        number: int | None = None,
        parent: object = None,
    ) -> None:
        self.owner = owner
        self.kind = kind
        self.number = next(owner.numbers) if number is None else number
        self._parent = parent  # What must outlive it: a variable's module, a graph's kernels and buffers.
        self._address = 0
        self.nbytes = 0  # Of a buffer, as far as its views reach.
        self.pointees: set[Handle] = set()  # The buffers whose addresses this one may hold.
        self.pointees_at_sweep = 0

    def locate(self) -> int:
        """A buffer's address. The first call waits for the server."""
        if not self._address:
            command, batch = new_command()
            command.locate.buffer = self.number
            self.owner.stream.wait(answer := self.owner.stream.ask(batch))
            self._address = answer.address
        return self._address

    def number_in(self, owner: ContextState) -> int:
        """In another context, the same number would name something else."""
        if owner is not self.owner:
            raise Error(f"the {self.kind} belongs to another context")
        return self.number

    def __reduce__(self) -> str:
        raise TypeError(f"a {self.kind} belongs to its process, and cannot be pickled or deep-copied")

    def __del__(self) -> None:
        owner = self.owner
        if self.number == 0 or owner.stream.end:
            return
        if self.kind == "queue":
            owner.retired -= {answer for answer in owner.retired.copy() if answer.done}
            owner.retired.add(owner.stream.post(synchronize_command(self.number)))
        command, batch = new_command()
        setattr(command.release, self.kind, self.number)
        # The answer is dropped: if making the thing was refused, so is this, and that is no news.
        owner.stream.post(batch)
