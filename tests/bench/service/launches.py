"""The Python rows of hyb-service-bench: launches.py SERVER DEVICE PEER.

PEER is "cupy", or a bare stream's address. It prints the median seconds of a step, hyb's and the peer's: for a launch
and its wait, and then for a launch alone.
"""

import queue
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import grpc
import hyb
import numpy as np

SOURCE = 'extern "C" __global__ void add(unsigned* out, unsigned by) { out[threadIdx.x] += by; }'
ROUNDS = 9
Loop = Callable[[int], None]


def loops(kernel: Callable[..., None], out: object, wait: Callable[[], None]) -> list[Loop]:
    one = np.uint32(1)

    def launch_and_wait(steps: int) -> None:
        for _ in range(steps):
            kernel((1,), (32,), (out, one))
            wait()

    def launch(steps: int) -> None:
        for _ in range(steps):
            kernel((1,), (32,), (out, one))
        wait()

    return [launch_and_wait, launch]


def bare_stream(address: str) -> list[Loop]:
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0), ("grpc.enable_retries", 0)])
    execute: Any = channel.stream_stream("/hyb.v1.Compute/Execute")
    replies = execute(iter(requests.get, None))

    def round_trips(steps: int, _kept: object = channel) -> None:
        for _ in range(steps):
            requests.put(b"\x10\x01")  # A batch with no commands.
            next(replies)

    return [round_trips]


def with_cupy() -> list[Loop]:
    import cupy

    return loops(cupy.RawKernel(SOURCE, "add"), cupy.zeros(32, np.uint32), cupy.cuda.get_current_stream().synchronize)


def seconds_of(loop: Loop, steps: int) -> float:
    start = time.perf_counter()
    loop(steps)
    return (time.perf_counter() - start) / steps


def main(server: str, device: str, peer: str) -> None:
    with hyb.connect(server, device=device) as context:
        out, launched = context.zeros(32, np.uint32), 0
        own = loops(context.compile(SOURCE)["add"], out, context.default_queue.synchronize)
        for ours, theirs, steps in zip(
            own, with_cupy() if peer == "cupy" else bare_stream(peer), (1000, 10_000), strict=False
        ):
            rounds = [[seconds_of(loop, steps) for loop in (ours, theirs)] for _ in range(1 + ROUNDS)][1:]
            launched += (1 + ROUNDS) * steps
            assert (out.numpy() == launched).all()
            print(*map(statistics.median, zip(*rounds, strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
