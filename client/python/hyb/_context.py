"""A connection to one device of a server."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, Self, Unpack

import numpy as np
import numpy.typing as npt
from google.protobuf import json_format

from hyb._buffer import Buffer, ShapeLike, SharedBuffer, allocate, allocate_shared, upload
from hyb._connection import Connection, find_daemons, first_that_serves
from hyb._context_state import ContextState, Handle
from hyb._graph import Graph, Steps
from hyb._image import Image, ImageOptions, allocate_image, upload_image
from hyb._module import Module
from hyb._protocol import Message, v1
from hyb._queue import Queue
from hyb._server import AccessOptions, Device, default_device, device_from, read_credentials
from hyb._source import SourceLike, SourceOptions, describe_source
from hyb._stream import new_command


def _print_to_standard_output(text: str) -> None:
    print(text, end="", file=sys.stdout, flush=True)


class Context:
    """Owns modules, buffers, queues and events. It closes, and its work stops, when it and all of those are gone.

    Most calls queue a command and return. If the server refuses one, the next call of the same thread that
    waits raises that refusal, and the context goes on. Once a kernel fails, every call raises that failure.
    """

    def __init__(
        self,
        connection: Connection,
        opened: Message,
        on_print: Callable[[str], object] | None = None,
        resume_seconds: float | None = None,
    ) -> None:
        patience = min(opened.linger_ms / 1000, np.inf if resume_seconds is None else resume_seconds)
        self._state = ContextState(connection, opened, patience, on_print or _print_to_standard_output)
        self.device: Device = device_from(opened.device)
        self.id: str = opened.id  # As the server's operator sees it.
        self.server: str = connection.endpoint.address  # The daemon that has it.
        self.default_queue = Queue(Handle(self._state, "queue", 0))

    def __repr__(self) -> str:
        return f"<hyb.Context on {self.device.id} of {self.server}{', ended' if self.ended else ''}>"

    def compile(self, source: SourceLike, entry: str = "", **options: Unpack[SourceOptions]) -> Module:
        """Takes text, SPIR-V as bytes, or a Path, whose headers are sent with it.

        With `entry`, only that kernel is looked for at first, which spares a template a second parse.
        """
        return self._compile(describe_source(source, options), entry)

    def _compile(self, source: Message, entry: str) -> Module:
        return Module(self._state, self._state.call("Compile", v1.CompileRequest(source=source, entry=entry)), entry)

    def zeros(self, shape: ShapeLike, dtype: npt.DTypeLike = np.float64) -> Buffer:
        return allocate(self._state, shape, dtype)

    def empty(self, shape: ShapeLike, dtype: npt.DTypeLike = np.float64) -> Buffer:
        """The same as `zeros`: new memory never shows what it held."""
        return self.zeros(shape, dtype)

    def upload(self, values: object, dtype: npt.DTypeLike | None = None, *, queue: Queue | None = None) -> Buffer:
        """The buffer is in C order, whatever the array's. With `dtype`, a value that does not fit it is refused."""
        return upload(self._state, values, queue, dtype)

    def shared(self, shape: ShapeLike, dtype: npt.DTypeLike = np.float64) -> SharedBuffer:
        """Zeros that this process shares with the device. Needs a server on a Unix socket, and waits for it."""
        return allocate_shared(self._state, shape, dtype)

    def image(self, texels: object, format: str | None = None, **options: Unpack[ImageOptions]) -> Image:
        """Uploads an image for a shader. `texels` are its first level as it is stored, with the channels last.

        By default the format follows the array: rgba8 for four channels of uint8, r32f for plain float32.
        """
        return upload_image(self._state, texels, format, options)

    def empty_image(self, shape: ShapeLike, format: str = "rgba8", **options: Unpack[ImageOptions]) -> Image:
        """An image of zeros. `shape` ends in the height and the width, and has no channels."""
        return allocate_image(self._state, shape, format, options)

    def record(self, steps: Steps) -> Graph:
        """Nothing runs before the graph is called."""
        return Graph(self._state, steps)

    def create_queue(self) -> Queue:
        handle = Handle(self._state, "queue")
        command, batch = new_command()
        command.create_queue.queue = handle.number
        # Waited for, so that only queues that exist are ever synchronised.
        self._state.stream.wait(self._state.stream.ask(batch))
        self._state.queues.add(handle)
        return Queue(handle)

    def synchronize(self) -> None:
        """Waits for the work that all queues have been given so far."""
        self._state.synchronize()

    def trace(self) -> dict[str, Any]:
        """Waits, and returns the compiles, copies and launches so far. Saved as JSON, Perfetto opens them."""
        self.synchronize()
        return json_format.MessageToDict(self._state.call("GetTrace", v1.GetTraceRequest()))

    @property
    def ended(self) -> bool:
        """Whether it is known to have failed or been closed."""
        return self._state.stream.end is not None

    def close(self) -> None:
        """Stops the work and frees everything now. Other threads' waits raise."""
        self._state.stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Waits for the work, and raises what no call has raised yet. After an exception it only closes."""
        stream = self._state.stream
        try:
            if kind is None and not stream.end_is_known:
                self._state.synchronize()
        finally:
            self.close()


def connect(
    server: str | Sequence[str] | None = None,
    *,
    device: str | None = None,
    on_print: Callable[[str], object] | None = None,
    trace: bool = False,
    **options: Unpack[AccessOptions],
) -> Context:
    """Opens a context.

    server: "unix:PATH", "HOST:PORT", "tls://HOST:PORT", "insecure://HOST:PORT", or "private" for a daemon that ends
        with this process. By default HYB_SERVER; else the user's own daemon, if one answers; else a private one.
        Of a list, or a name with several addresses, each new context goes to the next daemon that is healthy.
    device: "auto" (a hardware GPU, else the CPU), "cpu", "vulkan" or "cuda", or with an index: "vulkan:1".
        By default HYB_DEVICE; else "auto".
    on_print: takes the kernels' printf in place of standard output, on a thread of its own. It must not wait for
        the context.
    trace: times each compile, copy and launch, for `Context.trace`. A queue then waits for each command in turn.
    """
    credentials = read_credentials(options)
    request = v1.OpenContextRequest(device=device or default_device(), trace=trace)
    connection, opened = first_that_serves(
        find_daemons(server, credentials), credentials, lambda each: each.call("OpenContext", request), spread=True
    )
    return Context(connection, opened, on_print)
