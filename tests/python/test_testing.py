import os
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import PROJECT

from toprope import _toolkit
from toprope.testing._compare import _by_core, _in_shape, compare, usual_tolerance
from toprope.testing._draw import USUAL_CASES, Draw, Plan, shrink

EXAMPLE = Path(__file__).parents[2] / "examples/matmul_op"


def toprope(*arguments, **variables):
    environment = {**os.environ, "TOPROPE_PYTHON": sys.executable, **variables}
    return subprocess.run([_toolkit.command(), *arguments], capture_output=True, text=True, env=environment)


def with_reference(tmp_path, text, *arguments):
    (tmp_path / "mine.py").write_text((PROJECT / "reference.py").read_text() + text)
    return toprope("test", PROJECT, "--reference", tmp_path / "mine.py", *arguments)


def test_a_planted_tail_bug_is_found_and_shrunk(tmp_path):
    project = tmp_path / "add"
    assert toprope("new", "AddCustom", "--out", project).returncode == 0
    kernel = project / "op_kernel/add_custom.cpp"
    # Every core but the first computes only whole blocks, and copies stale results out after them.
    planted = "AscendC::Sub(z, x, y, count); AscendC::PipeBarrier<PIPE_V>(); "
    planted += "AscendC::Add(z, x, y, AscendC::GetBlockIdx() == 0 ? count : count / 8 * 8);"
    kernel.write_text(kernel.read_text().replace("AscendC::Add(z, x, y, count);", planted))
    chosen = ["test", project, "--type", "float32"]
    assert toprope(*chosen, "--with", "shape=16384").returncode == 0

    result = toprope(*chosen, "--cases", "12", "--junit", tmp_path / "junit.xml")
    assert result.returncode == 1, result.stderr
    assert "fails for shape=(4097,)" in result.stdout  # a tile of 16 KiB, and one element for the second core
    assert "the tail, after the last whole 32-byte block (element 4096)" in result.stdout
    assert "stored by core 1 (the last of 2 blocks), at " in result.stdout
    report = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (report.get("tests"), report.get("failures")) == ("1", "1")
    again = shlex.split(report.find(".//failure").text.partition("to repeat it: ")[2])
    assert "FAIL: 1 case" in toprope(*again[1:]).stdout
    assert not list(project.rglob("__pycache__")) and not (project / "build_out").exists()


def test_every_kind_of_parameter_passes_in_every_type():
    result = toprope("test", PROJECT, "--cases", "4")
    rows = [line.split() for line in result.stdout.splitlines()[1:5]]
    assert result.returncode == 0, result.stdout + result.stderr
    assert [row[:3] + row[-1:] for row in rows] == [
        [*names.split(), "4", "pass"]
        for names in ("Accumulate int32", "Affine float32", "Affine float16", "Sift float32")
    ]


def test_the_matmul_example_passes():
    result = toprope("test", EXAMPLE, "--cases", "12", "--type", "float16")
    assert result.returncode == 0 and "1 passed, 0 failed" in result.stdout, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("mode", "smallest", "text"),
    [("overrun", "count=1 ", "[out-of-bounds]"), ("crash", "count=5 ", "the process ended (Aborted)")],
)
def test_a_finding_or_a_crash_is_shrunk_too(tmp_path, mode, smallest, text):
    change = f"""
plain_case, plain = affine_case, affine
affine_case = lambda draw: {{**plain_case(draw), "mode": "{mode}"}}
affine = lambda *inputs, mode, **named: plain(*inputs, **named)"""
    result = with_reference(tmp_path, change, "--op", "Affine", "--type", "float32", "--cases", "5")
    assert result.returncode == 66 and f"fails for {smallest}" in result.stdout and text in result.stdout, result.stdout


