"""Puts the protocol's descriptors into the package as it is built, and for `make wheel` hyb's programs too."""

import os
import sysconfig
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DescribeProtocol(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        protos = Path(self.root) / "proto"
        output = Path("client/python/hyb/protocol.binpb")
        files = sorted(str(file) for file in (protos / "hyb" / "v1").glob("*.proto"))
        words = ["protoc", f"-I{protos}", "--include_imports", f"--descriptor_set_out={self.root / output}", *files]
        if protoc.main(words) != 0:
            raise RuntimeError("protoc failed")
        build_data["artifacts"].append(f"/{output}")
        if programs := os.environ.get("HYB_PROGRAMS"):
            self._add_programs(Path(programs), build_data)

    def _add_programs(self, tree: Path, build_data: dict[str, Any]) -> None:
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{sysconfig.get_platform().replace('-', '_')}"
        build_data["force_include"][str(tree)] = "hyb/_programs"
        # One file can be installed by only one name.
        for name in ("hybcc", "hybctl", "hybd"):
            launcher = tree.with_name(name)
            launcher.write_bytes(Path(self.root, "client/python/launcher.py").read_bytes())
            launcher.chmod(0o755)
            build_data["shared_scripts"][str(launcher)] = name
