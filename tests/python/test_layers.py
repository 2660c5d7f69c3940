"""Holds the sources to the table of parts in docs/architecture.md, and users' code to the public headers."""

import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def read_parts():
    """Each part, with all that it may include."""
    table = (ROOT / "docs/architecture.md").read_text().split("## Parts")[1].split("\n## ")[0]
    parts = {}
    for part, needed in re.findall(r"^\| `([\w/]+)/` \|.*\|(.*)\|$", table, re.MULTILINE):
        # A KeyError here is a part that depends on one below it.
        parts[part] = {part}.union(*(parts[name] for name in re.findall(r"`([\w/]+)`", needed)))
    return parts


PARTS = read_parts()


def sources_in(*folders):
    files = (file for folder in folders for file in (ROOT / folder).rglob("*"))
    return sorted({file for file in files if file.suffix in (".h", ".cpp", ".asc", ".in")})


def included_by(file):
    for name in re.findall(r'^\s*#\s*include ["<](.*?)[">]', file.read_text(), re.MULTILINE):
        found = (folder / name for folder in (file.parent, ROOT / "src", ROOT, ROOT / "include"))
        if header := next((path.resolve() for path in found if path.is_file()), None):
            yield header


def part_of(file):
    if "op_api" in file.relative_to(ROOT).parts:
        return "src/operator_engine"
    return max((part for part in PARTS if file.is_relative_to(ROOT / part)), key=len, default=None)


def shown(pairs):
    return [f"{file.relative_to(ROOT)} includes {header.relative_to(ROOT)}" for file, header in pairs]


def test_every_folder_of_the_build_is_a_part():
    built = set(re.findall(r"add_subdirectory\(([\w/]+)\)", (ROOT / "CMakeLists.txt").read_text()))
    assert "src/machine" in built and built - {"tests"} <= PARTS.keys()


def test_a_part_includes_only_what_it_depends_on():
    pairs = [(file, header) for file in sources_in(*PARTS) for header in included_by(file)]
    assert len(pairs) > 1000
    assert shown(pair for pair in pairs if part_of(pair[1]) not in PARTS[part_of(pair[0])]) == []


def test_no_header_includes_itself_by_a_detour():
    # ACL's headers bring each other, so that a program may include any one of them.
    files = set(sources_in(*PARTS)) - {ROOT / "include/acl/acl.h"}
    graphlib.TopologicalSorter({file: set(included_by(file)) for file in files}).prepare()


def test_the_runtime_and_the_observers_have_no_cycle_between_their_sources():
    """A header and its source count as one."""
    uses = {}
    for file in sources_in("src/runtime", "src/check", "src/profile"):
        module = file.with_suffix("")
        uses.setdefault(module, set()).update({header.with_suffix("") for header in included_by(file)} - {module})
    graphlib.TopologicalSorter(uses).prepare()


def test_high_level_calls_see_the_machine_only_through_the_gate():
    pairs = [(file, header) for file in sources_in("src/highlevel") for header in included_by(file)]
    seen = {header.relative_to(ROOT).as_posix() for _, header in pairs if part_of(header) == "src/machine"}
    assert seen == {"src/machine/gate/client.h"}


def test_what_users_copy_includes_only_public_headers():
    internal = set(sources_in("include/toprope")) - {ROOT / "include/toprope/operators.h"}
    files = sources_in("examples", "ops", "toolkit/share/templates", "tests/stored")
    files = [file for file in files if "op_api" not in file.relative_to(ROOT).parts]
    assert shown((file, header) for file in files for header in included_by(file) if header in internal) == []