@pytest.mark.parametrize(
    ("change", "status", "text"),
    [
        ("del affine_case", 64, "nothing gives a value to the attribute factor"),
        ("def affine(x, bias, **named):\n    return 1 / 0", 64, "mine.py:19: affine fails for count="),
        (
            "def affine(x, bias, **named):\n    return x[1:]",
            1,
            "InferShape gives y the shape [1], and the reference [0]",
        ),
        ("affine_tolerance = {'float32': (0, 100)}\naffine = lambda x, bias, **named: x", 0, "pass"),
    ],
)
def test_the_reference_decides(tmp_path, change, status, text):
    result = with_reference(tmp_path, change, "--op", "affine", "--type", "float32", "--cases", "2")
    assert result.returncode == status and text in result.stdout + result.stderr, result.stdout + result.stderr


def test_what_is_missing_is_named(tmp_path):
    (tmp_path / "bare").write_text(f'#!/bin/sh\nexec {sys.executable} -S "$@"\n')
    (tmp_path / "bare").chmod(0o755)
    for result, status, text in [
        (toprope("test", PROJECT, TOPROPE_PYTHON="", PATH=""), 71, "no python3 is on PATH"),
        (toprope("test", PROJECT, TOPROPE_PYTHON=str(tmp_path / "bare")), 71, "needs NumPy"),
        (toprope("test", tmp_path), 64, "there is no " + str(tmp_path / "reference.py")),
        (toprope("test"), 64, "DIR"),
    ]:
        assert result.returncode == status and text in result.stderr, result.stderr


def sizes(draw):
    return draw.size("m"), draw.size("k", multiple_of=16), draw.size("n", low=3, high=100), draw.choice("c", "abc")


def test_cases_keep_to_their_limits_and_hunt_in_every_size():
    cases = np.array([sizes(Draw({}, 0, {}, Plan(0, index, 3)))[:3] for index in range(3 * USUAL_CASES)])
    m, k, n = cases.T
    assert not (k % 16).any() and n.min() >= 3 and n.max() <= 100 and cases.prod(1).max() <= 48 << 21
    assert {0, 1, 15} <= set(m % 16) and m.min() == 1 and m.max() > 8192 and k.max() > 8192


def test_shrinking_keeps_the_remainder_that_matters():
    def still_fails(values):
        m, k, n, c = sizes(draw := Draw({}, 0, values, None))
        return draw.case if m > 5000 and m % 8 != 0 and k > 20 and c != "a" else None

    smallest = shrink(still_fails({"m": 100_003, "k": 4096, "n": 77, "c": "c"}), still_fails, {})
    assert smallest.values == {"m": 5001, "k": 32, "n": 3, "c": "b"}


@pytest.mark.parametrize(
    ("dtype", "got", "want", "wrong"),
    [
        (np.float32, [np.nan, np.inf, 1, np.nan, -np.inf], [np.nan, np.inf, np.inf, 1, np.inf], [2, 3, 4]),
        (np.float32, [1.00001, 1.001], [1, 1], [1]),
        (np.float16, [1.001, 1.02], [1, 1], [1]),
        (np.float16, [1e-4] * 99 + [0], [1e-4] * 100, [99]),  # small outputs do not all pass for 0
        (np.int64, [2**62 + 1, 5], [2**62, 5], [0]),
    ],
)
def test_tolerances_fit_the_type(dtype, got, want, wrong):
    found = compare(np.array(got, dtype), np.array(want, dtype), usual_tolerance(np.dtype(dtype)), 1)
    assert found.wrong.tolist() == wrong


def test_wrong_elements_are_placed():
    matrix = np.zeros((10, 20), np.float32)
    positions = np.arange(200).reshape(10, 20)
    assert _in_shape(positions[:, 16:].ravel(), matrix) == "only in the last 4 of dimension 1 (16..19)"
    assert _in_shape(np.array([7, 39, 71]), matrix.ravel()).endswith("one every 32 elements")
    store = {
        "begin": 0,
        "bytes": 64,
        "pitch": 80,
        "count": 10,
        "block": 1,
        "core": "core 1",
        "file": "k.asc",
        "line": 7,
    }
    assert _by_core(positions[:, 16:].ravel(), matrix, [store], 2) == [
        "no core stored them; the gap follows the part of core 1 (the last of 2 blocks), stored at k.asc:7"
    ]
