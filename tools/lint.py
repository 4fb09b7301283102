#!/usr/bin/env python3
"""Runs clang-format and clang-tidy on the project's C++, or on that below the given paths.

A file that passes clang-tidy is remembered by a digest of all that the result depends on, so it is checked again
only when it, a header that it includes, its flags or the checks change. Needs a finished build.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "hyb" / "lint"
FORMAT, TIDY = "clang-format-19", "clang-tidy-19"
DEVICE_HEADERS = ROOT / "shaders" / "include"
PROGRAMS = ROOT / "tests" / "programs"
# Other folders whose files use the system's C++ library.
LIKE_PROGRAMS = [
    ROOT / "tests" / "bench" / "gemm",
    ROOT / "tests" / "bench" / "hardware",
    DEVICE_HEADERS / "hyb" / "torch",
]
CUDA_FLAGS = (
    *("-x", "cuda", "-std=c++17", "--cuda-device-only", "--cuda-gpu-arch=sm_80", "-nocudainc", "-nocudalib"),
    *("-Wno-unknown-cuda-version", "-Wno-pragma-once-outside-header", f"-I{DEVICE_HEADERS}"),
    *("-include", "hyb/cuda/prelude.h"),
)


@dataclass(frozen=True)
class Unit:
    """One run of clang-tidy."""

    source: Path
    arguments: tuple[str, ...]
    flags: str
    inputs: tuple[Path, ...]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def project_files(paths: list[str]) -> list[Path]:
    names = output_of("git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *paths).splitlines()
    files = (ROOT / name for name in names)
    return [file for file in files if file.suffix in {".h", ".cc", ".cu", ".cuh"} and file.exists()]


@functools.cache
def digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def included_files(build: Path) -> dict[str, list[Path]]:
    """The project's files that each object was compiled from, as Ninja recorded them."""
    result: dict[str, list[Path]] = {}
    current: list[Path] = []
    for line in output_of("ninja", "-C", build, "-t", "deps").splitlines():
        if not line.startswith(" "):
            current = result.setdefault(line.partition(": ")[0], [])
        elif not line.startswith("    /usr/"):
            file = Path(os.path.normpath(build / line.strip()))
            if file.is_relative_to(ROOT) and file.suffix != ".pch":
                current.append(file)
    return result


def host_units(files: list[Path], build: Path) -> list[Unit]:
    inputs = included_files(build)
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, command = Path(entry["file"]), entry["command"]
        output = re.search(r" -o (\S+)", command)
        if source in files and output:
            units[source] = Unit(source, ("-p", str(build)), command, tuple(inputs.get(output[1], ())))
    return list(units.values())


def program_flags(build: Path) -> tuple[str, ...]:
    """For whole programs, which use the system's headers and the toolkit's, and lean on what nvcc takes."""
    toolkit = build / "lib" / "hyb" / "toolkit"
    return (
        *(f"-resource-dir={toolkit / 'clang'}", f"-isystem{DEVICE_HEADERS}", f"-isystem{toolkit / 'include'}"),
        *("-include", "hyb/cuda/program.h", "-D__CUDACC__", "-D__NVCC__", "-D__CUDACC_EXTENDED_LAMBDA__"),
        *("-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0", "-D__CUDACC_VER_BUILD__=0"),
        *("-Xclang", "-fcuda-allow-variadic-functions"),
    )


def loose_units(files: list[Path], build: Path) -> list[Unit]:
    """Device code, and what a custom command compiles. A line "// lint: FLAGS" adds flags."""
    units = []
    for source in files:
        on_device = source.suffix in {".cu", ".cuh"} or source.is_relative_to(DEVICE_HEADERS)
        marked = re.search(r"^// lint: (.*)$", source.read_text(), re.MULTILINE)
        flags = (*(CUDA_FLAGS if on_device else ("-std=c++20", f"-I{ROOT}")), *(marked[1].split() if marked else ()))
        if source.is_relative_to(PROGRAMS) or source.parent in LIKE_PROGRAMS:
            flags = (*flags, *program_flags(build))
        headers = DEVICE_HEADERS.rglob("*.*") if on_device else source.parent.glob("*.h")
        # The prelude declares CUDA's reserved names, which only its own folder's settings allow.
        scope = ("--header-filter=^$",) if on_device and not source.is_relative_to(DEVICE_HEADERS) else ()
        units.append(Unit(source, (*scope, "--", *flags), " ".join(flags), (source, *sorted(headers))))
    return units


def stamp_of(unit: Unit, build: Path, tools: bytes) -> Path | None:
    if not unit.inputs:
        return None
    key = hashlib.sha256(tools + unit.flags.replace(str(build), "").replace(str(ROOT), "").encode())
    settings = [folder / ".clang-tidy" for folder in unit.source.parents if folder.is_relative_to(ROOT)]
    for file in [*sorted(unit.inputs), *settings]:
        key.update(digest(file) if file.exists() else b"")
    return CACHE / key.hexdigest()


def tidy(unit: Unit, plugin: Path, stamp: Path | None) -> bool:
    command = [TIDY, "--quiet", f"--load={plugin}", "--checks=hyb-own-code-only", str(unit.source), *unit.arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, end="", flush=True)
    elif stamp:
        stamp.touch()
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    build = options.build.resolve()

    files = project_files(options.paths)
    formatted = subprocess.run([FORMAT, "--dry-run", "--Werror", *files], check=False).returncode == 0

    output_of("ninja", "-C", build, "hyb_tidy_scope")
    units = host_units(files, build)
    built = {unit.source for unit in units}
    # Host headers are checked through the files that include them, and so are the parts of the prelude.
    prelude = {"cuda", "images", "runtime"}
    headers = [file for file in files if file.is_relative_to(DEVICE_HEADERS) and file.parent.name not in prelude]
    loose = {*headers, *(file for file in files if file.suffix != ".h" and file not in built)}
    units += loose_units(sorted(loose), build)

    CACHE.mkdir(parents=True, exist_ok=True)
    tools = output_of(TIDY, "--version").encode() + digest(ROOT / "tools" / "tidy_scope.cc")
    stamps = {unit: stamp_of(unit, build, tools) for unit in units}
    stale = [unit for unit, stamp in stamps.items() if not (stamp and stamp.exists())]
    plugin = build / "tools" / "libhyb_tidy_scope.so"
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(lambda unit: tidy(unit, plugin, stamps[unit]), stale)).count(False)
    print(f"clang-format: {len(files)} files, {'clean' if formatted else 'NOT clean'}")
    print(f"clang-tidy: {len(units)} files, {len(units) - len(stale)} known to be clean, {failures} with findings")
    return 0 if formatted and failures == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
