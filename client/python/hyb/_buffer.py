"""Memory on a device."""

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt

from hyb._context_state import ContextState, Handle, Token
from hyb._dlpack import CPU, as_array, export
from hyb._errors import Error, ErrorCode
from hyb._protocol import CHUNK_BYTES, Message, v1
from hyb._queue import Queue, command_on, queue_number
from hyb._ring import MAX_COPY_BYTES, READ, pack_place
from hyb._stream import Answer, copy_command, new_command
from hyb._types import Array, DType, bfloat16, bytes_of, convert, scalars_in

ShapeLike: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

# Together less than the server keeps of its replies, so that a download survives a broken connection.
_READ_BYTES = 4 << 20
_READS_IN_FLIGHT = 3


def sides_of(shape: ShapeLike) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    except TypeError:
        raise Error(f"a shape is made of integers, not {shape!r}") from None


def device_dtype(dtype: npt.DTypeLike) -> DType:
    native = bfloat16() if isinstance(dtype, str) and dtype == "bfloat16" else np.dtype(dtype)
    scalars_in(native)
    return native if native.isnative else native.newbyteorder("=")


class Buffer:
    """An array on a device, in C order. `numpy` waits; the other transfers are queued and return."""

    def __init__(self, handle: Handle, shape: tuple[int, ...], dtype: DType, offset: int = 0) -> None:
        self._handle = handle
        self._offset = offset
        self._shape = shape + dtype.shape
        self._dtype = dtype.base
        handle.nbytes = max(handle.nbytes, offset + self.nbytes)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * self._dtype.itemsize

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def itemsize(self) -> int:
        return self._dtype.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(math.prod(self._shape[axis + 1 :]) * self.itemsize for axis in range(self.ndim))

    @property
    def address(self) -> int:
        """Where kernels see it. The number does not keep the memory alive. The first use waits for the server."""
        return self._handle.locate() + self._offset

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("a buffer with no sides has no length")
        return self._shape[0]

    def __repr__(self) -> str:
        return f"<hyb.Buffer of {self._dtype}, shape {self._shape}>"

    def __getitem__(self, rows: int | slice) -> "Buffer":
        """A part of the same memory. It has its own length, for a shader and for the default grid."""
        if not isinstance(rows, slice | SupportsIndex):
            raise Error("a buffer is indexed along its first side alone")
        picked = range(len(self))[rows]
        if isinstance(picked, range) and picked.step != 1:
            raise Error("a slice of a buffer has no step")
        first, shape = (picked.start, (len(picked),)) if isinstance(picked, range) else (picked, ())
        row_bytes = math.prod(self._shape[1:]) * self._dtype.itemsize
        return Buffer(self._handle, shape + self._shape[1:], self._dtype, self._offset + first * row_bytes)

    def reshape(self, shape: ShapeLike) -> "Buffer":
        """The same memory. One side may be -1."""
        try:
            sides = np.broadcast_to(False, self.size).reshape(sides_of(shape)).shape
        except ValueError as error:
            raise Error(str(error)) from None
        return Buffer(self._handle, sides, self._dtype, self._offset)

    def ravel(self) -> "Buffer":
        return self.reshape(self.size)

    def view(self, dtype: npt.DTypeLike) -> "Buffer":
        """The same memory as elements of another type: flat, unless they are of the same size."""
        other = device_dtype(dtype)
        if self.nbytes % other.itemsize:
            raise Error(f"{self.nbytes} bytes are no whole number of {other}")
        shape = self._shape if other.itemsize == self._dtype.itemsize else (self.nbytes // other.itemsize,)
        return Buffer(self._handle, shape, other, self._offset)

    def write(self, values: object, *, queue: Queue | None = None) -> None:
        """Takes as many values as the buffer has, which may be changed as soon as this returns."""
        array, pointees = values_for(self._handle.owner, values, self._dtype)
        if array.size != self.size or (array.ndim > 1 and len(self._shape) > 1 and array.shape != self._shape):
            raise Error(f"cannot write values of shape {array.shape} to a buffer of shape {self._shape}")
        self._write_bytes(bytes_of(np.ascontiguousarray(array)), queue)
        self._keep(pointees)

    def _write_bytes(self, data: Array, queue: Queue | None) -> None:
        owner = self._handle.owner
        if owner.sharing.write(queue_number(queue, owner), *self._place(owner), data):
            return
        for done in range(0, len(data), CHUNK_BYTES):
            command, batch = command_on(queue, owner)
            command.write.buffer, command.write.offset = self._handle.number, self._offset + done
            command.write.data = data[done : done + CHUNK_BYTES].tobytes()
            owner.ring.submit(batch)

    def numpy(self, *, out: Array | None = None, queue: Queue | None = None) -> Array:
        """Waits for the queue's work, and returns a copy: in `out`, if it is given."""
        if out is not None and (out.shape != self._shape or device_dtype(out.dtype) != self._dtype):
            raise Error(f"out is {out.dtype} of shape {out.shape}, but the buffer is {self._dtype} of {self._shape}")
        if out is not None and not out.flags.writeable:
            raise Error("out is read-only")
        direct = out is not None and out.flags.c_contiguous and out.dtype == self._dtype
        array = out if out is not None and direct else np.empty(self._shape, self._dtype)
        owner, data = self._handle.owner, bytes_of(np.asarray(array))
        number, place = queue_number(queue, owner), self._place(owner)
        if data.size <= MAX_COPY_BYTES and (asked := owner.ring.ask(READ, number, pack_place(*place, data.size))):
            asked.wait()
            data.data[:] = asked.data(data.size)
        elif not owner.sharing.read(number, *place, data):
            self._read_in_chunks(data, queue)
        if out is None or direct:
            return array
        out[...] = array
        return out

    def _read_in_chunks(self, data: Array, queue: Queue | None) -> None:
        stream = self._handle.owner.stream
        answers: list[Answer] = []
        for done in range(0, max(data.size, 1), _READ_BYTES):
            if len(answers) >= _READS_IN_FLIGHT:
                stream.wait_quietly(answers[-_READS_IN_FLIGHT])
            piece = data[done : done + _READ_BYTES]
            command, batch = command_on(queue, self._handle.owner)
            read = command.read
            read.buffer, read.offset, read.bytes = self._handle.number, self._offset + done, piece.size
            answers.append(stream.ask(batch, piece.data))
        # The last comes first: once it is answered, nothing writes to `data` any more.
        for answer in reversed(answers):
            stream.wait(answer)

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a buffer reaches NumPy only as a copy")
        return self.numpy().astype(dtype or self._dtype, copy=False)

    def tolist(self) -> Any:  # noqa: ANN401
        return self.numpy().tolist()

    def item(self) -> Any:  # noqa: ANN401
        if self.size != 1:
            raise Error(f"only a buffer of one element has an item, and this has {self.size}")
        return self.numpy().item()

    def __dlpack_device__(self) -> tuple[int, int]:
        return CPU

    def __dlpack__(self, *, copy: bool | None = None, **options: object) -> object:
        """Waits for all queues, and gives a copy on the host."""
        if copy is False:
            raise BufferError("only a shared buffer is exported without a copy")
        self._handle.owner.synchronize()
        return export(self.numpy(), options)

    def copy(self, *, queue: Queue | None = None) -> "Buffer":
        other = allocate(self._handle.owner, self._shape, self._dtype)
        self.copy_to(other, queue=queue)
        return other

    def fill(self, value: object, *, queue: Queue | None = None) -> None:
        owner = self._handle.owner
        if batch := self._fill_command(owner, value, queue):
            owner.ring.submit(batch)
        else:
            self.write(np.broadcast_to(convert(value, self._dtype).reshape(()), self._shape), queue=queue)

    def copy_to(self, target: "Buffer", *, queue: Queue | None = None) -> None:
        """The two must not overlap. To another context, this waits for all the work of both, and for the copy."""
        owner = self._handle.owner
        if target._handle.owner is owner:
            owner.ring.submit(self._copy_command(owner, target, queue))
            target._keep(self._handle.pointees.copy())
        else:
            self._check_alike(target)
            self._copy_to_other(target)

    def _keep(self, pointees: set[Handle]) -> None:
        """After a write. Only the content tells which of the earlier ones are still needed: kernels move addresses."""
        handle = self._handle
        if not pointees:
            return
        if len(handle.pointees) > 2 * handle.pointees_at_sweep:
            handle.owner.synchronize()
            words = np.sort(Buffer(handle, (handle.nbytes // 8,), np.dtype(np.uint64)).numpy())
            handle.pointees -= {each for each in handle.pointees.copy() if not _points_into(words, each)}
            handle.pointees_at_sweep = len(handle.pointees | pointees)
        handle.pointees |= pointees - {handle}
        handle.pointees_at_sweep = handle.pointees_at_sweep or len(handle.pointees)

    @functools.cached_property
    def _repeat(self) -> tuple[Token, tuple[int, int, int]]:
        """A token that buffers share if a launch's checks cannot tell them apart, and this one's slice."""
        traits = (self._dtype, self._shape[1:], self.size == 1)
        return self._handle.owner.buffer_tokens.setdefault(traits, Token()), (
            self._handle.number,
            self._offset,
            self.nbytes,
        )

    def _place(self, owner: ContextState) -> tuple[int, int]:
        return self._handle.number_in(owner), self._offset

    def _fill_command(self, owner: ContextState, value: object, queue: Queue | None) -> Message | None:
        """None for an element that is no pattern to the server."""
        element = convert(value, self._dtype)
        if element.size != 1:
            raise Error(f"fill takes one value, not {element.size}")
        if element.nbytes not in {1, 2, 4, 8} or self._offset % element.nbytes:
            return None
        command, batch = command_on(queue, owner)
        command.fill.buffer, command.fill.offset = self._place(owner)
        command.fill.bytes, command.fill.pattern = self.nbytes, element.tobytes()
        return batch

    def _check_alike(self, target: "Buffer") -> None:
        if (target.dtype, target.size) != (self._dtype, self.size):
            raise Error(f"cannot copy {self.size} {self._dtype} to a buffer of {target.size} {target.dtype}")

    def _copy_command(self, owner: ContextState, target: "Buffer", queue: Queue | None) -> Message:
        self._check_alike(target)
        target._handle.pointees |= self._handle.pointees - {target._handle}
        return copy_command(queue_number(queue, owner), self._place(owner), target._place(owner), self.nbytes)

    def _copy_to_other(self, target: "Buffer") -> None:
        request = v1.CopyBetweenContextsRequest(bytes=self.nbytes)
        for buffer, end in ((self, getattr(request, "from")), (target, request.to)):
            # The call does not travel on the streams, so it could overtake their commands.
            buffer._handle.owner.synchronize()
            end.context, end.buffer, end.offset = buffer._handle.owner.id, buffer._handle.number, buffer._offset
        connection = self._handle.owner.connection
        if connection.endpoint.target == target._handle.owner.connection.endpoint.target:
            connection.call("CopyBetweenContexts", request)
        else:
            target.write(self.numpy().reshape(-1))
            target._handle.owner.synchronize()


class SharedBuffer(Buffer):
    """A buffer that is memory of this process too. On the CPU, kernels use it with no copy. A GPU pins it."""

    def __init__(self, buffer: Buffer, memory: Array) -> None:
        super().__init__(buffer._handle, buffer.shape, buffer.dtype)
        # Commands see what was written here before they were queued. Wait for them before using it again.
        self.array: Array = memory[: self.nbytes].view(self.dtype).reshape(self.shape)

    def __dlpack__(self, *, copy: bool | None = None, **options: object) -> object:
        """Waits for all queues, and gives the memory itself."""
        self._handle.owner.synchronize()
        return export(self.array.copy() if copy else self.array, options)


def _points_into(sorted_words: Array, buffer: Handle) -> bool:
    at = np.searchsorted(sorted_words, np.uint64(start := buffer.locate()))
    return bool(at < sorted_words.size and int(sorted_words[at]) <= start + buffer.nbytes)


def _with_addresses(owner: ContextState, value: object, dtype: DType, pointees: set[Handle]) -> object:
    dtype = dtype.base
    if isinstance(value, tuple) and dtype.names and len(value) == len(dtype.names):
        fields = zip(value, dtype.names, strict=True)
        return tuple(_with_addresses(owner, each, dtype[name], pointees) for each, name in fields)
    if isinstance(value, list | tuple) and not set(map(type, value)) <= {int, float}:
        return [_with_addresses(owner, each, dtype, pointees) for each in value]
    if value is not None and not isinstance(value, Buffer):
        return value
    if dtype != np.uint64:
        raise Error(f"an address is a uint64, and cannot become {dtype}")
    if value is None:
        return 0
    value._place(owner)
    pointees.add(value._handle)
    return value.address


def values_for(owner: ContextState, values: object, dtype: DType) -> tuple[Array, set[Handle]]:
    """The values as `dtype`, and the buffers among them. For uint64 and in records, a buffer is its address."""
    pointees: set[Handle] = set()
    if isinstance(values, list | tuple) and (dtype.names or dtype == np.uint64):
        values = _with_addresses(owner, values, dtype, pointees)
    elif hasattr(values, "__dlpack__"):
        if isinstance(values, Buffer) and values._handle.owner is owner:
            pointees |= values._handle.pointees
        values = as_array(values)
    return convert(values, dtype), pointees


def _describe(owner: ContextState, shape: ShapeLike, dtype: npt.DTypeLike) -> Buffer:
    sides = sides_of(shape)
    if min(sides, default=0) < 0:
        raise Error(f"the shape {sides} has a negative side")
    buffer = Buffer(Handle(owner, "buffer"), sides, device_dtype(dtype))
    if buffer.nbytes >= 1 << 63:
        raise Error(f"{buffer.nbytes} bytes are more than any memory holds", ErrorCode.RESOURCE_EXHAUSTED)
    return buffer


def allocate(owner: ContextState, shape: ShapeLike, dtype: npt.DTypeLike) -> Buffer:
    buffer = _describe(owner, shape, dtype)
    command, batch = new_command()
    command.allocate.buffer, command.allocate.bytes = buffer._handle.number, buffer.nbytes
    owner.stream.submit(batch)
    return buffer


def allocate_shared(owner: ContextState, shape: ShapeLike, dtype: npt.DTypeLike) -> SharedBuffer:
    buffer = _describe(owner, shape, dtype)
    return SharedBuffer(buffer, owner.sharing.share(buffer._handle.number, max(buffer.nbytes, 1)))


def upload(owner: ContextState, values: object, queue: Queue | None, dtype: npt.DTypeLike | None = None) -> Buffer:
    array, pointees = (as_array(values), set()) if dtype is None else values_for(owner, values, device_dtype(dtype))
    buffer = allocate(owner, array.shape, array.dtype)
    buffer.write(array, queue=queue)
    buffer._keep(pointees)
    return buffer
