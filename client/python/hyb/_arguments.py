"""Python's values as a launch's arguments.

The server checks every launch. What is plainly wrong is refused here too, so that the traceback shows the call.
"""

import ctypes
import dataclasses
import functools
import time
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from hyb._buffer import Buffer, upload
from hyb._context_state import ContextState
from hyb._dlpack import as_array
from hyb._errors import Error
from hyb._image import Image, Sampler
from hyb._layout import Elements
from hyb._protocol import Message, v1
from hyb._queue import Queue
from hyb._types import (
    SCALARS,
    Array,
    DType,
    bytes_of,
    convert,
    convert_to_scalar,
    find_field,
    named_members,
    scalar_dtype,
    scalars_in,
    sole_scalar,
)

Arguments: TypeAlias = Sequence[object] | Mapping[str, object]

_NUMBERS = (int, float, np.integer, np.floating, np.bool_)
_MOST_INPUTS = 1 << 16
_BYTES = (bytes, bytearray, ctypes.Structure, ctypes.Union, ctypes.Array)


@dataclasses.dataclass(frozen=True)
class Input:
    """In a graph's step, stands for what each replay is given at this position."""

    position: int


@dataclasses.dataclass
class Place:
    """A parameter, or a part of one."""

    name: str
    type: Message
    parameter: Message
    kernel: str

    @functools.cached_property
    def is_buffer(self) -> bool:
        return bool(self.type.kind == v1.Type.POINTER)

    @functools.cached_property
    def is_image_or_sampler(self) -> bool:
        return bool(self.parameter.HasField("binding") and self.parameter.type.element.kind == v1.Type.OPAQUE)

    @functools.cached_property
    def is_uniform_block(self) -> bool:
        return bool(self.parameter.binding.uniform and self.type == self.parameter.type)

    @functools.cached_property
    def read_only(self) -> bool:
        """Of what it points to. A uniform block's members point to memory that is not the block's."""
        return bool(self.parameter.read_only and not self.parameter.binding.uniform)

    @functools.cached_property
    def scalar(self) -> str | None:
        return sole_scalar(self.type.element if self.is_buffer else self.type)

    @functools.cached_property
    def elements(self) -> Elements:
        return Elements(self.type.element)

    @functools.cached_property
    def integers(self) -> range:
        """Those that fit for certain."""
        if self.scalar and "int" in self.scalar:
            return range(np.iinfo(self.scalar).min, np.iinfo(self.scalar).max + 1)
        return range(2)


class Signature:
    def __init__(self, message: Message) -> None:
        self.name: str = message.name
        self.message = message
        self.places = [Place(each.name, each.type, each, self.name) for each in message.parameters]
        self.fewest = max((i + 1 for i, place in enumerate(self.places) if not place.parameter.optional), default=0)
        self._by_name = {place.name: place for place in self.places}

    def find(self, name: str) -> Place:
        if name not in self._by_name:
            self._by_name[name] = self._search(name)
        return self._by_name[name]

    def _search(self, name: str) -> Place:
        for parameter in self.message.parameters:
            uniform = parameter.binding.uniform
            meanings = [(root, name) for root in (parameter.name, *parameter.aliases)]
            for root, path in [*meanings, *([("", f".{name}")] if uniform else [])]:
                whole = parameter.type.element if uniform and path != root else parameter.type
                if found := find_field(whole, root, path):
                    return Place(name, found[0], parameter, self.name)
        known = ", ".join(place.name for place in self.places) or "none"
        raise Error(f"{self.name} has no parameter '{name}'; it takes {known}")


def set_number(number: Message, value: object) -> None:
    if isinstance(value, float | np.floating):
        number.real = value
    elif not isinstance(value, _NUMBERS):
        raise Error(f"{value!r} is not a number")
    elif -(1 << 63) <= (whole := int(value)) < 1 << 63:
        number.integer = whole
    elif 0 <= whole < 1 << 64:
        number.unsigned = whole
    else:
        number.real = convert(whole, np.dtype("float64")).item()


def _element_of(dtype: DType, wanted: str | None) -> int:
    held = scalars_in(dtype)
    if wanted and held - {wanted} and not (wanted == "bfloat16" and held == {"uint16"}):
        raise Error(f"the buffer holds {dtype}, not {wanted}")
    return SCALARS.index(next(iter(held))) if len(held) == 1 else 0


def _is_array(value: object) -> bool:
    return (hasattr(value, "__array__") or hasattr(value, "__dlpack__")) and not isinstance(value, np.generic | Buffer)


