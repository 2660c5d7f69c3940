"""Ascend C without the NPU: build kernels and operators, and call them on NumPy arrays or PyTorch tensors.

add = toprope.load("add.asc").add
add[8](x, y, z, x.size)    # on 8 blocks
"""

from ._counts import Counts, counting
from ._errors import CompileError, Finding, KernelError, KernelWarning, Note, OperatorError, SetupError
from ._kernels import Kernel, Kernels
from ._loading import compile, load
from ._operators import Operator, Operators
from ._profile import Profile, profiling, read_profile
from ._runtime import checking, is_checking, set_checking

__all__ = [
    "CompileError",
    "Counts",
    "Finding",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Kernels",
    "Note",
    "Operator",
    "OperatorError",
    "Operators",
    "Profile",
    "SetupError",
    "checking",
    "compile",
    "counting",
    "is_checking",
    "load",
    "profiling",
    "read_profile",
    "set_checking",
]
