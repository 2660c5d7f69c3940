"""Finds the native part: the command, and the toolkit folder with its headers and libraries."""

import contextlib
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import _cache
from ._errors import SetupError
from ._status import SYSTEM_ERROR

_TOOLKIT = "lib/toprope"
_DEBIAN_PACKAGES = {
    "libboost_context": "libboost-context-dev",
    "libdw": "libdw1",
    "libfmt": "libfmt-dev",
    "libhwy": "libhwy-dev",
    "libsleef": "libsleef-dev",
    "libstdc++": "libstdc++6",
}


def explain_missing(loader_output: str) -> str | None:
    """Names the packages of the libraries that ldd or dlopen could not find."""
    libraries = sorted(set(re.findall(r"(\S+\.so[.\d]*)(?: => not found|: cannot open shared)", loader_output)))
    if not libraries:
        return None
    stems = [Path(library).name.partition(".so")[0] for library in libraries]
    packages = [_DEBIAN_PACKAGES.get(stem, f"{stem}-dev") for stem in stems]
    return (
        f"this system lacks {', '.join(libraries)}; on Debian or Ubuntu, install {' '.join(packages)}. "
        "If you have another version, install toprope from its source"
    )


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _lasting_vendors() -> Path | None:
    """Where packages outlive an upgrade. src/cli/environment.cpp uses it too, for a read-only toolkit."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    with contextlib.suppress(OSError):
        if os.path.isabs(data):
            (vendors := Path(data) / "toprope/opp/vendors").mkdir(parents=True, exist_ok=True)
            return vendors
    return None


def _lay_out(package: Path, vendors: Path | None, prefix: Path) -> None:
    """A wheel holds no symbolic links, so the install is made whole in the cache. See tools/cmake/Python.cmake."""
    shutil.copytree(package / "_prefix", prefix, copy_function=_link_or_copy, dirs_exist_ok=True)
    (prefix / _TOOLKIT / "opp").mkdir(exist_ok=True)  # nor does it hold empty folders
    links = dict(line.split("\t") for line in (prefix / "links.tsv").read_text().splitlines())
    links[f"{_TOOLKIT}/python/site-packages/toprope"] = str(package)
    if vendors is not None:
        links[f"{_TOOLKIT}/opp/vendors"] = str(vendors)
    for path, target in links.items():
        (prefix / path).parent.mkdir(parents=True, exist_ok=True)
        (prefix / path).symlink_to(target)
    if shutil.which("ldd"):
        binaries = [prefix / "bin/toprope", prefix / _TOOLKIT / "lib64/libtoprope.so"]
        if problem := explain_missing(subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout):
            raise SetupError(problem)


@functools.cache
def toolkit() -> Path:
    package = Path(__file__).absolute().parent
    if (package / "_prefix").is_dir():
        installed = package.resolve()
        identity = [_cache.stamp(installed / "_prefix" / name) for name in ("bin/toprope", "links.tsv")]
        vendors = _lasting_vendors()
        lay_out = functools.partial(_lay_out, installed, vendors)
        return _cache.entry("installs", [*identity, str(vendors)], lay_out, expires=False) / _TOOLKIT
    # Otherwise the package lies in the toolkit's python/site-packages, or is a checkout's under `toprope env`.
    for folder in (package.parent.parent.parent, Path(os.environ.get("ASCEND_HOME_PATH", "/"))):
        if (folder / "lib64/libtoprope.so").exists():
            return folder
    raise SetupError(f'{package} has no build of toprope beside it; install it with pip, or eval "$(toprope env)"')


def command() -> Path:
    return (toolkit() / "bin/toprope").resolve()


def run_build(arguments: Sequence[str | Path], folder: str | None = None) -> subprocess.CompletedProcess[str]:
    """The arguments alone decide whether it builds for the checker, whatever `toprope check` has told its children.

    A failure becomes an exception, so it stays out of that command's journal.
    """
    environment = {
        name: value for name, value in os.environ.items() if name not in ("TOPROPE_CHECK", "TOPROPE_JOURNAL")
    }
    result = subprocess.run(
        [command(), *arguments], capture_output=True, text=True, errors="replace", env=environment, cwd=folder
    )
    if result.returncode == SYSTEM_ERROR:
        raise SetupError(result.stderr.strip().removeprefix("toprope: error: "))
    return result
