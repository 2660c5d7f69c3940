"""Refused calls under `toprope check`: a status that can be ignored is a finding, and an exception is not."""

import subprocess
import sys

from toprope import _toolkit


def check(tmp_path, *lines):
    (tmp_path / "script.py").write_text("\n".join(lines))
    command = [_toolkit.command(), "check", "--", sys.executable, tmp_path / "script.py"]
    return subprocess.run(command, capture_output=True, text=True)


START = "import acl, ctypes, toprope; acl.init(); acl.rt.set_device(0); memory, _ = acl.rt.malloc(64, 0)"
FREE = "toprope._runtime.library().aclrtFree(ctypes.c_void_p(memory))"


def test_an_ignored_status_of_pyacl_is_a_finding_at_its_line(tmp_path):
    result = check(tmp_path, START, "acl.rt.free(memory)", "acl.rt.free(memory)")
    assert result.returncode == 66 and "script.py:3: error: aclrtFree fails with" in result.stderr


def test_so_is_one_in_native_code(tmp_path):
    result = check(tmp_path, START, FREE, FREE)
    assert result.returncode == 66 and "script.py:3: error: aclrtFree fails with" in result.stderr


def test_what_became_an_exception_is_no_finding(tmp_path):
    (tmp_path / "bad.asc").write_text("__global__ __vector__ void bad() { missing(); }")
    result = check(
        tmp_path,
        START,
        FREE,
        "import pytest",
        f"with pytest.raises(RuntimeError): toprope._runtime.check_status({FREE})",
        f"with pytest.raises(toprope.CompileError): toprope.load({str(tmp_path / 'bad.asc')!r}).bad[1]()",
    )
    assert result.returncode == 0 and "no findings" in result.stderr, result.stderr
