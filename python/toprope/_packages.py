"""Builds operator projects, and keeps packages in the cache under their contents."""

import hashlib
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import _cache, _toolkit
from ._errors import CompileError
from ._status import USAGE

MANIFEST = "toprope-package.json"


def _kept(package: Path) -> Path:
    """A process cannot load one path twice, so each version of a package gets a path of its own."""
    identity = [str(_toolkit.toolkit())]
    for file in sorted(file for file in package.rglob("*") if file.is_file()):
        identity += [str(file.relative_to(package)), hashlib.sha256(file.read_bytes()).hexdigest()]
    return _cache.entry("python-packages", identity, lambda new: shutil.copytree(package, new, dirs_exist_ok=True))


def package_for(folder: Path, flags: Sequence[str], soc: str | None, is_lazy: bool = False) -> Path:
    """`folder` is a package or a project. Only the builder knows which headers a project reads, so it always runs."""
    if (folder / MANIFEST).exists():
        if flags:
            raise TypeError(f"{folder} is built already, so it takes no flags")
        return _kept(folder)
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch) / "package"
        command = ["build", str(folder), "--no-aclnn", "--package", str(package), *flags]
        command += (["--soc", soc] if soc else []) + ["--lazy"] * is_lazy
        result = _toolkit.run_build(command)
        if result.returncode == USAGE:
            raise ValueError(result.stderr.strip().removeprefix("toprope: error: "))
        if result.returncode != 0:
            raise CompileError(result.stderr.strip(), result.returncode)
        sys.stderr.write(result.stderr)
        return _kept(package)
