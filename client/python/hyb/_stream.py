"""A context's Execute stream: batching, replies, and resuming after a broken connection."""

import codecs
import contextlib
import copy
import dataclasses
import queue
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import grpc

from hyb._backlog import Backlog
from hyb._connection import Connection
from hyb._errors import Error, ErrorCode, KernelWarning, forked_error
from hyb._protocol import Message, v1
from hyb._refusals import Refusals

_RETRY_SECONDS = 0.1
# A call that lasted this long had reached the server, so its end is a new break and not a failed attempt to resume.
_SOUND_CALL_SECONDS = 1
_CLOSE_SECONDS = 5
# How much of the replies may arrive before the server is told that it need not keep them.
_REPORT_BYTES = 2 << 20


@dataclasses.dataclass(eq=False)
class Answer:
    """What the server has said of one command."""

    destination: memoryview | None = None  # Of a Read.
    left_to_others: bool = False  # Its refusal is for its thread's next wait to raise.
    done: bool = False
    refusal: Error | None = None
    device_nanoseconds: int = 0
    event_nanoseconds: int = 0
    address: int = 0


@dataclasses.dataclass(frozen=True)
class Awaited:
    """A command on the stream whose end can be waited for."""

    stream: "CommandStream"
    answer: Answer

    @property
    def done(self) -> bool:
        return self.answer.done or self.stream.end is not None

    def wait(self) -> tuple[int, int]:
        """Gives the nanoseconds that a launch took, and those at which an event happened."""
        self.stream.wait(self.answer)
        return self.answer.device_nanoseconds, self.answer.event_nanoseconds


def new_command(queue: int = 0) -> tuple[Message, Message]:
    """A command to fill in, and the batch that holds it and is then submitted."""
    batch = v1.CommandBatch()
    return batch.commands.add(queue=queue), batch


def copy_command(queue: int, source: tuple[int, int], target: tuple[int, int], size: int) -> Message:
    """Each end is a buffer's number and an offset."""
    command, batch = new_command(queue)
    command.copy.from_buffer, command.copy.from_offset = source
    command.copy.to_buffer, command.copy.to_offset = target
    command.copy.bytes = size
    return batch


