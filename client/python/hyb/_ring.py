"""A context's ring, for a server on the same host: small commands and waits that need no message.

libhyb_ring does the work, as it does for C++. It comes with the daemon. Without it, all commands take the stream.
"""

import contextlib
import ctypes
import functools
import mmap
import shutil
import struct
import sys
import threading
from pathlib import Path

from hyb._connection import Connection
from hyb._daemon import find_program
from hyb._errors import Error, ErrorCode
from hyb._protocol import Message
from hyb._sharing import send_new_memory
from hyb._stream import Answer, CommandStream, new_command

# These follow base/ring/layout.h and client/ring/writer.h.
_VERSION = 1
HEAD = "<IH10xQQ"  # An entry's size, kind, fence and queue.
HEAD_BYTES = struct.calcsize(HEAD)
MAX_ENTRY_BYTES = 64 << 10
MAX_COPY_BYTES = 16 << 10
REPEAT, SYNCHRONIZE, READ, _WRITE, _COPY, _FILL, RECORD_EVENT, _WAIT_EVENT = range(1, 9)
_AGAIN = -1
_REFUSED, _NOTICED = 1, 2

_pack_head = struct.Struct(HEAD).pack
pack_place = struct.Struct("<3Q").pack
pack_handle = struct.Struct("<Q").pack
_RESULT = struct.Struct("<8xQQ")

# A job of one launch is over sooner than a ring opens.
_CHANCES_BEFORE_OPENING = 4


@functools.cache
def _library() -> ctypes.CDLL | None:
    """The one that was installed with this host's hybd. Never one that a server names: it may be another user's."""
    program = shutil.which(find_program()) if sys.platform == "linux" else None
    root = Path(program).resolve().parent.parent if program else None
    for folder in (root / "lib", root / "lib" / "hyb") if root else ():
        with contextlib.suppress(OSError):
            library = ctypes.CDLL(str(folder / "libhyb_ring.so"))
            if library.hyb_ring_version() == _VERSION:
                for name in ("create", "result", "inbox"):
                    getattr(library, f"hyb_ring_{name}").restype = ctypes.c_void_p
                library.hyb_ring_notices.restype = ctypes.c_uint64
                return library
    return None


def _entry_of(command: Message) -> tuple[int, bytes] | None:
    match command.WhichOneof("action"):
        case "write" if len(data := command.write.data) <= MAX_COPY_BYTES:
            return _WRITE, pack_place(command.write.buffer, command.write.offset, len(data)) + data
        case "fill":
            return _FILL, pack_place(
                command.fill.buffer, command.fill.offset, command.fill.bytes
            ) + command.fill.pattern
        case "copy":
            copy = command.copy
            source = pack_place(copy.from_buffer, copy.from_offset, copy.bytes)
            return _COPY, source + pack_place(copy.to_buffer, copy.to_offset, copy.bytes)
        case "wait_event":
            return _WAIT_EVENT, pack_handle(command.wait_event.event)
    return None


class Writer:
    """An open ring. Its memory lives as long as it does."""

    def __init__(self, library: ctypes.CDLL, memory: mmap.mmap, stream: CommandStream) -> None:
        self._library = library
        self._stream = stream
        self._memory = (ctypes.c_char * len(memory)).from_buffer(memory)
        self._own = ctypes.c_void_p(library.hyb_ring_create(self._memory))
        self._put, self._ask = library.hyb_ring_put, library.hyb_ring_ask
        self._await, self._forget = library.hyb_ring_await, library.hyb_ring_forget

    def __del__(self) -> None:
        self._library.hyb_ring_destroy(self._own)

    def close(self) -> None:
        self._library.hyb_ring_close(self._own)

    def put(self, entry: bytes, asked: bool = False) -> int:
        """Waits for room. Gives the answer's index if it is `asked`. Negative if the command must take the stream."""
        if self._stream.end:
            return _AGAIN
        put = self._ask if asked else self._put
        try:
            while (result := put(self._own, entry)) == _AGAIN:
                pass
        except KeyboardInterrupt:
            self._stream.interrupt()
            raise
        return int(result)

    def wait(self, answer: int) -> None:
        """Raises as the stream's wait does."""
        stream = self._stream
        try:
            ending = _AGAIN if not stream.is_disowned else -2
            while ending == _AGAIN:
                ending = self._await(self._own, answer)
        except KeyboardInterrupt:
            stream.interrupt()
            raise
        if ending < 0:
            stream.raise_if_ended()
        if ending & _NOTICED:
            notices = self._library.hyb_ring_notices(self._own)
            command, batch = new_command()
            command.echo.SetInParent()
            stream.wait_quietly(stream.ask(batch))
            self._library.hyb_ring_caught_up(self._own, ctypes.c_uint64(notices))
        stream.report_news()
        if ending & _REFUSED:
            message = "the command was refused, for a reason that an earlier wait has given"
            raise Error(message, ErrorCode.FAILED_PRECONDITION)

    def synchronize(self, queue: int) -> bool:
        """False, having done nothing, if that must take the stream."""
        answer = self.put(_pack_head(HEAD_BYTES, SYNCHRONIZE, self._stream.last_command(), queue), asked=True)
        if answer < 0:
            return False
        try:
            self.wait(answer)
        finally:
            self._forget(self._own, answer)
        return True


