"""What is compiled, and the headers that a file may include."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias, TypedDict

from hyb._connection import File
from hyb._errors import Error, ErrorCode
from hyb._protocol import Message, v1

SourceLike: TypeAlias = str | bytes | os.PathLike[str]

_LANGUAGES = {"cuda": 1, "glsl": 2, "hlsl": 3, "spirv": 4, "slang": 5}  # As in hyb.v1.Language.
_SPIRV_MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")

_BLANKS = r"(?:[ \t\ufeff]|/\*.*?\*/)*"
_OPERAND = r'("[^"\n]+"|<[^>\n]+>|\w+)'  # A header's name, or a macro's.
_INCLUDE = re.compile(rf"(?:^{_BLANKS}#{_BLANKS}include|__has_include)(_next)?{_BLANKS}\(?{_BLANKS}{_OPERAND}", re.M)
_IMPORT = re.compile(r'^[ \t]*(?:__exported +|public +)?(?:import|__include|implementing) +("[^"\n]+"|[\w.]+)', re.M)
_DEFINE = re.compile(rf"^{_BLANKS}#{_BLANKS}define{_BLANKS}(\w+)\b{_BLANKS}{_OPERAND}", re.M)


class SourceOptions(TypedDict, total=False):
    language: Literal["cuda", "glsl", "hlsl", "slang", "spirv"]
    name: str  # For diagnostics, and for its extension.
    defines: Mapping[str, object] | Sequence[str]  # {"N": 4, "FAST": None} or ["N=4", "FAST"].
    headers: Mapping[str, str | bytes]  # Their text, by the name that #include gives.
    include_directories: Sequence[File]
    standard: Literal["c++17", "c++20"]
    fast_math: bool
    check: bool  # Runs its kernels under the checker. Needs the CPU device.


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        code = ErrorCode.NOT_FOUND if isinstance(error, FileNotFoundError) else ErrorCode.INVALID_ARGUMENT
        raise Error(f"cannot read {file}: {error.strerror}", code) from None


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _find_as_on_windows(folder: Path, name: str) -> Path | None:
    """HLSL is mostly written there, where an #include may have backslashes and any case."""
    for part in Path(name.replace("\\", "/")).parts:
        alike = [folder / part] if (folder / part).exists() else [*folder.glob("*")]
        alike = [each for each in alike if each == folder / part or each.name.lower() == part.lower()]
        if len(alike) != 1:
            return None
        folder = alike[0]
    return folder if folder.is_file() else None


