"""A shader's images, texel buffers and samplers."""

import dataclasses
import math
import re
from typing import Literal, TypeAlias, TypedDict

import numpy as np

from hyb._buffer import Buffer, ShapeLike, allocate, sides_of
from hyb._context_state import ContextState
from hyb._dlpack import as_array
from hyb._errors import Error
from hyb._protocol import Message, v1
from hyb._queue import Queue
from hyb._types import Array, DType

Kind: TypeAlias = Literal["1d", "2d", "3d", "cube"]
Filter: TypeAlias = Literal["linear", "nearest"]
Address: TypeAlias = Literal["clamp", "repeat", "mirror", "border", "mirror_once"]
Compare: TypeAlias = Literal["never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always"]

_SIDES = {"1d": 1, "2d": 2, "3d": 3, "cube": 3}  # Without layers.
_FACES = 6
_MAX_FIELD = (1 << 32) - 1
_PACKED = ("rgb10_a2", "rgb10_a2ui", "r11f_g11f_b10f", "rgb9_e5")
_NUMBERS = {"": "uint", "_snorm": "int", "ui": "uint", "i": "int", "f": "float"}
_PLAIN = re.compile(r"(r|rg|rgba|rgb(?=32))(8(?!f)|16|32(?=[uif]))(|_snorm|ui|i|f)")
_USUAL = {"uint8": "8", "int8": "8_snorm", "uint16": "16", "int16": "16_snorm"}
_USUAL |= {"uint32": "32ui", "int32": "32i", "float16": "16f", "float32": "32f"}


class ImageOptions(TypedDict, total=False):
    kind: Kind  # By default "2d". A texel buffer is "1d".
    levels: int


def _enum(enum: Message, what: str, name: str) -> int:
    known = [each.lower() for each, _ in enum.items()]
    if name not in known:
        raise Error(f"a sampler's {what} is one of {', '.join(known)}, not {name!r}")
    return int(enum.Value(name.upper()))


@dataclasses.dataclass(frozen=True)
class Sampler:
    filter: Filter = "linear"
    address: Address | tuple[Address, ...] = "clamp"  # For all axes, or for x, y and z.
    min_filter: Filter | None = None  # By default `filter`.
    mip_filter: Filter | None = None  # Likewise.
    border: tuple[float, float, float, float] = (0, 0, 0, 0)
    compare: Compare | None = None
    reduction: Literal["average", "min", "max"] = "average"
    lod_bias: float = 0
    min_lod: float = 0
    max_lod: float = 1000
    unnormalized: bool = False  # Coordinates count texels.

    def __post_init__(self) -> None:
        # So that it can be part of a key.
        object.__setattr__(self, "border", tuple(self.border))
        if not isinstance(self.address, str):
            object.__setattr__(self, "address", tuple(self.address))
        self._describe(v1.Sampler())

    def _describe(self, message: Message) -> None:
        addresses = (self.address,) * 3 if isinstance(self.address, str) else self.address
        if not 1 <= len(addresses) <= 3:
            raise Error(f"a sampler has one to three address modes, not {len(addresses)}")
        for axis, address in zip("xyz", addresses, strict=False):
            setattr(message, f"address_{axis}", _enum(v1.Sampler.Address, "address", address))
        message.mag_filter = _enum(v1.Sampler.Filter, "filter", self.filter)
        message.min_filter = _enum(v1.Sampler.Filter, "min_filter", self.min_filter or self.filter)
        message.mip_filter = _enum(v1.Sampler.Filter, "mip_filter", self.mip_filter or self.filter)
        message.compare = _enum(v1.Sampler.Compare, "compare", self.compare or "none")
        message.reduction = _enum(v1.Sampler.Reduction, "reduction", self.reduction)
        message.border.extend(self.border)
        message.lod_bias, message.min_lod, message.max_lod = self.lod_bias, self.min_lod, self.max_lod
        message.unnormalized = self.unnormalized


def _texel_of(format: str) -> tuple[DType, tuple[int, ...]]:
    """The type of a stored channel, and a texel's shape. A packed texel is one uint32."""
    if format in _PACKED:
        return np.dtype("uint32"), ()
    plain = _PLAIN.fullmatch("rgba8" if format in {"rgba8_srgb", "bgra8", "bgra8_srgb"} else format)
    if not plain:
        raise Error(f"'{format}' is not an image format, such as rgba8, rgba8_srgb, rg16f, r32f or r32ui")
    channels, bits, suffix = plain.groups()
    return np.dtype(_NUMBERS[suffix] + bits), (len(channels),) if len(channels) > 1 else ()


def _level_shapes(shape: tuple[int, ...], kind: str, levels: int) -> list[tuple[int, ...]]:
    if kind not in _SIDES:
        raise Error(f"an image's kind is one of {', '.join(_SIDES)}, not {kind!r}")
    layered = len(shape) == _SIDES[kind] + 1 and kind != "3d"
    if (len(shape) != _SIDES[kind] and not layered) or not all(1 <= side <= _MAX_FIELD for side in shape):
        raise Error(f"a {kind} image cannot have the shape {shape}")
    if kind == "cube" and shape[-3:] != (_FACES, shape[-1], shape[-1]):
        raise Error(f"a cube has {_FACES} square faces, not the shape {shape}")
    fixed = len(shape) - (2 if kind == "cube" else _SIDES[kind])
    if not 1 <= levels <= (most := max(shape[fixed:]).bit_length()):
        raise Error(f"an image of shape {shape} has from 1 to {most} levels, not {levels}")
    return [(*shape[:fixed], *(max(side >> level, 1) for side in shape[fixed:])) for level in range(levels)]


