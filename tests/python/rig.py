"""Real daemons, and hyb's programs as a user runs them."""

import contextlib
import dataclasses
import os
import select
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = (ROOT / os.environ.get("HYB_BUILD", "build")).resolve()
EXAMPLES = ROOT / "shaders" / "examples"
DOTNET = ROOT / "tools" / "dotnet.sh"
PATIENCE = 120  # Seconds. It only keeps a failing test from hanging.


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.01)


class Daemon(contextlib.AbstractContextManager):
    """It ends with this process, however that ends."""

    def __init__(self, tcp="", config="", limit=""):
        self.folder = Path(tempfile.mkdtemp(prefix="hyb-test-", dir="/tmp"))  # Short, since it holds sockets.
        self.address, self.tcp = f"unix:{self.folder}/hybd.sock", tcp
        (self.folder / "hybd.toml").write_text(config)
        self._lifeline, theirs = socket.socketpair()
        words = ["--config", self.folder / "hybd.toml", "--listen", self.address, *(["--listen", tcp] if tcp else [])]
        with theirs:
            command = [BUILD / "bin" / "hybd", *words, "--lifeline", str(theirs.fileno())]
            self.process = subprocess.Popen(
                ["prlimit", limit, *command] if limit else command, pass_fds=[theirs.fileno()]
            )
        assert select.select([self._lifeline], [], [], PATIENCE)[0] and self._lifeline.recv(1), "hybd does not start"

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self._lifeline.close()
        self.process.wait(PATIENCE)
        shutil.rmtree(self.folder, ignore_errors=True)


@dataclasses.dataclass
class Finished:
    status: int
    out: str
    err: str


def shell(command, seconds=PATIENCE, **variables):
    """In the current folder, which is the test's own."""
    done = subprocess.run(
        ["bash", "-c", command], capture_output=True, text=True, timeout=seconds, env=os.environ | variables
    )
    return Finished(done.returncode, done.stdout, done.stderr)


def output_of(command, seconds=PATIENCE, **variables):
    done = shell(command, seconds, **variables)
    assert done.status == 0, done.out + done.err
    return done.out


def refusal_of(command):
    done = shell(command)
    assert (done.status, done.out) == (1, ""), done
    return done.err


def build_csharp(text):
    """Builds a program on the package of `make dotnet`, in the current folder. Returns the command that runs it."""
    Path("Program.cs").write_text(text)
    Path("Program.csproj").write_text(f"""
        <Project Sdk="Microsoft.NET.Sdk">
          <PropertyGroup>
            <OutputType>Exe</OutputType>
            <TargetFramework>net10.0</TargetFramework>
            <ImplicitUsings>enable</ImplicitUsings>
            <Nullable>enable</Nullable>
            <EnableDefaultItems>false</EnableDefaultItems>
            <RunAnalyzers>false</RunAnalyzers>
            <NuGetAudit>false</NuGetAudit>
            <RestoreSources>{BUILD}/nuget</RestoreSources>
            <RestorePackagesPath>packages</RestorePackagesPath>
          </PropertyGroup>
          <ItemGroup>
            <Compile Include="Program.cs" />
            <PackageReference Include="Hyb" Version="*" />
          </ItemGroup>
        </Project>""")
    output_of(f"{DOTNET} build Program.csproj -warnaserror --verbosity quiet --disable-build-servers --output out", 600)
    return f"{DOTNET} out/Program.dll"
