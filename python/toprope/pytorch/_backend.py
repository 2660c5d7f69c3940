"""Builds the C++ back end against the PyTorch in use, once, and loads it."""

import atexit
import ctypes
import functools
import os
import shlex
import shutil
import subprocess
import sys
from ctypes import c_char_p, c_size_t, c_void_p
from pathlib import Path

import torch

from .. import _cache, _runtime, _toolkit
from .._errors import SetupError
from . import OLDEST_TORCH, torch_version

_HERE = Path(__file__).resolve().parent

# Found before the C++ library's own header of this name, by anything that is built with torch_npu's include folder.
_ABI_HEADER = """\
// An extension can load only if it has PyTorch's ABI for std::string, whichever its build files were written for.
#pragma GCC system_header
#undef _GLIBCXX_USE_CXX11_ABI
#define _GLIBCXX_USE_CXX11_ABI {abi}
#include_next <bits/c++config.h>
"""


def _compiler() -> list[str]:
    if chosen := shlex.split(os.environ.get("CXX", "")):
        if shutil.which(chosen[0]) is None:
            raise SetupError(f"CXX is {chosen[0]}, which is not a program")
        return chosen
    for name in ("g++", "c++", "clang++-19", "clang++"):
        if shutil.which(name):
            return [name]
    raise SetupError("the npu device needs a C++ compiler, and none is on PATH; install the package g++, or set CXX")


def _torch_headers() -> Path:
    """conda's builds keep them in the environment's folder."""
    from torch.utils.cpp_extension import include_paths

    return Path(include_paths()[0], "ATen").resolve().parent


def _compile_flags() -> list[str]:
    includes = [_HERE / "include", _torch_headers(), _toolkit.toolkit() / "include"]
    return [
        "-std=c++17" if torch_version() < (2, 10) else "-std=c++20",
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        *(f"-isystem{folder}" for folder in includes),
    ]


def _make(package: Path) -> None:
    """Lays out what extensions expect to find beside torch_npu.__file__."""
    compiler = _compiler()
    print(f"toprope: building the npu device for PyTorch {torch.__version__}; this happens once", file=sys.stderr)
    shutil.copytree(_HERE / "include", package / "include")
    (package / "include/acl").symlink_to(_toolkit.toolkit() / "include/acl")
    (package / "include/third_party/acl").mkdir(parents=True)
    (package / "include/third_party/acl/inc").symlink_to(_toolkit.toolkit() / "include")
    # Extensions expect pybind11 beside torch.__file__, where conda's builds lack it.
    (package / "include/pybind11").symlink_to(_torch_headers() / "pybind11")
    (package / "include/bits").mkdir()
    (package / "include/bits/c++config.h").write_text(_ABI_HEADER.format(abi=int(torch.compiled_with_cxx11_abi())))
    (package / "lib").mkdir()
    (package / "__init__.py").touch()

    # PyTorch's headers take most of the time, so the sources are one unit.
    unit = "".join(f'#include "{source}"\n' for source in sorted(_HERE.glob("backend/*.cpp")))
    command = [*compiler, *_compile_flags(), "-O1", "-DNDEBUG", "-DAT_PER_OPERATOR_HEADERS"]
    command += ["-fPIC", "-fvisibility=hidden", "-shared", "-xc++", "-"]
    command += ["-o", str(package / "lib/libtorch_npu.so"), "-Wl,-soname,libtorch_npu.so"]
    for folder in (Path(torch.__file__).parent / "lib", _toolkit.toolkit() / "lib64"):
        command += [f"-L{folder}", "-Xlinker", "-rpath", "-Xlinker", str(folder)]
    # Extensions that link only torch_npu reach PyTorch's libraries through it.
    command += ["-Wl,--no-as-needed", "-ltorch_python", "-ltorch", "-ltorch_cpu", "-lc10", "-ltoprope"]
    result = subprocess.run(command, input=unit, capture_output=True, text=True)
    if result.returncode != 0:
        raise SetupError(f"{compiler[0]} cannot build the npu device for PyTorch {torch.__version__}:\n{result.stderr}")


@functools.cache
def folder() -> Path:
    if torch_version() < OLDEST_TORCH:
        raise SetupError(f"the npu device needs PyTorch 2.6 or newer, and this is {torch.__version__}")
    sources = [Path(__file__), *sorted(_HERE.rglob("*.cpp")), *sorted(_HERE.rglob("*.h"))]
    identity = [torch.__version__, _cache.stamp(Path(torch._C.__file__)), str(_toolkit.toolkit())]
    return _cache.entry("torch_npu", identity + [source.read_text() for source in sources], _make, expires=False)


@functools.cache
def library() -> ctypes.CDLL:
    _runtime.library()
    # These calls are short, and keep the interpreter's lock.
    loaded = ctypes.PyDLL(str(folder() / "lib/libtorch_npu.so"))
    loaded.toprope_npu_stream_handle.restype = c_void_p
    loaded.toprope_npu_fallback_counts.restype = c_char_p
    loaded.toprope_npu_memory.restype = c_size_t
    loaded.toprope_npu_set_default_generator.argtypes = [c_void_p]
    # A handler may hold tensors, which need the interpreter.
    atexit.register(_runtime.function("topropeRunQueuedTasks", None))
    return loaded


def is_loaded() -> bool:
    return library.cache_info().currsize != 0
