"""Commands that are recorded once, and replayed by one message."""

import struct
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Self, Unpack, cast

import numpy as np

from hyb._arguments import Arguments, Packer, Place
from hyb._buffer import Buffer, ShapeLike
from hyb._context_state import ContextState, Handle
from hyb._errors import Error, ErrorCode
from hyb._kernel import Grid, Kernel, LaunchOptions, StepOptions
from hyb._protocol import MAX_MESSAGE_BYTES, Message, v1
from hyb._queue import Queue, command_on, queue_number
from hyb._repeats import Forms, split
from hyb._stream import new_command


class Steps:
    """What a graph is made from. Each call adds a step, and returns the same Steps."""

    def __init__(self) -> None:
        self._steps: list[Callable[[ContextState, Packer], Message]] = []

    def launch(
        self,
        kernel: Kernel,
        grid: Grid | None = None,
        block: ShapeLike | None = None,
        args: Arguments = (),
        **options: Unpack[StepOptions],
    ) -> Self:
        if "queue" in options:
            raise Error("a graph's step cannot have a queue of its own")
        given = dict(args) if isinstance(args, dict) else list(args) if isinstance(args, list) else args

        def step(owner: ContextState, packer: Packer) -> Message:
            kernel._module.number_in(owner)
            return kernel._command(packer, grid, block, given, cast(LaunchOptions, options))

        self._steps.append(step)
        return self

    def copy(self, source: Buffer, target: Buffer) -> Self:
        self._steps.append(lambda owner, _: source._copy_command(owner, target, None))
        return self

    def fill(self, target: Buffer, value: object) -> Self:
        def step(owner: ContextState, _: Packer) -> Message:
            if batch := target._fill_command(owner, value, None):
                return batch
            raise Error(f"a graph fills aligned elements of 1, 2, 4 or 8 bytes, not {target.dtype}")

        self._steps.append(step)
        return self


def _place_of_input(position: int, places: list[Place]) -> Place:
    """The one by which its value is converted. The server checks it against the others."""
    if not places:
        raise Error(f"no step takes Input({position}), but one takes a later input")
    numbers = all(place.type.kind == v1.Type.SCALAR for place in places)
    if not numbers and not all(place.is_buffer for place in places) and len({p.type.name for p in places}) > 1:
        raise Error(f"Input({position}) stands for {' and for '.join(sorted({p.type.name for p in places}))}")
    return min(places, key=lambda place: place.parameter.read_only)


class Graph:
    """Keeps the kernels and buffers of its steps alive."""

    def __init__(self, owner: ContextState, steps: Steps) -> None:
        command, batch = new_command()
        kept: list[object] = [*steps._steps]
        uses = defaultdict(list)
        for step in steps._steps:
            packer = Packer(owner, None, records=True)
            command.create_graph.steps.extend(step(owner, packer).commands)
            kept += packer.buffers
            for position, place in packer.inputs:
                uses[position].append(place)
        self._places = [_place_of_input(position, uses[position]) for position in range(max(uses, default=-1) + 1)]
        # It shares its message with other commands, and one that is too large would end the stream.
        if (size := batch.ByteSize()) > MAX_MESSAGE_BYTES // 2:
            message = f"the graph takes {size} bytes; the limit is {MAX_MESSAGE_BYTES // 2}"
            raise Error(message, ErrorCode.RESOURCE_EXHAUSTED)
        self._handle = Handle(owner, "graph", parent=kept)
        self._forms = Forms(owner, most=16)  # Each is as large as the graph.
        command.create_graph.graph = self._handle.number
        owner.stream.submit(batch)

    def __call__(self, *inputs: object, queue: Queue | None = None) -> None:
        """Queues the steps. If one is refused, none runs. Inputs are taken as a launch's arguments are."""
        if len(inputs) != len(self._places):
            raise Error(f"the graph takes {len(self._places)} inputs, but {len(inputs)} were given")
        kinds: list[Hashable] = [queue_number(queue, self._handle.owner)]
        values: list[object] = []
        repeats = split(inputs, kinds, values)
        # By their bits, since 0.0 equals -0.0.
        key = (
            (*kinds, *(struct.pack("d", each) if isinstance(each, float | np.floating) else each for each in values))
            if repeats
            else None
        )
        if key and (form := self._forms.known.get(key)) and form.repeat(()):
            return
        command, batch = command_on(queue, self._handle.owner)
        command.replay.graph = self._handle.number
        packer = Packer(self._handle.owner, queue)
        for place, value in zip(self._places, inputs, strict=True):
            packer.add(place, value, command.replay.inputs.add())
        for place, _ in packer.inner_buffers:
            raise Error(f"the buffer {place.name} of {place.kernel} must be an Input of its own")
        if key and self._forms.is_due(key):
            self._forms.add_replay(key, batch)
        packer.submit(batch)
