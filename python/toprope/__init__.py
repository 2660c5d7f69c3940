"""Ascend C without the NPU: build kernels, and call them on NumPy arrays or PyTorch tensors.

add = toprope.load("add.asc").add
add[8](x, y, z, x.size)    # on 8 blocks
"""

from ._errors import CompileError, Finding, KernelError, KernelWarning, Note, SetupError
from ._kernels import Kernel, Kernels, compile, load
from ._profile import Profile, profiling, read_profile
from ._runtime import checking, is_checking, set_checking

__all__ = [
    "CompileError",
    "Finding",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Kernels",
    "Note",
    "Profile",
    "SetupError",
    "checking",
    "compile",
    "is_checking",
    "load",
    "profiling",
    "read_profile",
    "set_checking",
]