class CommandStream:
    """Callers add to the backlog, a thread of gRPC's sends from it, and one of the stream's own receives."""

    def __init__(
        self, connection: Connection, context: str, resume_seconds: float, on_print: Callable[[str], object]
    ) -> None:
        self._connection = connection
        self._context = context
        self._resume_seconds = resume_seconds
        self._on_print = on_print
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

        self._changed = threading.Condition()
        self._backlog = Backlog()
        self._posted: deque[tuple[Message, Answer]] = deque()
        self._awaited: dict[int, Answer] = {}
        self._replies_received = 0
        self._unreported_bytes = 0
        self._warnings: list[str] = []
        self._refusals = Refusals()
        self.end: Error | None = None
        self.end_is_known = False  # A call has raised it, or has asked for it.
        self.is_disowned = False
        self.last_ordered = 0  # The last command that one on the ring must follow.
        self._last_command = 0
        self._at_end: Callable[[], None] | None = None
        self._closing = threading.Lock()
        self._closed = False

        self._call: Any = None
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()  # Wakes the sender of the current call.
        threading.Thread(target=self._run, name="hyb-replies", daemon=True).start()

    def submit(self, batch: Message, answer: Answer | None = None) -> None:
        """Queues a command, after waiting for room. If one without an answer is refused, the next wait raises."""
        try:
            with self._changed:
                while not self.end and not self._backlog.has_room():
                    self._changed.wait()
                self.raise_if_ended()
                self._take_posted()
                self.last_ordered = self._enqueue(batch, answer)
                self._refusals.note_caller(self.last_ordered)
                self._wake_sender()
        except KeyboardInterrupt:
            self.interrupt()
            raise

    def ask(self, batch: Message, destination: memoryview | None = None) -> Answer:
        answer = Answer(destination)
        self.submit(batch, answer)
        return answer

    def post(self, batch: Message) -> Answer:
        """As ask, for finalisers. These run at any point of any thread, so this takes no lock."""
        answer = Answer()
        if not self.end:
            self._posted.append((batch, answer))
            self._wake_sender()
        return answer

    def last_command(self) -> int:
        """Which a wait on the ring must follow. Nothing else there needs to follow what was posted."""
        if self._posted:
            with self._changed:
                self._take_posted()
        return self._last_command

    def call_at_end(self, call: Callable[[], None]) -> None:
        self._at_end = call

    def wait_quietly(self, answer: Answer) -> None:
        """Raises only the context's end."""
        self._block(answer)
        if not answer.done:
            self.raise_if_ended()

    def wait(self, answer: Answer) -> None:
        """Raises the context's end, else this thread's first unreported refusal, else the answer's own."""
        self._block(answer)
        self.report_news(has_ended=not answer.done)
        if answer.refusal:
            raise answer.refusal

    def report_news(self, *, has_ended: bool = False) -> None:
        """After a wait: gives the warnings, and raises this thread's first unreported refusal."""
        if not (self._refusals or self._warnings or has_ended):
            return
        with self._changed:
            refusal = self._refusals.take()
            found, self._warnings = self._warnings, []
        for warning in found:
            warnings.warn(warning.rstrip(), KernelWarning, stacklevel=4)
        if has_ended:
            self.raise_if_ended()
        if refusal:
            raise refusal

    def raise_any_refusal(self) -> None:
        """Of any thread."""
        if not self._refusals:
            return
        with self._changed:
            if refusal := self._refusals.show():
                raise refusal

    def disown(self) -> None:
        """In a forked child, which has none of the stream's threads, and may have its locks held."""
        self._changed, self._closing, self._closed, self._call = threading.Condition(), threading.Lock(), True, None
        self.end, self.end_is_known, self.is_disowned, self._at_end = forked_error(), True, True, None

    def raise_if_ended(self) -> None:
        if self.end:
            self.end_is_known = True
            raise copy.copy(self.end)  # Each has its own traceback.

    def close(self, reason: str = "the context is closed") -> None:
        """Stops the context's work, and frees all that it owns."""
        self.end_is_known = True
        self._finish(Error(reason, ErrorCode.CANCELLED, failed=True))
        with self._closing:
            if self._closed:
                return
            self._closed = True
            # On an error the context is gone already, or goes when its time to linger is up.
            with contextlib.suppress(Error):
                request = v1.CloseContextRequest(context=self._context)
                self._connection.call("CloseContext", request, seconds=_CLOSE_SECONDS)
            self._connection.close()

    def _block(self, answer: Answer) -> None:
        try:
            with self._changed:
                while not answer.done and not self.end:
                    self._changed.wait()
        except KeyboardInterrupt:
            self.interrupt()
            raise

    def interrupt(self) -> None:
        self.close("the context was cancelled by Ctrl-C")

    def _finish(self, reason: Error) -> None:
        with self._changed:
            self.end = self.end or reason
            self._awaited.clear()
            self._backlog = Backlog()
            self._changed.notify_all()
            call, at_end, self._at_end = self._call, self._at_end, None
        if at_end:
            at_end()
        if call:
            call.cancel()

    def _wake_sender(self) -> None:
        if self._bell.empty():
            self._bell.put(None)

    def _enqueue(self, batch: Message, answer: Answer | None) -> int:
        batch.commands[0].notify = answer is not None
        self._last_command = number = self._backlog.add(batch.SerializeToString())
        if answer:
            self._awaited[number] = answer
        return number

    def _take_posted(self) -> None:
        while self._posted:
            self._enqueue(*self._posted.popleft())

    def _batches(self, bell: queue.SimpleQueue[None]) -> Iterator[bytes]:
        context = self._context  # Only a call's first batch names it.
        while True:
            with self._changed:
                if bell is not self._bell:
                    return
                self._take_posted()
                first, commands = self._backlog.take_unsent()
                head = None
                if commands or context or self._unreported_bytes >= _REPORT_BYTES:
                    head = v1.CommandBatch(
                        context=context, first_command=first, replies_received=self._replies_received
                    )
                    context, self._unreported_bytes = "", 0
            if head is None:
                bell.get()
            else:
                yield b"".join([head.SerializeToString(), *commands])

    def _run(self) -> None:
        try:
            self._finish(self._resume_while_possible())
        except Exception as error:  # Nobody would wake the waiters.
            self._finish(Error(f"cannot take the server's replies: {error!r}", ErrorCode.INTERNAL, failed=True))

    def _resume_while_possible(self) -> Error:
        broken_since = None
        while True:
            started, received = time.monotonic(), self._replies_received
            error = self._converse()
            now = time.monotonic()
            if broken_since is None or now - started > _SOUND_CALL_SECONDS or self._replies_received > received:
                broken_since = now
            if self.end or error.code != ErrorCode.UNAVAILABLE:
                return error
            if now - broken_since >= self._resume_seconds or self._connection.gone():
                return error
            time.sleep(_RETRY_SECONDS)

    def _converse(self) -> Error:
        """Makes one call, and returns why it ended."""
        with self._changed:
            if self.end:
                return self.end
            self._backlog.rewind()
            self._call = call = self._connection.execute(self._batches(self._bell))
        try:
            for content in call:
                self._receive(v1.ReplyBatch.FromString(content), len(content))
            return Error("the server ended the stream", ErrorCode.UNAVAILABLE, failed=True)
        except grpc.RpcError as error:
            return self.end or self._connection.explain(error, failed=True)
        finally:
            with self._changed:
                bell, self._bell = self._bell, queue.SimpleQueue()
            bell.put(None)

    def _receive(self, batch: Message, size: int) -> None:
        # Without the lock, which a slow sink or a large copy should not hold.
        for reply in batch.replies:
            content = reply.WhichOneof("content")
            if content == "printed":
                self._on_print(self._decoder.decode(reply.printed))
            elif content == "data" and (answer := self._awaited.get(reply.command)) and answer.destination:
                data = reply.data.data
                answer.destination[reply.data.offset : reply.data.offset + len(data)] = data
        failure = None
        with self._changed:
            self._backlog.acknowledge(batch.commands_taken)
            self._replies_received += len(batch.replies)
            self._unreported_bytes += size
            for reply in batch.replies:
                if reply.warnings:
                    self._warnings.append(reply.warnings)
                if reply.HasField("outcome") and not failure:
                    failure = self._settle(reply)
            if self._unreported_bytes >= _REPORT_BYTES:
                self._wake_sender()
            self._changed.notify_all()
        if failure:
            self._finish(failure)

    def _settle(self, reply: Message) -> Error | None:
        """Returns the failure, if it is one."""
        command, outcome, error = reply.command, reply.outcome, None
        if outcome.kind != outcome.SUCCEEDED:
            error = Error(outcome.error.message, outcome.error.code, failed=outcome.kind != outcome.REFUSED)
            if error.failed:
                return error
        if answer := self._awaited.pop(command, None):
            answer.event_nanoseconds, answer.address = outcome.event_nanoseconds, outcome.address
            answer.refusal, answer.device_nanoseconds, answer.done = error, outcome.device_nanoseconds, True
        if error and (not answer or answer.left_to_others):
            self._refusals.add(command, reply.thread, error)
        return None
