"""Runs CUDA C++, GLSL, HLSL and SPIR-V kernels on any GPU or on the CPU.

with hyb.connect() as context:
    square = context.compile(source)["square"]
    a, b = context.upload(np.arange(1e6)), context.empty(10**6, np.float64)
    square((4096,), (256,), (10**6, a, b))
    print(b.numpy())
"""

import importlib.metadata

from hyb._arguments import Input
from hyb._buffer import Buffer, SharedBuffer
from hyb._context import Context, connect
from hyb._errors import Error, ErrorCode, KernelWarning
from hyb._graph import Graph, Steps
from hyb._image import Image, Sampler
from hyb._kernel import Kernel, Parameter, Resources, Timing
from hyb._module import Module
from hyb._queue import Event, Queue
from hyb._server import ContextStatus, Device, Limits, Server

__version__ = importlib.metadata.version("hyb")

__all__ = [
    "Buffer",
    "Context",
    "ContextStatus",
    "Device",
    "Error",
    "ErrorCode",
    "Event",
    "Graph",
    "Image",
    "Input",
    "Kernel",
    "KernelWarning",
    "Limits",
    "Module",
    "Parameter",
    "Queue",
    "Resources",
    "Sampler",
    "Server",
    "SharedBuffer",
    "Steps",
    "Timing",
    "connect",
]
