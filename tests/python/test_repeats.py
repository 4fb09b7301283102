"""Launches that come again and again are prepared, and take the ring. They must still mean what the first did."""

import concurrent.futures
import signal
import threading

import hyb
import numpy as np
import pytest
from rig import PATIENCE, Daemon, free_port

ADD = """__global__ void add(short by, float scale, float* out) {
  if (out) out[blockIdx.x * blockDim.x + threadIdx.x] += by * scale;
}"""


def warm(context, launch):
    for _ in range(8):
        launch()
        context.synchronize()


def test_a_job_needs_no_daemon_once_it_repeats():
    with Daemon() as daemon, hyb.connect(daemon.address, device="cpu") as context:
        add, data, other = context.compile(ADD)["add"], context.zeros(2, np.float32), context.zeros(2, np.float32)
        graph = context.record(hyb.Steps().launch(add, 1, 2, (1, hyb.Input(0), data)))

        def job(value=1):
            data.write([value, 0])
            add(1, 2, (value, 2.0, data))
            graph(0.5)
            other.fill(9)
            data[:1].copy_to(other[:1])
            assert add.time(1, 1, (0, 0.0, data)).device > 0
            context.synchronize()
            return other.tolist()

        warm(context, job)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            daemon.process.send_signal(signal.SIGSTOP)
            try:
                results = list(pool.submit(lambda: [*map(job, range(100))]).result(PATIENCE))
            finally:
                daemon.process.send_signal(signal.SIGCONT)
        assert results == [[3 * value + 0.5, 9] for value in range(100)]


@pytest.fixture(params=["ring", "tcp"])
def either_way(request, device):
    with Daemon(tcp=f"127.0.0.1:{free_port()}") as daemon:
        server = daemon.address if request.param == "ring" else daemon.tcp
        with hyb.connect(server, device=device) as context:
            yield context


def test_each_repeat_has_its_own_grid_and_values(either_way):
    add, out = either_way.compile(ADD)["add"], either_way.zeros(4, np.float32)
    warm(either_way, lambda: add(1, 1, (0, 1.0, out)))
    warm(either_way, lambda: add(args={"out": out[:2], "scale": 1.0, "by": 0}))
    add(4, 1, (-3, 0.5, out))
    add(2, 1, (10, 2.0, out[2:]))
    add(2, 1, (10, 2, out[2:]))
    add(1, 1, (1, 1.0, None))
    add(args={"out": out, "scale": 100.0, "by": 1})
    assert out.tolist() == [98.5, 98.5, 138.5, 138.5]


def test_a_repeat_is_refused_by_the_call_as_a_first_launch_is(either_way):
    out, queue = either_way.zeros(4, np.float32), either_way.create_queue()
    add = either_way.compile(ADD)["add"]
    warm(either_way, lambda: add(1, 1, (0, 1.0, out)))
    with hyb.connect(device="cpu") as stranger:
        cases = [
            (1, 1, (40000, 1.0, out)),
            (1, 1, (1.5, 1.0, out)),
            (1, 1, (1, 1.0, out.view(np.int32))),
            (1, 1, (1, 1.0, stranger.zeros(4, np.float32))),
            (1, 1, (1, 1.0)),
            (0, 1, (1, 1.0, out)),
            (-1, 1, (1, 1.0, out)),
            ((1.0,), 1, (1, 1.0, out)),
            (1, 1.0, (1, 1.0, out)),
            (1, {1: 2}.values(), (1, 1.0, 5)),
            (1, [[1]], (1, 1.0, out)),
            ((1, 70000), 1, (1, 1.0, out)),
        ]
        for case in cases:
            messages = []
            for kernel in either_way.compile(ADD)["add"], add:
                with pytest.raises(hyb.Error) as raised:
                    kernel(*case)
                    queue.synchronize()
                    either_way.synchronize()
                messages.append(str(raised.value))
            assert messages[0] == messages[1]
    assert out.tolist() == [0] * 4


def test_a_grid_comes_from_a_buffer(either_way):
    add, out = either_way.compile(ADD)["add"], either_way.zeros(9, np.float32)
    grid = either_way.zeros(3, np.uint32)
    for blocks in range(10):
        grid.write([blocks, 1, 1])
        add(grid, 1, (1, 1.0, out))
    assert out.tolist() == [*range(9, 0, -1)]
    with pytest.raises(hyb.Error, match="a grid is three uint32"):
        add(out[:3], 1, (1, 1.0, out))


def test_what_a_repeat_prints_arrives_before_its_wait_ends():
    printed = []
    with hyb.connect(device="cpu", on_print=printed.append) as context:
        say = context.compile('__global__ void say(int n) { printf("%d", n); }')["say"]
        for n in range(30):
            say(1, 1, (n,))
            context.synchronize()
            assert printed[-1] == str(n)


def test_threads_share_the_ring(context):
    add = context.compile(ADD)["add"]

    def count(_):
        queue, out = context.create_queue(), context.zeros(1, np.float32)
        for step in range(300):
            add(1, 1, (1, 1.0, out), queue=queue)
            assert step % 10 or out.numpy(queue=queue) == step + 1
        return out.numpy(queue=queue).item()

    with concurrent.futures.ThreadPoolExecutor(12) as pool:
        assert list(pool.map(count, range(12))) == [300] * 12


def test_ctrl_c_ends_a_wait_on_the_ring(context):
    hold, flag = context.compile("__global__ void f(volatile int* x) { while (*x) {} }")[""], context.zeros(1, np.int32)
    warm(context, lambda: hold(1, 1, (flag,)))
    flag.fill(1)
    hold(1, 1, (flag,))
    threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        context.synchronize()
    assert context.ended
