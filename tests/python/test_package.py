import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import acl
import numpy as np
import pytest

import toprope
from toprope import _cache, _toolkit

HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2


def test_pyacl_round_trip():
    assert (acl.init(), acl.rt.set_device(0), acl.rt.get_device()) == (0, 0, (0, 0))
    stream, _ = acl.rt.create_stream()
    x = np.arange(100, dtype=np.int32)
    device, _ = acl.rt.malloc(x.nbytes, 0)
    host, _ = acl.rt.malloc_host(x.nbytes)
    assert acl.rt.memcpy(device, x.nbytes, acl.util.numpy_to_ptr(x), x.nbytes, HOST_TO_DEVICE) == 0
    assert acl.rt.memset_async(device, 4, 0xFF, 4, stream) == 0
    assert acl.rt.memcpy_async(host, x.nbytes, device, x.nbytes, DEVICE_TO_HOST, stream) == 0
    assert acl.rt.synchronize_stream(stream) == 0
    x[0] = -1
    assert acl.util.ptr_to_bytes(host, x.nbytes) == x.tobytes()
    assert np.array_equal(acl.util.ptr_to_numpy(host, (10, 10), x.dtype.num), x.reshape(10, 10))
    assert acl.rt.memcpy(device, 1, acl.util.bytes_to_ptr(b"long"), 4, HOST_TO_DEVICE) != 0
    assert "4 bytes do not fit destMax" in acl.get_recent_err_msg()
    with toprope.checking(), pytest.warns(toprope.KernelWarning, match="nothing has written"):
        acl.rt.memcpy(host, 4, acl.rt.malloc(4, 0)[0], 4, DEVICE_TO_HOST)
    assert [acl.rt.free(device), acl.rt.free_host(host), acl.rt.destroy_stream(stream)] == [0, 0, 0]
    assert (acl.rt.reset_device(0), acl.finalize()) == (0, 0)


@pytest.mark.parametrize("name", ["acl", "torch_npu"])
def test_a_real_package_wins(python, tmp_path, name):
    (tmp_path / f"{name}.py").write_text("print('real')")
    assert python(f"import {name}").stdout == "real\n"


def test_starting_python_imports_little_and_keeps_another_sitecustomize(python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('theirs')")
    assert (
        python("import sys; print('toprope' in sys.modules, 'ctypes' in sys.modules)").stdout == "theirs\nFalse False\n"
    )


def test_a_fault_that_nobody_takes_is_reported_at_exit(python, tmp_path):
    source, library = tmp_path / "trap.asc", tmp_path / "trap.so"
    source.write_text("""#include "kernel_operator.h"
        __global__ __vector__ void trap() { AscendC::Trap(); }
        extern "C" void start() { trap<<<1>>>(); }""")
    subprocess.run([sys.executable, "-m", "toprope", "cc", "-shared", source, "-o", library], check=True)
    result = python(f"import acl, ctypes; acl.rt.set_device(0); ctypes.CDLL('{library}').start()")
    assert result.returncode == 66 and "trap.asc:2: error: the kernel called Trap" in result.stderr


def test_a_missing_library_is_named_by_its_package():
    assert "install libhwy-dev libsleef-dev" in _toolkit.explain_missing(
        "\tlibsleef.so.3 => not found\n\tlibc.so.6 => /lib/libc.so.6\n\tlibhwy.so.1 => not found\n"
    )


def test_a_missing_compiler_is_named_by_its_package(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("TOPROPE_CLANG", raising=False)
    with pytest.raises(toprope.SetupError, match="install the package clang-"):
        toprope.compile("")


def test_a_cache_entry_is_made_once_and_never_left_half_made(tmp_path, monkeypatch):
    monkeypatch.setenv("TOPROPE_CACHE", str(tmp_path))
    with pytest.raises(ZeroDivisionError):
        _cache.entry("test", ["key"], lambda folder: (folder / "half").touch() or 1 / 0)
    made = []
    with ThreadPoolExecutor(8) as pool:
        [folder] = set(pool.map(lambda _: _cache.entry("test", ["key"], made.append), range(8)))
    assert len(made) == 1 and not (folder / "half").exists()


@pytest.mark.parametrize("damage", [lambda file: file.write_text("wrong"), lambda file: file.unlink()])
@pytest.mark.parametrize("name", ["result", ".checksums"])
def test_a_damaged_cache_entry_is_made_again(tmp_path, monkeypatch, damage, name):
    monkeypatch.setenv("TOPROPE_CACHE", str(tmp_path))

    def entry():
        return _cache.entry("test", ["key"], lambda new: (new / "result").write_text("right"))

    damage(entry() / name)
    assert (entry() / "result").read_text() == "right"
