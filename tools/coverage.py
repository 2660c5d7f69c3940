"""Writes docs/coverage.md from the headers, and drops what they declare from src/compiler/unimplemented.txt.

With --check, it only says whether either is out of date.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = ROOT / "include"
# By __NPU_ARCH__: the column's title and __CCE_AICORE__.
CHIPS = {"2201": ("A2, A3", 220), "2002": ("310P", 200), "3002": ("310B", 300), "3510": ("950", 310)}
# Families that share names with others, and the headers that must declare theirs.
OWN_HEADERS = {
    "Register vector instructions": "toprope/reg/",
    "Tensor API": "tensor_api",
    "SIMT: math": "simt",
    "SIMT: threads, warps and atomics": "simt",
    "Matmul": "matmul",
    "Convolution objects": "toprope/conv",
    "HCCL": "hccl",
    "Tiling test contexts": "context_builder",
    "AI CPU": "aicpu",
}
INTRODUCTION = """# Coverage

How many of the calls in the Ascend C reference (9.1) toprope declares, for each chip that the reference gives them for.
A name counts once, so a declared call may still lack an overload or a mode: its own page says so, and using it fails by
name. `./dev format` generates this page from the headers. [Compatibility](compatibility.md) has results for real
programs.
"""

Names = dict[str, set[str]]


def declared_words(arch: str) -> Names:
    """The identifiers and macros in each of our headers, as one chip's build sees them."""
    headers = [path for path in sorted(INCLUDE.rglob("*.h")) if not path.is_relative_to(INCLUDE / "toprope")]
    flags = [f"-D__NPU_ARCH__={arch}", f"-D__CCE_AICORE__={CHIPS[arch][1]}", f"-I{INCLUDE}"]
    flags += ["-DASCENDC_CPU_DEBUG", "-D__TOPROPE_OPERATOR__"]
    # A header may refuse a chip with #error, so the status says nothing.
    text = subprocess.run(
        ["clang++-19", "-E", "-dD", "-std=c++17", "-ferror-limit=0", *flags, "-xc++", "-"],
        input="".join(f'#include "{header}"\n' for header in headers),
        capture_output=True,
        text=True,
        check=False,
    ).stdout
    words: Names = defaultdict(set)
    file = ""
    for line in text.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            file = marker[1].removeprefix(str(INCLUDE)) if marker[1].startswith(str(INCLUDE)) else ""
        elif file:
            words[file].update(re.findall(r"[A-Za-z_]\w*", re.sub(r'"(\\.|[^"\\])*"', "", line)))
    if not words:
        sys.exit("coverage: clang++-19 could not preprocess the headers")
    return words


def documented_names() -> dict[str, Names]:
    families: dict[str, Names] = defaultdict(lambda: defaultdict(set))
    for row in (ROOT / "tools/documented_names.tsv").read_text().splitlines()[1:]:
        family, archs, names = row.split("\t")
        for arch in archs.split():
            families[family][arch].update(names.split())
    return families


def coverage_page(words: dict[str, Names]) -> str:
    table = ["| Family | " + " | ".join(title for title, _ in CHIPS.values()) + " |", "|---" * (len(CHIPS) + 1) + "|"]
    gaps = []
    for family, documented in sorted(documented_names().items()):
        cells = []
        lacking: dict[str, list[str]] = defaultdict(list)
        for arch, (title, _) in CHIPS.items():
            files = [names for file, names in words[arch].items() if OWN_HEADERS.get(family, "") in file]
            missing = documented[arch].difference(*files)
            cells.append(f"{len(documented[arch] - missing)} of {len(documented[arch])}" if documented[arch] else "")
            for name in missing:
                lacking[name].append(title)
        table.append(f"| {family} | {' | '.join(cells)} |")
        groups: dict[str, list[str]] = defaultdict(list)
        for name, titles in sorted(lacking.items()):
            groups[", ".join(titles)].append(f"`{name}`")
        gaps += [f"| {family} | {chips} | {', '.join(names)} |" for chips, names in sorted(groups.items())]
    return "\n".join(
        [INTRODUCTION, *table, "", "## Not implemented", "", "| Family | Chips | Names |", "|---|---|---|", *gaps, ""]
    )


def still_unimplemented(listed: str, words: dict[str, Names]) -> str:
    """A2's headers decide: on that chip, another chip's call should still be named as missing."""
    declared = set().union(*words["2201"].values())
    kept = [
        line
        for line in listed.splitlines()
        if line not in declared and not (line.startswith("<") and (INCLUDE / line[1:]).is_file())
    ]
    return "".join(f"{line}\n" for line in kept)


def main() -> int:
    words = {arch: declared_words(arch) for arch in CHIPS}
    names = ROOT / "src/compiler/unimplemented.txt"
    wanted = {ROOT / "docs/coverage.md": coverage_page(words), names: still_unimplemented(names.read_text(), words)}
    stale = [path for path, text in wanted.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        if "--check" in sys.argv:
            print(f"{path.relative_to(ROOT)} is out of date: run ./dev format", file=sys.stderr)
        else:
            path.write_text(wanted[path])
    return 1 if stale and "--check" in sys.argv else 0


if __name__ == "__main__":
    sys.exit(main())
