"""Launches and replays that come again and again, which are then neither described nor checked in full."""

import struct
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from hyb._arguments import Place
from hyb._buffer import Buffer, SharedBuffer
from hyb._context_state import ContextState, Handle
from hyb._image import Image, Sampler
from hyb._protocol import Message
from hyb._ring import HEAD, HEAD_BYTES, MAX_ENTRY_BYTES, REPEAT, Asked
from hyb._stream import Awaited, new_command

_BUFFERS = frozenset({Buffer, SharedBuffer})
_INTEGERS = (int, bool, np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64)
_NUMBER_CODES = dict.fromkeys(_INTEGERS, "q") | dict.fromkeys((float, np.float16, np.float32, np.float64), "d")
# What fits these, fits the parameter.
_SCALAR_CODES = {"int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I"}
_SCALAR_CODES |= {"int64": "q", "uint64": "Q", "float16": "e", "float32": "f", "float64": "d"}
_SEQUENCES = (tuple, list, np.ndarray)
_NO_EXTENT = (0, 0, 0)
_UNFIT = (struct.error, OverflowError)

Key = tuple[Hashable, ...]


def split(arguments: Sequence[Any], key: list[Hashable], values: list[Any]) -> bool:
    """Adds to `key` what no repeat can change, and to `values` the rest. False if one is an array or a struct."""
    for argument in arguments:
        kind: Any = type(argument)
        if kind in _BUFFERS:
            token, place = argument._repeat
            key.append(token)
            values += place
        elif kind in _NUMBER_CODES:
            key.append(kind)
            values.append(argument)
        elif argument is None:
            key.append(None)
            values += _NO_EXTENT
        elif kind is Image:
            token, place = argument.buffer._repeat
            key.append((token, argument._key))
            values += place
        elif kind is Sampler:
            key.append(argument)
        else:
            return False
    return True


class Form:
    """A prepared command."""

    def __init__(self, owner: ContextState, batch: Message, codes: str, checks: str) -> None:
        """`codes` pack a repeat's values, and `checks` take only those that fit."""
        plain = batch.commands[0]
        self._owner = owner
        self._queue: int = plain.queue
        self._handle = Handle(owner, "prepared")
        self._entry = struct.Struct(f"{HEAD}Q{codes}")
        self._check = struct.Struct(f"<{checks}").pack
        command, prepare = new_command(plain.queue)
        command.prepare.prepared = self._handle.number
        kind = plain.WhichOneof("action")
        getattr(command.prepare, kind).CopyFrom(getattr(plain, kind))
        self._answer = owner.stream.post(prepare)

    def _pack(self, values: Sequence[object]) -> bytes | None:
        if not self._answer.done or self._answer.refusal:
            return None
        entry = self._entry
        try:
            self._check(*values)
            return entry.pack(
                entry.size, REPEAT, self._owner.stream.last_ordered, self._queue, self._handle.number, *values
            )
        except _UNFIT:
            return None

    def _command(self, entry: bytes) -> Message:
        command, batch = new_command(self._queue)
        command.repeat.prepared, command.repeat.values = self._handle.number, entry[HEAD_BYTES + 8 :]
        return batch

    def repeat(self, values: Sequence[object]) -> bool:
        """False, having done nothing, if it is not ready or a value does not fit."""
        if not (entry := self._pack(values)):
            return False
        ring = self._owner.ring
        if not (writer := ring.writer or ring.open()) or writer.put(entry) < 0:
            self._owner.stream.submit(self._command(entry))
        return True

    def ask(self, values: Sequence[object]) -> Asked | Awaited | None:
        if not (entry := self._pack(values)):
            return None
        stream = self._owner.stream
        asked = self._owner.ring.ask(REPEAT, self._queue, entry[HEAD_BYTES:])
        return asked or Awaited(stream, stream.ask(self._command(entry)))


class Forms:
    """A command is prepared when its key comes a second time."""

    def __init__(self, owner: ContextState, most: int) -> None:
        self._owner = owner
        self._most = most
        self._seen: set[Key] = set()
        self.known: dict[Key, Form | None] = {}

    def find_launch(
        self, grid: object, block: object, arguments: object, options: Mapping[str, object]
    ) -> tuple[Form | None, Key | None, Sequence[Any]]:
        """A launch's form, key and values. One that is always described in full has no key."""
        try:
            key, values = _split_launch(grid, block, arguments, options)
            return self.known.get(key), key, values
        except (TypeError, AttributeError, ValueError):  # The full checks say what is wrong, if anything is.
            return None, None, ()

    def is_due(self, key: Key) -> bool:
        if key in self.known:
            return False
        if key in self._seen:
            return True
        if len(self._seen) >= self._most:
            self._seen.clear()
        self._seen.add(key)
        return False

    def _add(self, key: Key, form: Form | None) -> None:
        if len(self.known) >= self._most:
            self.known.clear()
        self.known[key] = form

    def add_replay(self, key: Key, batch: Message) -> None:
        self._add(key, Form(self._owner, batch, "", ""))

    def add_launch(self, key: Key, batch: Message, places: Sequence[Place], arguments: Sequence[object]) -> None:
        """For a launch that has passed this client's checks."""
        codes, checks = "3I4x", "3I"
        for place, argument, message in zip(places, arguments, batch.commands[0].launch.arguments, strict=False):
            if message.HasField("sampler"):
                continue
            if message.HasField("buffer") or message.HasField("image"):
                codes, checks = codes + "3Q", checks + "3Q"
            elif not message.HasField("number") or message.number.HasField("unsigned"):
                return self._add(key, None)
            else:
                code = _NUMBER_CODES[type(argument)]
                if (code == "d") != message.number.HasField("real"):
                    return None
                # The server checks what struct cannot: a bool's range, and a bfloat16's.
                codes, checks = codes + code, checks + _SCALAR_CODES.get(place.scalar or "", code)
        fits = struct.calcsize(f"{HEAD}Q{codes}") <= MAX_ENTRY_BYTES
        return self._add(key, Form(self._owner, batch, codes, checks) if fits else None)


def _split_launch(grid: Any, block: Any, arguments: Any, options: Mapping[str, Any]) -> tuple[Key, list[Any]]:  # noqa: ANN401
    key: list[Hashable] = [block if type(block) is int or block is None else _shape_key(block), grid is None]
    extent = grid
    if options:
        for name, option in options.items():
            if name == "threads" and grid is None:
                extent = option
                key.append(name if option is not None else None)
            elif name == "constants":
                key.append((name, *((each, type(value), value) for each, value in option.items())))
            elif name == "queue":
                key.append(option and (option._handle.owner.id, option._handle.number))
            else:
                key.append((name, _shape_key(option)))
    if type(extent) is int:
        values = [extent, 1, 1]
    elif extent is None:
        values = [0, 0, 0]
    elif type(extent) is tuple and 0 < len(extent) <= 3:
        values = [*extent, 1, 1][:3]
    else:
        raise TypeError
    if extent is not None and 0 in values:
        raise TypeError
    if type(arguments) is dict:
        key.append(tuple(arguments))
        arguments = arguments.values()
    elif type(arguments) not in (tuple, list):
        raise TypeError
    if not split(arguments, key, values):
        raise TypeError
    if extent is None:  # The default grid depends on the buffers.
        key += [each._repeat[1] for each in arguments if type(each) in _BUFFERS]
    return tuple(key), values


def _shape_key(value: Any) -> Hashable:  # noqa: ANN401
    """Tells 2 from 2.0, which are equal."""
    return (*value, *map(type, value)) if isinstance(value, _SEQUENCES) else (value, type(value))
