"""Follows docs/ci.md: pytest under the checker, with a baseline."""

import json
import os
import subprocess
import sys

from toprope import _toolkit

KERNELS = """#include "kernel_operator.h"
using namespace AscendC;
__global__ __vector__ void fill(__gm__ float* data, int way) {
    GlobalTensor<float> x;
    x.SetGlobalBuffer(data);
    LocalTensor<float> t(TPosition::VECCALC, 0, 64);
    Duplicate(t, 1.0f, 64);
    if (way == 0) PipeBarrier<PIPE_ALL>();
    if (way < 2) DataCopy(x, t, 64);
    if (way == 2) DataCopy(x, t, 32);
    if (way == 3) DataCopy(x[1 << 20], t, 64);
}
extern "C" void start(void* data, int way) { fill<<<1, nullptr, nullptr>>>(data, way); }
"""

TESTS = """import ctypes, os, acl, pytest
acl.init(), acl.rt.set_device(0)
data, _ = acl.rt.malloc(256, 0)

@pytest.mark.parametrize("way", os.environ["WAYS"])
def test_fill(way):
    ctypes.CDLL("./kernels.so").start(ctypes.c_void_p(data), int(way))
"""


def test_only_a_new_finding_fails_and_only_its_own_test(tmp_path):
    def toprope(folder, *words, ways=""):
        environment = {**os.environ, "WAYS": ways}
        return subprocess.run([_toolkit.command(), *words], cwd=folder, env=environment, capture_output=True, text=True)

    def checkout(name, kernels):
        folder = tmp_path / name
        folder.mkdir()
        (folder / "kernels.asc").write_text(kernels)
        (folder / "test_fill.py").write_text(TESTS)
        assert toprope(folder, "cc", "-shared", "kernels.asc", "-o", "kernels.so").returncode == 0
        return folder

    pytest = ["--", sys.executable, "-m", "pytest", "-q", "-p", "toprope.pytest_plugin", "--tb=no"]
    known = tmp_path / "known.json"
    first = toprope(checkout("old", KERNELS), "check", "--report", known, *pytest, ways="10")
    assert first.returncode == 66 and "FAILED test_fill.py::test_fill[1]" in first.stdout
    assert "1 failed, 1 passed" in first.stdout
    assert "toprope check: raised in Python: kernels.asc:" in first.stderr

    moved = checkout("new", "// A line more.\n" + KERNELS.replace("    ", "\t").replace("\n", "\r\n"))
    same = toprope(moved, "check", "--baseline", known, *pytest, ways="10")
    assert same.returncode == 0 and "(1 suppressed)" in same.stderr, same.stdout + same.stderr

    more = toprope(moved, "check", "--baseline", known, "--report", "new.sarif", *pytest, ways="2310")
    assert more.returncode == 66 and "2 failed, 2 passed" in more.stdout, more.stdout + more.stderr
    assert "test_fill[2]" in more.stdout and "test_fill[3]" in more.stdout
    results = json.loads((moved / "new.sarif").read_text())["runs"][0]["results"]
    assert [result["locations"][0]["physicalLocation"]["region"]["startLine"] for result in results] == [11, 12]

    kept = known.read_text()
    refused = toprope(moved, "check", "--baseline", known, "--report", known, "--", "true")
    assert refused.returncode == 64 and "would replace the baseline" in refused.stderr and known.read_text() == kept
    refused = toprope(moved, "check", "--baseline", "new.sarif", "--", "true")
    assert refused.returncode == 64 and "new.sarif is not a JSON report" in refused.stderr