class Asked:
    """A command on the ring whose end can be waited for."""

    def __init__(self, writer: Writer, answer: int) -> None:
        self._writer = writer
        self._answer = answer

    def __del__(self) -> None:
        if not self._writer._stream.is_disowned:
            self._writer._forget(self._writer._own, self._answer)

    @property
    def done(self) -> bool:
        writer = self._writer
        return writer._stream.end is not None or bool(writer._library.hyb_ring_is_done(writer._own, self._answer))

    def wait(self) -> tuple[int, int]:
        """Gives the nanoseconds that a launch took, and those at which an event happened."""
        writer = self._writer
        writer.wait(self._answer)
        device, event = _RESULT.unpack(
            ctypes.string_at(writer._library.hyb_ring_result(writer._own, self._answer), _RESULT.size)
        )
        return device, event

    def data(self, size: int) -> bytes:
        """Of a read."""
        return ctypes.string_at(self._writer._library.hyb_ring_inbox(self._writer._own, self._answer), size)


class Ring:
    """It is opened once a few commands could have used it, and they take the stream until it is open."""

    def __init__(self, connection: Connection, stream: CommandStream, ticket: str) -> None:
        self._socket = connection.endpoint.socket if ticket else None
        self._stream = stream
        self._ticket = ticket
        self._lock = threading.Lock()
        self._chances = 0
        self._opening: tuple[Writer, Answer] | None = None
        self.writer: Writer | None = None

    def open(self) -> Writer | None:
        """Never waits for the server."""
        if self.writer or not self._socket or self._stream.end:
            return self.writer
        with self._lock:
            self._chances += 1
            if self._chances == _CHANCES_BEFORE_OPENING + 1:
                self._start_opening()
            if self._opening and self._opening[1].done:
                self.writer = None if self._opening[1].refusal else self._opening[0]
                self._opening = self._socket = None
        return self.writer

    def _start_opening(self) -> None:
        library, memory = _library(), None
        with contextlib.suppress(OSError):
            if library:
                memory = send_new_memory(f"{self._socket}.memory", self._ticket, library.hyb_ring_bytes())
        if library is None or memory is None:
            self._socket = None
            return
        writer = Writer(library, memory, self._stream)
        self._stream.call_at_end(writer.close)
        command, batch = new_command()
        command.open_ring.ticket, command.open_ring.version = self._ticket, _VERSION
        self._opening = writer, self._stream.post(batch)

    def submit(self, batch: Message) -> None:
        """Queues a command: on the ring if it suits that, else on the stream."""
        command = batch.commands[0]
        if (entry := _entry_of(command)) and (writer := self.open()):
            kind, body = entry
            if (
                writer.put(_pack_head(HEAD_BYTES + len(body), kind, self._stream.last_ordered, command.queue) + body)
                >= 0
            ):
                return
        self._stream.submit(batch)

    def ask(self, kind: int, queue: int, body: bytes = b"") -> Asked | None:
        """None, having done nothing, if the command must take the stream."""
        if not (writer := self.open()):
            return None
        fence = self._stream.last_command() if kind == SYNCHRONIZE else self._stream.last_ordered
        answer = writer.put(_pack_head(HEAD_BYTES + len(body), kind, fence, queue) + body, asked=True)
        return Asked(writer, answer) if answer >= 0 else None
