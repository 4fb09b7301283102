"""Kernels, and how they are launched."""

import dataclasses
import math
import time
from collections.abc import Mapping
from typing import Literal, TypeAlias, TypedDict, Unpack, cast, overload

from hyb._arguments import Arguments, Packer, Signature, set_number
from hyb._buffer import Buffer, ShapeLike, sides_of
from hyb._context_state import Handle
from hyb._errors import Error
from hyb._protocol import Message, v1
from hyb._queue import Queue, command_on
from hyb._repeats import Forms, Key
from hyb._types import DType, dtype_of, element_dtype

Grid: TypeAlias = ShapeLike | Buffer

_MAX_FIELD = (1 << 32) - 1
_CODE_FORMATS = {"spirv": 1, "spvasm": 2, "glsl": 3, "ptx": 4, "asm": 5}  # As in hyb.v1.CodeFormat.


class CodeOptions(TypedDict, total=False):
    shared: int  # Bytes of dynamic shared memory.
    constants: Mapping[str, float] | Mapping[int, float]  # Specialisation constants, by name or id.


class StepOptions(CodeOptions, total=False):
    threads: ShapeLike | None  # In place of a grid, rounded up to whole blocks.
    cluster: ShapeLike | None  # In blocks, on devices that have clusters.
    timeout: float | None  # In seconds. It can only lower the server's limit, and passing it ends the context.


class LaunchOptions(StepOptions, total=False):
    queue: Queue | None


_KNOWN_OPTIONS = frozenset(LaunchOptions.__annotations__)


@dataclasses.dataclass(frozen=True)
class Parameter:
    name: str
    type: str  # As the source spells it.
    dtype: DType  # Of the value, or of a buffer's elements.
    is_buffer: bool
    read_only: bool


@dataclasses.dataclass(frozen=True)
class Timing:
    """In seconds."""

    wall: float  # From submitting the launch to hearing that it is done.
    device: float  # By the device's own clock.


@dataclasses.dataclass(frozen=True)
class Resources:
    """What one block of a launch takes. A figure that the device does not tell is None."""

    block: tuple[int, int, int]
    shared_bytes: int  # Static and dynamic together.
    registers: int | None  # For each thread.
    private_bytes: int | None  # For each thread: its arrays and spilled registers.
    resident_blocks: int | None  # On one multiprocessor.
    occupancy: float | None  # The share of its warps that those blocks fill, from 0 to 1.


def _describe(shape: Message, grid: Grid | None, block: ShapeLike | None, options: LaunchOptions) -> None:
    if unknown := options.keys() - _KNOWN_OPTIONS:
        raise TypeError(f"a launch has no option '{min(unknown)}'; it has {', '.join(sorted(_KNOWN_OPTIONS))}")
    extents = {"grid": grid, "threads": options.get("threads"), "block": block, "cluster": options.get("cluster")}
    if grid is not None and extents["threads"] is not None:
        raise Error("give a grid or threads, not both")
    for what, extent in extents.items():
        if extent is None or (what == "grid" and isinstance(extent, Buffer)):
            continue
        sides = sides_of(cast(ShapeLike, extent))
        # On the wire a side of 0 means 1, so only the client can refuse it.
        if not 1 <= len(sides) <= 3 or min(sides) < 1 or max(sides) > _MAX_FIELD:
            raise Error(f"the {what} is {sides}, but must have one to three sides, each from 1 to {_MAX_FIELD}")
        message = getattr(shape, what)
        message.x, message.y, message.z = (*sides, 1, 1)[:3]
    if not 0 <= (shared := options.get("shared", 0)) <= _MAX_FIELD:
        raise Error(f"no device has {shared} bytes of shared memory")
    shape.shared_bytes = shared
    for name, value in options.get("constants", {}).items():
        set_number(shape.constants[str(name)], value)


