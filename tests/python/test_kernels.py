"""The Python package's compiling, launches, graphs and errors."""

import ctypes
import dataclasses
import signal
import subprocess
import sys
from pathlib import Path

import hyb
import numpy as np
import pytest
from rig import PATIENCE, eventually, output_of

KERNELS = """
#include <cuda_bf16.h>
struct Settings { signed char sign; double scale; float2 bias; };
struct View { int* data; int count; };
__constant__ int taps[4] = {1, 1, 1, 1};
__device__ Settings global;

__global__ void numbers(unsigned long long u, int i, float f, bool b, __nv_bfloat16 h, double* out) {
  out[0] = u >> 40, out[1] = i, out[2] = f, out[3] = b, out[4] = __bfloat162float(h);
}
__global__ void apply(Settings s, View view) {
  const int i = threadIdx.x;
  if (i < view.count) view.data[i] = s.sign * s.scale * taps[i] + s.bias.y + global.scale;
}
__global__ void scale(int n, float by, const float* in, float* out) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) out[i] = by * in[i];
}
template <class T, int kBy> __global__ void add(T* data) { data[threadIdx.x] += kBy; }
__global__ void hello() { printf("h\\xc3\\xa9 %d\\n", threadIdx.x); }
__global__ void fail() { __trap(); }
"""


@pytest.fixture
def module(context):
    return context.compile(KERNELS)


def test_a_launch_on_each_device(anywhere):
    square = anywhere.compile(Path("square.cu"))["square"]
    a, b = anywhere.upload(np.arange(1e3)), anywhere.empty(1000, np.float64)
    square((4,), (256,), (1000, a, b))
    assert np.array_equal(b.numpy(), np.arange(1e3) ** 2)
    assert [(p.name, p.dtype, p.is_buffer) for p in square.parameters[:2]] == [
        ("n", "int32", False),
        ("in", "f8", True),
    ]
    timing = square.time(threads=1000, args={"n": 1000, "in": a, "out": b})
    assert 0 < timing.device < timing.wall


def test_a_shader_takes_names_and_constants(anywhere):
    blur = anywhere.compile(Path("blur.comp").read_text())["main"]
    out = np.zeros(6, np.float32)
    blur(args={"gain": 2, "samples": [0, 0, 4, 8, 0, 0], "blurred": out}, constants={"RADIUS": 1})
    assert out.tolist() == [0, 2, 8, 10, 4, 0]


def test_the_language_of_a_text_is_recognised(context):
    hlsl = "RWStructuredBuffer<float> data; [numthreads(1, 1, 1)] void main() { data[0] += 1; }"
    cuda = "// #version 2\n__global__ void f(float* data) { data[0] += 1; }"
    data = np.zeros(1, np.float32)
    for source in (hlsl, cuda):
        context.compile(source)[""](1, 1, (data,))
    assert data == 2


def test_numbers_are_converted_by_the_signature(module):
    out = np.zeros(5)
    module["numbers"](1, 1, (2**64 - 1, 3.0, 2, np.True_, 1.5, out))
    assert out.tolist() == [2**24 - 1, 3, 2, 1, 1.5]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((2**31, 1, None, None), "'n' of scale is int, but 2147483648 does not fit int32"),
        ((1.5, 1, None, None), "1.5 does not fit int32"),
        ((1, 1e39, None, None), "does not fit float32"),
        ((1, 10**400, None, None), "float32"),
        ((1, "2", None, None), "'by'"),
        ((1, 1, 3, None), "a number was given, not a buffer"),
        ((1, 1, np.zeros(1), None), "'in' of scale is const float ?\\*, but the buffer holds float64, not float32"),
        ((1, 1, None), r"takes 4 arguments \(n, by, in, out\), not 3"),
        ({"m": 1}, "no parameter 'm'"),
        ((hyb.Input(0), 1, None, None), "outside a graph"),
    ],
)
def test_a_wrong_argument_is_refused_by_the_call(module, args, message):
    with pytest.raises(hyb.Error, match=message):
        module["scale"](1, 1, args)


def test_arrays_are_copied_in_and_out(module):
    table = np.arange(8, dtype=np.float32).reshape(4, 2)
    module["scale"](args=(4, 10, table[:, 0], table[::-1, 1]))
    assert table.tolist() == [[0, 60], [2, 40], [4, 20], [6, 0]]
    module["scale"](args=(8, 0.5, table, table))
    assert table[0].tolist() == [0, 30]


@dataclasses.dataclass
class Settings:
    sign: int
    scale: float
    bias: complex


class CSettings(ctypes.Structure):
    _fields_ = (("sign", ctypes.c_byte), ("scale", ctypes.c_double), ("bias", ctypes.c_float * 2))


@pytest.mark.parametrize(
    "settings",
    [(-1, 2, (0, 100)), {"sign": -1, "scale": 2, "bias": [0, 100]}, Settings(-1, 2, 100j), CSettings(-1, 2, (0, 100))],
)
def test_structs_and_variables(module, settings):
    module.variable("taps")[:2].write([3, 4])
    module.variable("global.scale").fill(1000)
    out = np.zeros(4, np.int32)
    module["apply"](1, 32, (settings, (out, 4)))
    assert out.tolist() == [1094, 1092, 1098, 1098]
    assert module.variable("global").numpy()["scale"] == 1000


