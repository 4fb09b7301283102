"""Memory that is shared with a server on the same host, and large transfers through it."""

import contextlib
import ctypes
import dataclasses
import fcntl
import mmap
import os
import socket
import sys
import threading
from collections.abc import Iterator

import numpy as np

from hyb._connection import Connection
from hyb._errors import Error, ErrorCode
from hyb._protocol import v1
from hyb._stream import Answer, CommandStream, copy_command, new_command
from hyb._types import Array

_SEND_SECONDS = 5
_SLOTS = 4
_SLOT_BYTES = 4 << 20
_SMALLEST_BYTES = 1 << 20  # That are worth a slot.

# Linux's own numbers. A Python that was built against an old C library, as conda's is, lacks them and memfd_create.
_MFD_CLOEXEC_AND_ALLOW_SEALING = 3
_F_ADD_SEALS = 1033
_SEAL_SEALS_AND_SIZE = 7


@dataclasses.dataclass(eq=False)
class _Slot:
    place: tuple[int, int]  # A buffer's number and an offset.
    memory: Array
    queue: int = 0
    last_copy: Answer = dataclasses.field(default_factory=lambda: Answer(done=True))


class Sharing:
    """While the device copies one slot, the caller fills or empties the next."""

    def __init__(self, connection: Connection, stream: CommandStream, context: str, staging_buffer: int) -> None:
        self._connection = connection
        self._stream = stream
        self._context = context
        self._staging_buffer = staging_buffer
        self._ticket_lock = threading.Lock()  # The server keeps only a few tickets.
        self._slots_lock = threading.Lock()
        self._slots: list[_Slot] | None = None

    def share(self, buffer: int, size: int, *, staging: bool = False) -> Array:
        """Makes a buffer that is memory of this process, and returns its bytes."""
        endpoint = self._connection.endpoint
        if not endpoint.socket or sys.platform != "linux":
            message = f"shared memory needs a server on a Unix socket of Linux, not {endpoint.address}"
            raise Error(message, ErrorCode.UNIMPLEMENTED)
        self._stream.raise_if_ended()
        with self._ticket_lock:
            ticket = self._connection.call("IssueTicket", v1.IssueTicketRequest(context=self._context)).id
            try:
                memory = send_new_memory(f"{endpoint.socket}.memory", ticket, size)
            except OSError as error:
                raise Error(f"cannot share memory with {endpoint.address}: {error}", ErrorCode.UNAVAILABLE) from None
            command, batch = new_command()
            command.allocate.MergeFrom(v1.Allocate(buffer=buffer, bytes=size, ticket=ticket, staging=staging))
            self._stream.wait_quietly(answer := self._stream.ask(batch))
        if answer.refusal:
            raise answer.refusal
        return np.frombuffer(memory, np.uint8)

    def write(self, queue: int, buffer: int, offset: int, data: Array) -> bool:
        """Returns False, having done nothing, where the bytes must go in chunks."""
        with self._slots_for(queue, data.size) as slots:
            for index, start in enumerate(range(0, data.size if slots else 0, _SLOT_BYTES)):
                slot, piece = slots[index % len(slots)], data[start : start + _SLOT_BYTES]
                self._stream.wait_quietly(slot.last_copy)
                slot.memory[: piece.size] = piece
                slot.queue, slot.last_copy = queue, Answer(left_to_others=True)
                copy = copy_command(queue, slot.place, (buffer, offset + start), piece.size)
                self._stream.submit(copy, slot.last_copy)
            return bool(slots)

    def read(self, queue: int, buffer: int, offset: int, data: Array) -> bool:
        """As `write`."""
        with self._slots_for(queue, data.size) as slots:
            pieces = [data[start : start + _SLOT_BYTES] for start in range(0, data.size if slots else 0, _SLOT_BYTES)]

            def ask(index: int) -> None:
                if index < len(pieces):
                    slot, source = slots[index % len(slots)], (buffer, offset + index * _SLOT_BYTES)
                    slot.queue = queue
                    slot.last_copy = self._stream.ask(copy_command(queue, source, slot.place, pieces[index].size))

            for index in range(len(slots)):
                ask(index)
            for index, piece in enumerate(pieces):
                slot = slots[index % len(slots)]
                self._stream.wait(slot.last_copy)
                piece[:] = slot.memory[: piece.size]
                ask(index + len(slots))
            return bool(slots)

    @contextlib.contextmanager
    def _slots_for(self, queue: int, size: int) -> Iterator[list[_Slot]]:
        """Those that are free, then those that only this queue holds up. None while another thread has them."""
        if size < _SMALLEST_BYTES or not self._slots_lock.acquire(blocking=False):
            yield []
            return
        try:
            if self._slots is None:
                self._slots = self._make_slots()
            usable = [slot for slot in self._slots if slot.last_copy.done or slot.queue == queue]
            yield sorted(usable, key=lambda slot: not slot.last_copy.done)
        finally:
            self._slots_lock.release()

    def _make_slots(self) -> list[_Slot]:
        try:
            memory = self.share(self._staging_buffer, _SLOTS * _SLOT_BYTES, staging=True)
        except Error:
            return []
        return [_Slot((self._staging_buffer, i * _SLOT_BYTES), part) for i, part in enumerate(np.split(memory, _SLOTS))]


def send_new_memory(desk: str, ticket: str, size: int) -> mmap.mmap:
    file = ctypes.CDLL(None, use_errno=True).memfd_create(b"hyb", _MFD_CLOEXEC_AND_ALLOW_SEALING)
    if file < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    try:
        os.ftruncate(file, size)
        fcntl.fcntl(file, _F_ADD_SEALS, _SEAL_SEALS_AND_SIZE)
        memory = mmap.mmap(file, size)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.settimeout(_SEND_SECONDS)
            sender.connect(desk)
            socket.send_fds(sender, [ticket.encode()], [file])
        return memory
    finally:
        os.close(file)
