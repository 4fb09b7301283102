"""Times kernels that use a GPU's tensor cores and texture units, built by hybcc and by nvcc."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TARGETS = {"wmma": 0.7, "texture": 0.5}


def build(compiler: str, name: str, folder: str) -> Path:
    program = Path(folder, f"{name}-{Path(compiler).name}")
    source = Path(__file__).with_name(f"{name}.cu")
    subprocess.run([compiler, "-O2", "-std=c++17", "-arch=native", source, "-o", program], check=True)
    return program


def seconds(program: Path, device: str, side: int) -> dict[str, float]:
    printed = subprocess.check_output([program, str(side)], env=os.environ | {"HYB_DEVICE": device}, text=True)
    return {kernel: float(time) for kernel, time in map(str.split, printed.splitlines())}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--hybcc", default="hybcc")
    parser.add_argument("--side", type=int, default=4096)
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for name, target in TARGETS.items():
            peer = seconds(build("nvcc", name, folder), "cuda", options.side)
            program = build(options.hybcc, name, folder)
            for device in options.devices:
                for kernel, own in seconds(program, device, options.side).items():
                    ratio = peer[kernel] / own
                    missed |= ratio < target
                    times = f"{own * 1e3:.3f} ms, nvcc {peer[kernel] * 1e3:.3f} ms"
                    print(f"{name} {kernel} on {device}: {times}: {ratio:.2f} of its speed")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
