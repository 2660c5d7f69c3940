"""`load` and `compile`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _runtime
from ._build import Source, file_with
from ._kernels import Kernels
from ._operators import Operators
from ._packages import package_for


def _listed(flags: Sequence[str]) -> tuple[str, ...]:
    if isinstance(flags, str):
        raise TypeError("flags is a list, such as ['-DTILE=256']")
    return tuple(flags)


def load(path: str | os.PathLike[str], *, flags: Sequence[str] = (), check: bool = False) -> Any:
    """Builds an Ascend C file into `Kernels`, or the folder of an operator project or package into `Operators`.

    `flags` are those of `toprope cc`, or of `toprope build`. With `check`, every call runs under the checker.
    """
    source = Path(path).absolute()
    if source.is_dir():
        return Operators(package_for(source, _listed(flags), _runtime.soc_name()), check)
    source.stat()  # raises the usual FileNotFoundError
    return Kernels(Source(source, _listed(flags), os.getcwd()), check)


def compile(source: str, *, flags: Sequence[str] = (), check: bool = False) -> Kernels:
    """The same as `load`, for Ascend C in a string. It includes files from the working folder."""
    return Kernels(Source(file_with(source), (*_listed(flags), "-iquote", "."), os.getcwd()), check)