@dataclasses.dataclass(frozen=True)
class Image:
    """A buffer seen as texels, with no gaps: level after level, in each its layers, faces or slices, in each its rows.

    `shape` has no channels. It is (width,), (height, width), (depth, height, width) or (6, side, side), by `kind`. All
    but a 3d image may have the number of layers before that.
    """

    buffer: Buffer
    shape: tuple[int, ...]
    format: str
    kind: Kind = "2d"
    levels: int = 1
    sampler: Sampler | None = None  # For a combined image and sampler, which otherwise gets the default one.

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", sides_of(self.shape))
        if (needed := self._start_of(self.levels)) > self.buffer.nbytes:
            raise Error(f"the image takes {needed} bytes, but its buffer has {self.buffer.nbytes}")

    def with_sampler(self, sampler: Sampler) -> "Image":
        """The same memory."""
        return dataclasses.replace(self, sampler=sampler)

    def level(self, level: int) -> "Image":
        """The same memory. Its `buffer` has the shape and dtype of the texels."""
        if not 0 <= level < self.levels:
            raise Error(f"an image of {self.levels} levels has no level {level}")
        shape = _level_shapes(self.shape, self.kind, self.levels)[level]
        dtype, channels = _texel_of(self.format)
        stored = self.buffer.view("uint8").ravel()[self._start_of(level) : self._start_of(level + 1)]
        return dataclasses.replace(self, buffer=stored.view(dtype).reshape(shape + channels), shape=shape, levels=1)

    def write(self, texels: object, *, queue: Queue | None = None) -> None:
        """Sets the first level."""
        self.level(0).buffer.write(texels, queue=queue)

    def numpy(self, *, queue: Queue | None = None) -> Array:
        """Waits for the queue's work, and returns the first level as it is stored."""
        return self.level(0).buffer.numpy(queue=queue)

    def _start_of(self, level: int) -> int:
        dtype, channels = _texel_of(self.format)
        before = _level_shapes(self.shape, self.kind, self.levels)[:level]
        return sum(math.prod(shape + channels) for shape in before) * dtype.itemsize

    @property
    def _key(self) -> tuple[object, ...]:
        """All that a repeat of a launch cannot change."""
        return self.shape, self.format, self.kind, self.levels, self.sampler

    def _describe(self, owner: ContextState, message: Message) -> None:
        message.buffer.buffer, message.buffer.offset = self.buffer._place(owner)
        layout = message.layout
        layout.format, layout.levels = self.format, self.levels
        layout.kind = v1.ImageLayout.Kind.Value(f"IMAGE_{self.kind.upper()}")
        layout.width = self.shape[-1]
        layout.height = 1 if self.kind == "1d" else self.shape[-2]
        layout.depth = self.shape[0] if self.kind == "3d" else 1
        layout.layers = self.shape[0] if len(self.shape) > _SIDES[self.kind] else 1
        if self.sampler:
            self.sampler._describe(message.sampler)


def allocate_image(owner: ContextState, shape: ShapeLike, format: str, options: ImageOptions) -> Image:
    sides, (dtype, channels) = sides_of(shape), _texel_of(format)
    shapes = _level_shapes(sides, options.get("kind", "2d"), options.get("levels", 1))
    return Image(allocate(owner, sum(math.prod(each + channels) for each in shapes), dtype), sides, format, **options)


def _usual_format(texels: Array, kind: str) -> str:
    channels = texels.shape[-1] if texels.ndim > _SIDES.get(kind, 0) else 1
    name = "rgba"[:channels] + _USUAL.get(texels.dtype.name, "")
    if channels > 4 or not _PLAIN.fullmatch(name):
        hint = "add a fourth channel" if channels == 3 and texels.dtype.name in _USUAL else "name one"
        raise Error(f"{texels.dtype} of shape {texels.shape} is no format of a {kind} image; {hint}")
    return name


def upload_image(owner: ContextState, texels: object, format: str | None, options: ImageOptions) -> Image:
    array = np.asarray(texels) if isinstance(texels, list | tuple) else as_array(texels)
    kind = options.get("kind", "2d")
    format = format or _usual_format(array, kind)
    dtype, channels = _texel_of(format)
    if not channels and array.ndim > _SIDES.get(kind, 0) and array.shape[-1] == 1:
        array = array[..., 0]
    if channels and array.shape[-1:] != channels:
        raise Error(f"{format} has {channels[0]} channels, but the texels have the shape {array.shape}")
    if array.dtype.kind == "f" and dtype.kind != "f":
        raise Error(f"{format} is stored as {dtype}, but the texels are {array.dtype}")
    image = allocate_image(owner, array.shape[: array.ndim - len(channels)], format, options)
    image.write(array)
    return image