class Packer:
    """Fills in the arguments of one launch, or the inputs of one replay."""

    def __init__(self, owner: ContextState, queue: Queue | None, *, records: bool = False) -> None:
        self._owner = owner
        self._queue = queue
        self._records = records  # A graph's step.
        self._uploads: dict[object, Buffer] = {}
        self._copied_out: dict[Buffer, Array] = {}
        self._unwritable: dict[Buffer, tuple[Place, Array]] = {}  # The kernel may write these, and must not.
        self.inner_buffers: list[tuple[Place, object]] = []
        self.inputs: list[tuple[int, Place]] = []
        self.buffers: list[Buffer] = []  # These must not be released before the launch is submitted.

    def pack(self, signature: Signature, arguments: Arguments, launch: Message) -> None:
        if isinstance(arguments, tuple | list):
            if not signature.fewest <= len(arguments) <= len(signature.places):
                names = ", ".join(place.name for place in signature.places)
                raise Error(f"{signature.name} takes {len(signature.places)} arguments ({names}), not {len(arguments)}")
            for place, value in zip(signature.places, arguments, strict=False):
                self.add(place, value, launch.arguments.add())
        elif isinstance(arguments, Mapping):
            for name, value in arguments.items():
                self.add(signature.find(name), value, launch.arguments.add(name=name))
        else:
            raise Error(f"the arguments go in a tuple or a dict, not in a {type(arguments).__name__}")
        # A struct's bytes leave its pointers null, and their buffers follow by name.
        for place, value in self.inner_buffers:
            self.add(place, value, launch.arguments.add(name=place.name))

    def submit(self, batch: Message) -> None:
        """Waits only if there are arrays to copy out, or to find unchanged."""
        if self._copied_out or self._unwritable:
            self.run(batch)
        else:
            self._owner.stream.submit(batch)

    def run(self, batch: Message) -> tuple[float, float]:
        """Waits, and returns the seconds on the wall and on the device."""
        stream = self._owner.stream
        start = time.perf_counter()
        stream.wait(answer := stream.ask(batch))
        wall = time.perf_counter() - start
        for buffer, array in self._copied_out.items():
            buffer.numpy(out=array, queue=self._queue)
        for buffer, (place, array) in self._unwritable.items():
            if not np.array_equal(
                bytes_of(buffer.numpy(queue=self._queue)), bytes_of(np.ascontiguousarray(array, buffer.dtype))
            ):
                raise Error(
                    f"{place.kernel} wrote to argument '{place.name}', which is a list or a read-only array; "
                    "give a writable array or a buffer"
                )
        return wall, answer.device_nanoseconds / 1e9

    def add(self, place: Place, value: object, argument: Message) -> None:
        try:
            if isinstance(value, Input):
                if not self._records or not 0 <= value.position < _MOST_INPUTS:
                    raise Error(f"{value} has no meaning {'in a graph' if self._records else 'outside a graph'}")
                argument.input = value.position
                self.inputs.append((value.position, place))
            elif place.is_image_or_sampler or isinstance(value, Image | Sampler):
                self._add_image(place, value, argument)
            elif place.is_buffer and (isinstance(value, Buffer) or not place.is_uniform_block):
                self._add_buffer(place, value, argument.buffer)
            elif isinstance(value, _NUMBERS) and place.type.kind == v1.Type.SCALAR:
                plain = place.scalar == "float64" or (type(value) is int and value in place.integers)
                if not plain and not (
                    place.scalar == "float32" and isinstance(value, int | float) and -3e38 < value < 3e38
                ):
                    convert_to_scalar(value, SCALARS[place.type.scalar])
                set_number(argument.number, value)
            else:
                type_ = place.type.element if place.is_buffer else place.type
                argument.data = self._bytes_of(dataclasses.replace(place, type=type_), value)
        except Error as error:
            if error.failed:
                raise
            message = f"argument '{place.name}' of {place.kernel} is {place.type.name}, but {error}"
            raise Error(message, error.code) from None

    def _add_image(self, place: Place, value: object, argument: Message) -> None:
        wanted = None if not place.is_image_or_sampler else Sampler if place.type.name == "sampler" else Image
        if value is None and wanted is Image:
            argument.image.SetInParent()
        elif isinstance(value, Sampler) and wanted is Sampler:
            value._describe(argument.sampler)
        elif isinstance(value, Image) and wanted is Image:
            value._describe(self._owner, argument.image)
            self.buffers.append(value.buffer)
        else:
            raise Error(f"{type(value).__name__} was given" + (f", not a hyb.{wanted.__name__}" if wanted else ""))

    def _add_buffer(self, place: Place, value: object, pointer: Message) -> None:
        pointer.SetInParent()
        if value is None:
            return
        if isinstance(value, Buffer):
            buffer = value
        elif self._records and (isinstance(value, list | tuple) or _is_array(value)):
            raise Error("a graph's step takes no array; upload it, or make it an Input")
        elif isinstance(value, list | tuple):
            is_table = place.type.element.kind == v1.Type.POINTER
            values = self._addresses(place, value) if is_table else place.elements.from_list(value)
            buffer = upload(self._owner, values, self._queue)
            if not place.read_only:
                self._unwritable[buffer] = (place, values)
        elif _is_array(value):
            buffer = self._copy_in(place, as_array(value))
        else:
            given = "a number" if isinstance(value, _NUMBERS) else type(value).__name__
            raise Error(f"{given} was given, not a buffer")
        pointer.element = _element_of(buffer.dtype, place.scalar)
        place.elements.check(buffer.dtype, buffer.shape)
        pointer.buffer, pointer.offset = buffer._place(self._owner)
        pointer.bytes = buffer.nbytes
        self.buffers.append(buffer)

    def _addresses(self, place: Place, rows: Sequence[object]) -> Array:
        """For a pointer to pointers."""
        wanted, elements = sole_scalar(place.type.element.element), Elements(place.type.element.element)
        addresses = np.zeros(len(rows), np.uint64)
        for index, row in enumerate(rows):
            if row is None:
                continue
            if not isinstance(row, Buffer):
                raise Error(f"its element {index} is {type(row).__name__}, not a buffer or None")
            _element_of(row.dtype, wanted)
            elements.check(row.dtype, row.shape)
            if row._place(self._owner)[1] % scalar_dtype(wanted or "uint8").itemsize:
                raise Error(f"its element {index} is not aligned for {wanted}")
            addresses[index] = row.address
            self.buffers.append(row)
        return addresses

    def _copy_in(self, place: Place, array: Array) -> Buffer:
        _element_of(array.dtype, place.scalar)
        key = (array.ctypes.data, array.shape, array.strides, array.dtype)
        if key not in self._uploads:
            self._uploads[key] = upload(self._owner, array, self._queue)
        buffer = self._uploads[key]
        if array.flags.writeable and not place.read_only and buffer not in self._copied_out:
            if any(np.shares_memory(array, other) for other in self._copied_out.values()):
                raise Error("its array overlaps another that the kernel may write; upload it, and pass slices")
            self._copied_out[buffer] = array
        elif not array.flags.writeable and not place.read_only:
            self._unwritable[buffer] = (place, array)
        return buffer

    def _bytes_of(self, place: Place, value: object) -> bytes:
        type_ = place.type
        if place.is_buffer:
            self.inner_buffers.append((place, value))
            return bytes(type_.size)
        if isinstance(value, Buffer):
            raise Error("a buffer was given")
        if isinstance(value, Input):
            raise Error(f"an Input for a part of it goes by name: {{'{place.name}': {value}}}")
        if isinstance(value, np.ndarray | np.void) and value.dtype.kind == "V" and value.dtype.name != "bfloat16":
            Elements(type_).check(value.dtype, ())
            value = value.tobytes()
        if isinstance(value, _BYTES):
            if len(data := bytes(value)) != type_.size:
                raise Error(f"{len(data)} bytes were given instead of {type_.size}")
            return data
        if type_.kind == v1.Type.SCALAR:
            if value is None or (number := convert_to_scalar(value, SCALARS[type_.scalar])).ndim > 0:
                raise Error(f"{type(value).__name__} was given, not a number")
            return number.tobytes()
        packed = bytearray(type_.size)
        for part, offset, given in self._parts(place, value):
            packed[offset : offset + part.type.size] = self._bytes_of(part, given)
        return bytes(packed)

    @staticmethod
    def _parts(place: Place, value: object) -> list[tuple[Place, int, object]]:
        """Each member or element, with its offset and its value."""
        type_ = place.type
        if dataclasses.is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        elif isinstance(value, tuple) and hasattr(value, "_asdict"):
            value = value._asdict()
        parts = {f".{name}": found for name, found in named_members(type_).items()}
        if isinstance(value, Mapping):
            given = {f".{name}": each for name, each in value.items()}
            if extra := given.keys() - parts.keys():
                raise Error(f"{place.name} has no member '{min(extra)[1:]}'")
            # Members that share their bytes, as a union's do, need one value between them.
            spans = [(parts[path][1], parts[path][1] + parts[path][0].size) for path in given]
            for path, (_, offset) in parts.items():
                if not any(start <= offset < end for start, end in spans):
                    raise Error(f"{place.name}{path} is missing")
        else:
            if type_.kind == v1.Type.ARRAY:
                parts = {f"[{i}]": (type_.element, i * type_.stride) for i in range(type_.count)}
            items = [value.real, value.imag] if isinstance(value, complex | np.complexfloating) else value
            if not isinstance(items, list | tuple | np.ndarray) or getattr(items, "ndim", 1) == 0:
                items = [items]
            if len(items) != len(parts):
                raise Error(f"{place.name} takes {len(parts) or 'bytes and no'} values, not {len(items)}")
            given = dict(zip(parts, items, strict=True))
        return [
            (dataclasses.replace(place, name=place.name + path, type=parts[path][0]), parts[path][1], each)
            for path, each in given.items()
        ]
