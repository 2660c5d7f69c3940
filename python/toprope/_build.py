"""Builds a source into a shared library in the cache, and reads its list of kernels."""

import ctypes
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import _cache, _runtime, _toolkit
from ._errors import CompileError
from ._signature import ListedKernel, read_listing


def _cc(arguments: Sequence[str | Path], folder: str) -> subprocess.CompletedProcess[str]:
    result = _toolkit.run_build(["cc", *arguments], folder)
    if result.returncode != 0:
        raise CompileError(result.stderr.strip(), result.returncode)
    return result


def file_with(text: str) -> Path:
    """Reports show their lines from a file, so a string is given one."""
    return _cache.entry("python-sources", [text], lambda new: (new / "source.asc").write_text(text)) / "source.asc"


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    folder: str  # which relative paths among the flags start from

    def build(self, checked: bool, instance: str | None = None) -> list[ListedKernel]:
        """`instance` is a template with its arguments, and comes last in the list."""
        path = self.path
        if instance is not None:
            listed = f'static const toprope::listing::Kernel toprope_instance(R"({instance})", "", {instance});'
            path = file_with(f'#include "{self.path}"\n{listed}\n')
        flags = ["--list-kernels", f"--npu-soc={_runtime.soc_name()}", *["--check"] * checked, "-x", "asc", str(path)]
        flags += self.flags

        def make(folder: Path) -> None:
            # A kernel's name must not be bound to the C library's function of that name.
            result = _cc([*flags, "-shared", "-Wl,-Bsymbolic,-z,defs", "-o", folder / "kernels.so"], self.folder)
            sys.stderr.write(result.stderr)

        identity = [_cc([*flags, "-E"], self.folder).stdout, self.folder, _cache.stamp(_toolkit.command()), *flags]
        identity += [os.environ.get(name, "") for name in ("TOPROPE_CLANG", "TOPROPE_FLAGS")]
        linked = (Path(self.folder, flag) for flag in self.flags if flag.endswith((".o", ".a", ".so")))
        identity += [_cache.stamp(file) for file in linked if file.exists()]
        return read_listing(ctypes.CDLL(str(_cache.entry("python-kernels", identity, make) / "kernels.so")))