def test_templates_headers_and_definitions(context, module, folder):
    data = np.zeros(2, np.int16)
    module["add<short, 3>"](1, 2, (data,))
    (folder / "lib").mkdir()
    (folder / "lib" / "base.h").write_text("#define BASE 30")
    (folder / "own.h").write_text("#include <base.h>")
    (folder / "k.cu").write_text(
        '#include "own.h"\n#include "given.h"\n__global__ void f(short* d) { *d += BASE + A + B; }'
    )
    options = {"include_directories": ["lib"], "defines": {"A": 4}, "headers": {"given.h": "#define B 5"}}
    context.compile(Path("k.cu"), **options)[""](1, 1, (data,))
    assert data.tolist() == [42, 3]
    with pytest.raises(hyb.Error, match=r"bad\.cu:2:\d+: error"):
        context.compile("\n__global__ void f() { missing(); }", name="bad.cu")["f"]


def test_a_refusal_comes_once_and_a_failure_ends_the_context(context, module):
    module["hello"](1, 4096)
    with pytest.raises(hyb.Error, match="4096") as caught:
        context.synchronize()
    assert caught.value.refused
    context.synchronize()
    module["fail"](1, 1)
    for call in (context.synchronize, lambda: context.zeros(1)):
        with pytest.raises(hyb.Error) as caught:
            call()
        assert caught.value.failed and caught.value.code == hyb.ErrorCode.ABORTED


def test_printf_arrives_before_the_wait_returns(context, module, capsys):
    module["hello"](1, 1)
    context.synchronize()
    assert capsys.readouterr().out == "hé 0\n"


def test_a_graph_is_replayed_with_its_inputs(anywhere):
    scale = anywhere.compile(KERNELS, "scale")["scale"]
    start, first, second = (anywhere.zeros(4, np.float32) for _ in range(3))
    graph = anywhere.record(
        hyb.Steps()
        .fill(start, 3)
        .copy(start, first)
        .launch(scale, args=(4, hyb.Input(0), first, second))
        .launch(scale, 1, 32, {"n": 4, "by": hyb.Input(0), "in": second, "out": hyb.Input(1)})
    )
    del start, first, second, scale
    array, buffer = np.zeros(4, np.float32), anywhere.zeros(4, np.float32)
    graph(2, array)
    graph(10, buffer)
    assert array.tolist() == [12] * 4 and buffer.numpy().tolist() == [300] * 4
    with pytest.raises(hyb.Error, match="takes 2 inputs, but 1"):
        graph(2)
    with pytest.raises(hyb.Error, match="holds float64, not float32"):
        graph(2, np.zeros(4))


def test_a_graph_keeps_no_array_and_skips_no_input(context, module):
    for args, message in [
        ((1, 1, np.zeros(1, "f4"), None), "upload it"),
        ((hyb.Input(1), 1, None, None), r"Input\(0\)"),
    ]:
        with pytest.raises(hyb.Error, match=message):
            context.record(hyb.Steps().launch(module["scale"], 1, 1, args))


def test_code_resources_and_trace():
    with hyb.connect(device="cpu", trace=True) as context:
        kernel = context.compile(Path("matmul.cu"))["matmul<float, 16>"]
        assert ".entry" in kernel.emit("ptx", (16, 16))
        resources = kernel.prepare((16, 16))
        assert (resources.block, resources.shared_bytes) == ((16, 16, 1), 2048)
        kernel(1, (16, 16), (1, [2], [3], context.zeros(1, np.float32)))
        launches = [event for event in context.trace()["traceEvents"] if event.get("cat") == "launch"]
        assert [event["name"] for event in launches] == ["matmul<float, 16>"]


SPIN = """
import hyb, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
context = hyb.connect(device="cpu")
context.compile("__global__ void spin(const volatile int* flag) { while (*flag == 0) {} }")["spin"](1, 1, ([0],))
try:
    print(context.id, flush=True)
    context.synchronize()
except KeyboardInterrupt:
    print(context.ended, flush=True)
    input()
"""


def test_ctrl_c_stops_the_kernel():
    with subprocess.Popen(
        [sys.executable, "-c", SPIN],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as client:
        name = client.stdout.readline().strip()

        def running():
            return [each.kernel for each in hyb.Server().contexts() if each.id == name]

        eventually(lambda: running() == ["spin"])
        client.send_signal(signal.SIGINT)
        assert client.stdout.readline() == "True\n"
        eventually(lambda: not running())
        client.communicate("\n", PATIENCE)


def test_hlsl_includes_headers_as_windows_spells_them(context, folder):
    (folder / "Parts").mkdir()
    (folder / "Parts/Answer.hlsli").write_text("#pragma once\nint answer() { return 42; }")
    (folder / "ask.hlsl").write_text(
        '#include "parts\\answer.hlsli"\n#include "PARTS/Answer.hlsli"\n#include "Parts/Answer.hlsli"\n'
        "RWStructuredBuffer<int> o; [numthreads(1, 1, 1)] void main() { o[0] = answer(); }"
    )
    found = np.zeros(1, np.int32)
    context.compile(folder / "ask.hlsl")["main"](args=(found,))
    assert found[0] == 42
    assert output_of("hybctl run ask.hlsl --device cpu o=zeros:1 --print o") == "o = [42]\n"