class _HeaderGatherer:
    """Errs towards too many headers: both sides of an #if count, and each definition of a macro."""

    def __init__(self, source: Message, beside: Path | None) -> None:
        self._source = source
        self._is_hlsl = source.language == _LANGUAGES["hlsl"] if source.language else source.path.endswith(".hlsl")
        self._known = {os.path.normpath(file.path) for file in (source, *source.headers)}
        self._includes: list[tuple[Path | None, bool, str]] = []
        self._macros: defaultdict[str, set[str]] = defaultdict(set)
        for define in source.defines:
            name, _, value = define.partition("=")
            self._macros[name].add(value)
        for content in (source.data, *(header.content for header in source.headers)):
            self._scan(beside, content)

    def run(self) -> None:
        # A header may define the macro that an earlier file includes, so go round until nothing is new.
        before = None
        while before != len(self._known):
            before = len(self._known)
            for beside, passes_first, operand in self._includes:
                for name in list(self._expand(operand, set())):
                    folders = [beside] if beside and name.startswith('"') else []
                    self._follow([*folders, *map(Path, self._source.include_directories)], name[1:-1], passes_first)

    def _follow(self, folders: list[Path], name: str, passes_first: bool) -> None:
        if any(self._add(folder / name) and not passes_first for folder in folders) or not self._is_hlsl:
            return
        for folder in folders:
            spelt = os.path.normpath(folder / name)
            if spelt not in self._known and (real := _find_as_on_windows(folder, name)) and self._add(real):
                # It includes the real one, so that `#pragma once` holds across spellings.
                forward = f'#include "{os.path.relpath(real, Path(spelt).parent)}"\n'
                self._known.add(spelt)
                self._source.headers.add(path=spelt, content=forward.encode())
                return

    def _scan(self, beside: Path | None, content: bytes) -> None:
        text = re.sub(r"\\\r?\n", "", content.decode(errors="replace"))
        self._includes += [(beside, bool(later), operand) for later, operand in _INCLUDE.findall(text)]
        # Slang's `import a.b_c;` reads "a/b_c.slang" or "a/b-c.slang".
        for module in _IMPORT.findall(text):
            path = module.strip('"').removesuffix(".slang") if module.startswith('"') else module.replace(".", "/")
            self._includes += [(beside, False, f'"{name}.slang"') for name in (path, path.replace("_", "-"))]
        for name, operand in _DEFINE.findall(text):
            self._macros[name].add(operand)

    def _expand(self, operand: str, seen: set[str]) -> Iterator[str]:
        if operand.startswith(('"', "<")):
            yield operand
        elif operand not in seen:
            seen.add(operand)
            for value in self._macros[operand]:
                yield from self._expand(value, seen)

    def _add(self, file: Path) -> bool:
        """Returns whether there is such a header."""
        name = os.path.normpath(file)
        if name not in self._known and file.is_file():
            self._known.add(name)
            self._scan(file.parent, self._source.headers.add(path=name, content=_read(file)).content)
        return name in self._known


def _define(name: str, value: object) -> str:
    return name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"


def _language_of(content: bytes) -> Literal["cuda", "glsl", "hlsl", "spirv"]:
    if content.startswith(_SPIRV_MAGIC):
        return "spirv"
    if re.search(rb"^[^\w\n/]*#[ \t]*version\s+\d", content, re.M):
        return "glsl"
    return "hlsl" if b"__global__" not in content and re.search(rb"\[\s*numthreads\s*\(", content) else "cuda"


def describe_source(source: SourceLike, options: SourceOptions) -> Message:
    if unknown := options.keys() - SourceOptions.__annotations__.keys():
        raise TypeError(f"compiling has no option '{min(unknown)}'; it has {', '.join(SourceOptions.__annotations__)}")
    if isinstance(source, str) and re.fullmatch(r"\S+\.(cu|cuh|comp|glsl|hlsl|slang|spv)", source):
        raise Error(f"a str is the source's text; for the file, give pathlib.Path({source!r})")
    file = Path(source) if isinstance(source, os.PathLike) else None
    content = _read(Path(source)) if isinstance(source, os.PathLike) else _encoded(source)
    path = str(file or options.get("name", ""))
    language = options.get("language")
    if not language and not Path(path).suffix:
        language = _language_of(content)
    if language and language not in _LANGUAGES:
        raise Error(f"the language is one of {', '.join(_LANGUAGES)}, not '{language}'")
    defines, folders = options.get("defines", ()), options.get("include_directories", ())
    if isinstance(defines, str) or isinstance(folders, str):
        raise TypeError("defines and include_directories are lists, not strings")
    message = v1.Source(
        language=_LANGUAGES[language] if language else 0,
        path=path,
        data=content,
        include_directories=[os.fspath(folder) for folder in folders],
        defines=[_define(*item) for item in defines.items()] if isinstance(defines, Mapping) else defines,
        standard=options.get("standard"),
        fast_math=options.get("fast_math"),
        check=options.get("check"),
    )
    for name, text in options.get("headers", {}).items():
        message.headers.add(path=os.path.normpath(Path(path).parent / name), content=_encoded(text))
    if not content.startswith(_SPIRV_MAGIC):
        _HeaderGatherer(message, file.parent if file else None).run()
    return message
