"""Findings on the host name the user's line of Python."""

import ctypes
import inspect
import subprocess
import threading

import acl
import numpy as np
import pytest

import toprope
from toprope import _toolkit

DEVICE_TO_HOST = 2
SOURCE = "__global__ __vector__ void mark(__gm__ int* y) { *y = 1; }"


def this_line():
    return __file__, inspect.currentframe().f_back.f_lineno


def places(finding):
    return [(one.file, one.line) for one in (finding, *finding.notes)]


@pytest.fixture
def stream():
    acl.init()
    acl.rt.set_device(0)
    with toprope.checking():
        yield acl.rt.create_stream()[0]


def test_both_sides_of_a_race_with_a_stream(stream):
    (memory, _), host = acl.rt.malloc(64, 0), np.zeros(64, np.uint8)
    _, submitted = acl.rt.memset_async(memory, 64, 0, 64, stream), this_line()
    with pytest.raises(toprope.KernelError) as caught:
        copied = this_line()[1] + 1
        acl.rt.memcpy(host.ctypes.data, 64, memory, 64, DEVICE_TO_HOST)
        acl.rt.synchronize_stream(stream)
    acl.rt.synchronize_stream(stream)
    assert places(caught.value) == [(__file__, copied), submitted]


def test_an_allocation_on_another_thread(stream):
    made = []

    def allocate():
        acl.rt.set_device(0)
        made.extend([acl.rt.malloc(64, 0)[0], this_line()])

    (thread := threading.Thread(target=allocate)).start()
    thread.join()
    host = np.zeros(64, np.uint8)
    with pytest.warns(toprope.KernelWarning, match="nothing has written") as caught:
        _, copied = acl.rt.memcpy(host.ctypes.data, 64, made[0], 64, DEVICE_TO_HOST), this_line()
        acl.rt.synchronize_stream(stream)
    assert places(caught[0].message.finding) == [copied, made[1]]


def test_the_line_of_an_installed_package_gives_way_to_its_caller(stream):
    helper = {"acl": acl}
    exec(compile("free = lambda address: acl.rt.free(address)", "/env/site-packages/helper.py", "exec"), helper)
    with pytest.raises(toprope.KernelError) as caught:
        _, freed = helper["free"](1234), this_line()
        acl.rt.synchronize_stream(stream)
    assert places(caught.value) == [freed]


@pytest.mark.parametrize("checks", [False, True])
@pytest.mark.parametrize(("blocks", "text"), [(0, "cannot be launched"), (1, "read-only")])
def test_a_call_of_a_kernel(checks, blocks, text):
    mark, y = toprope.compile(SOURCE).mark, np.zeros(1, np.int32)
    y.flags.writeable = False
    with toprope.checking(checks), pytest.raises(toprope.KernelError) as caught:
        line = this_line()[1] + 1
        mark[blocks](y)
    assert text in caught.value.message and places(caught.value) == [(__file__, line)]


def test_a_launch_through_ctypes(stream, tmp_path):
    (tmp_path / "mark.asc").write_text(f'extern "C" {SOURCE}')
    command = [_toolkit.command(), "cc", "-shared", "--launch-functions", "mark.asc", "-o", "mark.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    launch, (memory, _) = ctypes.CDLL(str(tmp_path / "mark.so")).aclrtlaunch_mark, acl.rt.malloc(64, 0)
    with pytest.raises(toprope.KernelError) as caught:
        _, launched = launch(1, ctypes.c_void_p(stream), ctypes.c_void_p(memory)), this_line()
        _, freed = acl.rt.free(memory), this_line()
        acl.rt.synchronize_stream(stream)
    assert places(caught.value) == [freed, launched]
