"""Each rule in toolkit/share/reference/ reports its example, and not the example's twin.

REFERENCE_FILES="a.txt b.txt" tries only those.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tools"))
import reference  # noqa: E402

TOPROPE = Path(os.environ["PYTHONPATH"].split(":")[0]).parents[3] / "bin/toprope"
FILES = [reference.FOLDER / name for name in os.environ.get("REFERENCE_FILES", "").split()]
ENTRIES = [entry for file in FILES for entry in reference.read_entries(file)] or reference.all_entries()
RULES = [(entry, rule) for entry in ENTRIES for rule in entry.statements if rule.keyword == "rule"]


def program_of(rules):
    headers = sorted({name for entry, _ in rules for name in entry.settings.get("include", "").split()})
    lines = ['#include "tests/reference/scene.h"', *(f'#include "{name}"' for name in headers)]
    launches = []
    for entry, rule in rules:
        core = "__cube__" if entry.settings.get("core") == "cube" else "__vector__"
        for side in ("breaks", "keeps"):
            kernel = f"example_{len(launches)}"
            lines += ["#undef PICK", f"#define PICK(breaks, keeps) {side}", f'#line 1 "{rule.place}.{side}"']
            lines.append(f"__global__ {core} void {kernel}(GM_ADDR memory) {{ {rule.example} }}")
            launches.append(f"[](GM_ADDR memory) {{ {kernel}<<<1, nullptr, nullptr>>>(memory); }}")
    return "\n".join([*lines, '#line 1 "main"', f"int main() {{ return RunExamples({{{', '.join(launches)}}}); }}\n"])


@pytest.mark.parametrize("chip", reference.CHIPS)
def test_each_rule_reports_its_example_alone(chip, tmp_path):
    rules = [(entry, rule) for entry, rule in RULES if rule.chips[0] == chip]
    (tmp_path / "examples.asc").write_text(program_of(rules))
    command = [TOPROPE, "check", "--report", "found.json", f"--npu-arch=dav-{chip}", "-O0", f"-I{ROOT}", "examples.asc"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 65, done.stderr
    findings = json.loads((tmp_path / "found.json").read_text())["findings"]

    def severities(rule, side):
        return {
            found["severity"]
            for found in findings
            if Path(found["file"]).name == f"{rule.place}.{side}" and rule.says in found["message"]
        }

    missed = [r.place for _, r in rules if severities(r, "breaks") != {"warning" if r.is_mild else "error"}]
    assert (missed, [rule.place for _, rule in rules if severities(rule, "keeps")]) == ([], [])


def test_statements_are_whole():
    statements = [statement for entry in ENTRIES for statement in entry.statements]
    assert [rule.place for _, rule in RULES if not (rule.says and "PICK(" in rule.example)] == []
    assert [one.place for one in statements if one.keyword == "left" and ": " not in one.text] == []
    tested = [one for one in statements if one.keyword in ("chips", "types", "rule")]
    assert [one.place for one in tested if not set(one.chips) <= set(reference.CHIPS)] == []
