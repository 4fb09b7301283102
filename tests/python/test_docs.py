"""Runs the examples of the README and the docs. docs/internals/client.md says how they are written."""

import dataclasses
import re
import shutil
import sys

import pytest
from rig import BUILD, EXAMPLES, ROOT, build_csharp, output_of, shell

FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n?```text\n(.*?)^```\n)?", re.M | re.S)
FILE_NAME = re.compile(r"(?:#version .*\n)?(?://|#) ([\w-]+\.\w+)\n")
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
BETWEEN = "<next block>\n"


@dataclasses.dataclass
class Block:
    language: str
    text: str
    output: str | None

    @property
    def runs(self):
        if self.language == "csharp":
            return self.output is not None
        return self.language in {"console", "python"} or (self.language in {"c", "cpp"} and "int main(" in self.text)


def blocks_of(page):
    return [Block(*match.groups()) for match in FENCE.finditer((ROOT / page).read_text())]


def check(printed, shown, example):
    pattern = ".*".join(re.escape(part) for part in shown.strip().split("..."))
    assert re.fullmatch(pattern, printed.strip(), re.S), f"{example}\nprints\n{printed}\nbut the page shows\n{shown}"


def run_commands(block):
    assert block.text.startswith("$ ")
    for command, shown in COMMAND.findall(block.text):
        done = shell(f"exec 2>&1; {command}")
        check(done.out, shown, command)
        assert (done.status != 0) == bool(re.search("^hybctl: (?!warning)", done.out, re.M)), command


def run_compiled(block, folder):
    compiler = "cc -std=c99 -pedantic example.c" if block.language == "c" else "c++ -std=c++20 example.cc"
    (folder / compiler.split()[-1]).write_text(block.text)
    library = f"-I{ROOT}/client/cpp/include -L{BUILD}/lib -lhyb -Wl,-rpath,{BUILD}/lib"
    printed = output_of(f"{compiler} -Wall -Werror {library} && ./a.out")
    check(printed, block.output or "...", block.text)


def run_python(blocks, folder):
    mark = f"\nif __name__ == '__main__': print(end={BETWEEN!r})\n"
    (folder / "example.py").write_text(mark.join(block.text for block in blocks))
    for block, printed in zip(blocks, output_of(f"{sys.executable} example.py").split(BETWEEN), strict=True):
        check(printed, block.output or "...", block.text)


PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in (ROOT / "docs").rglob("*.md"))]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current one, as the top of a checkout. A page must show any other file that it uses."""
    shutil.copytree(EXAMPLES, tmp_path / EXAMPLES.relative_to(ROOT))
    (tmp_path / "build").symlink_to(BUILD)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if any(block.runs for block in blocks_of(page))])
def test_examples(page, folder, monkeypatch):
    monkeypatch.setenv("PATH", sys.executable.rpartition("/")[0], prepend=":")
    blocks = blocks_of(page)
    for block in blocks:
        if named := FILE_NAME.match(block.text):
            (folder / named[1]).write_text(block.text)
        if block.language == "console":
            run_commands(block)
        elif block.runs and block.language in {"c", "cpp"}:
            run_compiled(block, folder)
        elif block.runs and block.language == "csharp":
            check(output_of(build_csharp(block.text)), block.output, block.text)
    if python := [block for block in blocks if block.language == "python"]:
        run_python(python, folder)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!\w+://)([^)#\s]+)", FENCE.sub("", (ROOT / page).read_text())):
        assert ((ROOT / page).parent / target).exists(), target


@pytest.mark.parametrize("page", PAGES)
def test_the_title_and_the_tables_are_whole(page):
    text = FENCE.sub("", (ROOT / page).read_text())
    assert text.startswith("# ")
    for table in re.findall(r"(?:^\|.*\n)+", text, re.M):
        rows = table.replace(r"\|", "").splitlines()
        for row in rows:
            assert row.endswith("|"), row
            assert row.count("|") == rows[0].count("|"), row