class Kernel:
    def __init__(self, module: Handle, message: Message) -> None:
        self._module = module
        self._number: int = message.handle
        self._signature = Signature(message.signature)
        self._forms = Forms(module.owner, most=256)

    @property
    def name(self) -> str:
        """As the source spells it."""
        return self._signature.name

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(
            Parameter(
                place.name,
                place.type.name,
                element_dtype(place.type.element) if place.is_buffer else dtype_of(place.type),
                place.is_buffer,
                place.parameter.read_only,
            )
            for place in self._signature.places
        )

    def __repr__(self) -> str:
        return f"<hyb.Kernel {self.name}({', '.join(f'{p.type.name} {p.name}' for p in self._signature.places)})>"

    def __call__(
        self,
        grid: Grid | None = None,
        block: ShapeLike | None = None,
        args: Arguments = (),
        **options: Unpack[LaunchOptions],
    ) -> None:
        """Queues a launch and returns. If the server refuses it, or it fails, the context's next wait raises.

        With neither a grid nor `threads`, there is a thread for each element of the longest buffer. The block defaults
        to the shader's own, else 256 threads. A grid may also be a buffer of three uint32, which are read when the
        launch's turn comes. A NumPy array in `args` is copied in, and out if the kernel may write it; then this waits.
        """
        form, key, values = self._forms.find_launch(grid, block, args, options)
        if form and form.repeat(values):
            return
        packer = Packer(self._module.owner, options.get("queue"))
        packer.submit(self._note(key, self._command(packer, grid, block, args, options), args))

    def time(
        self,
        grid: Grid | None = None,
        block: ShapeLike | None = None,
        args: Arguments = (),
        **options: Unpack[LaunchOptions],
    ) -> Timing:
        """Launches and waits. The first launch of a block shape also generates its code, which `wall` includes."""
        (form, key, values), start = self._forms.find_launch(grid, block, args, options), time.perf_counter()
        if form and (asked := form.ask(values)):
            nanoseconds = asked.wait()[0]
            return Timing(time.perf_counter() - start, nanoseconds / 1e9)
        packer = Packer(self._module.owner, options.get("queue"))
        return Timing(*packer.run(self._note(key, self._command(packer, grid, block, args, options), args)))

    def prepare(self, block: ShapeLike | None = None, **options: Unpack[CodeOptions]) -> Resources:
        """Generates and loads the code for this block, as its first launch would, and runs nothing."""
        request = v1.GetResourcesRequest(kernel=self._number)
        _describe(request.shape, None, block, cast(LaunchOptions, options))
        told = self._module.owner.call("GetResources", request)
        figures = ("registers", "private_bytes", "resident_blocks", "occupancy")
        return Resources(
            (told.block.x, told.block.y, told.block.z),
            told.shared_bytes,
            **{name: getattr(told, name) if told.HasField(name) else None for name in figures},
        )

    @overload
    def emit(self, form: Literal["spirv"], block: ShapeLike | None = None, **options: Unpack[CodeOptions]) -> bytes: ...
    @overload
    def emit(
        self,
        form: Literal["spvasm", "glsl", "ptx", "asm"],
        block: ShapeLike | None = None,
        **options: Unpack[CodeOptions],
    ) -> str: ...
    def emit(self, form: str, block: ShapeLike | None = None, **options: Unpack[CodeOptions]) -> bytes | str:
        """The code for this block. SPIR-V and GLSL need a Vulkan device, and assembly the CPU."""
        if form not in _CODE_FORMATS:
            raise Error(f"the form is one of {', '.join(_CODE_FORMATS)}, not '{form}'")
        request = v1.EmitCodeRequest(kernel=self._number, format=_CODE_FORMATS[form])
        _describe(request.shape, None, block, cast(LaunchOptions, options))
        code: bytes = self._module.owner.call("EmitCode", request).code
        return code if form == "spirv" else code.decode(errors="replace")

    def _note(self, key: Key | None, batch: Message, args: Arguments) -> Message:
        if key and self._forms.is_due(key):
            if isinstance(args, Mapping):
                self._forms.add_launch(key, batch, [*map(self._signature.find, args)], [*args.values()])
            else:
                self._forms.add_launch(key, batch, self._signature.places, args)
        return batch

    def _command(
        self, packer: Packer, grid: Grid | None, block: ShapeLike | None, args: Arguments, options: LaunchOptions
    ) -> Message:
        command, batch = command_on(options.get("queue"), self._module.owner)
        launch = command.launch
        launch.kernel = self._number
        _describe(launch.shape, grid, block, options)
        if isinstance(grid, Buffer):
            if grid.dtype.name not in {"uint32", "int32"} or grid.size != 3:
                raise Error(f"a grid is three uint32, but its buffer has {grid.size} {grid.dtype}")
            launch.shape.grid_buffer.buffer, launch.shape.grid_buffer.offset = grid._place(self._module.owner)
            packer.buffers.append(grid)
        if (timeout := options.get("timeout")) is not None:
            if not timeout > 0:
                raise Error(f"the timeout is {timeout}, but must be positive")
            launch.time_limit_ms = math.ceil(min(1000 * timeout, 1 << 53))
        packer.pack(self._signature, args, launch)
        return batch
