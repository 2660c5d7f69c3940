"""tools/coverage.py, on a table of its own, and the tests' own coverage of the reference."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import conversions_950

TOOLS = Path(__file__).resolve().parents[2] / "tools"
sys.path.insert(0, str(TOOLS))
import reference  # noqa: E402

TABLE = """family Mixed
in toprope/ascendc/
namespace AscendC
call Add GET_TILING_DATA Absent
    chips 2201 3510 3003?
    checked one thing
call Add LocalTensor
    types dst: half
    left another: a reason
class AscendC::LocalTensor<float>
call GetSize Add
namespace AscendC::RoundMode
call CAST_RINT
    chips 2201 2002 3002 3510 3003 3113
namespace AscendC::Reg
call RegTensor
namespace ::
include no/such/header.h
call printf
"""


def test_names_are_found_by_compiling_and_statements_count_for_each_call(tmp_path):
    (tmp_path / "table.txt").write_text(TABLE)
    coverage_page = runpy.run_path(str(TOOLS / "coverage.py"))["coverage_page"]
    rows = [row for row in coverage_page(reference.read_entries(tmp_path / "table.txt")).splitlines() if "Mixed" in row]
    assert rows == [
        "| Mixed | 5 of 9 | 3 of 6 | 3 of 6 | 6 of 9 | 3 of 6 | 3 of 6 | 10 | 4 | 2 | 4 |",
        "| Mixed | A2, A3, 310P, 310B, 950, X90, 9030 | `Add`, `printf` |",
        "| Mixed | A2, A3, 310P, 310B, X90, 9030 | `RegTensor` |",
        "| Mixed | A2, A3, 950 | `Absent` |",
    ]


def words_of(path):
    """With those that the file's own macros paste together."""
    text = path.read_text(errors="replace")
    if re.search("##|EITHER_TWIN|SPELLINGS", text) and path.suffix != ".py":
        macros = (TOOLS.parent / "tests/machine/vector/spellings.h").read_text()
        alone = re.sub(r"(?m)^#\s*(include|error|pragma).*", "", macros + text)
        text += subprocess.run(["cpp", "-P", "-w", "-x", "c++"], input=alone, capture_output=True, text=True).stdout
    return re.findall(r"\w+", text)


def test_each_implemented_name_is_in_a_test():
    root, entries = TOOLS.parent, reference.all_entries()
    sources = [path for part in ("tests", "examples", "ops") for path in (root / part).rglob("*")]
    tested = {word for path in sources if path.suffix in (".asc", ".cpp", ".h", ".py") for word in words_of(path)}
    tested.update(word for entry in entries for one in entry.statements for word in re.findall(r"\w+", one.example))
    tested.update(one.name for one in conversions_950.OF_THREADS + conversions_950.OF_REGISTERS)
    missing = re.findall(r"`(\w+)`", (root / "docs/coverage.md").read_text().partition("## Not implemented")[2])
    assert (
        sorted({name for entry in entries for name in entry.calls if name.isidentifier()} - tested - set(missing)) == []
    )
