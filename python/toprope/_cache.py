"""Entries in the build cache, which the command line shares. Each appears in one rename, and is used while whole."""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import shutil
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from ._errors import SetupError

_KEPT_SECONDS = 14 * 24 * 3600
_CHECKSUMS = ".checksums"


def _root() -> Path:
    if chosen := os.environ.get("TOPROPE_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).absolute() / "toprope"


def stamp(path: Path) -> str:
    status = path.stat()
    return f"{path} {status.st_size} {status.st_mtime_ns}"


def _drop_old_entries(parent: Path) -> None:
    for path in parent.iterdir():
        with contextlib.suppress(OSError):
            if re.fullmatch("[0-9a-f]{32}", path.name) and path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(path)
                path.with_suffix(".lock").unlink()


def _checksums(folder: Path, names: Iterable[str]) -> dict[str, int]:
    return {name: zlib.crc32((folder / name).read_bytes()) for name in names}


def _seal(folder: Path) -> None:
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    names = [str(file.relative_to(folder)) for file in files if not file.is_symlink()]
    (folder / _CHECKSUMS).write_text(json.dumps(_checksums(folder, names)))


def _is_whole(folder: Path) -> bool:
    try:
        recorded = json.loads((folder / _CHECKSUMS).read_text())
        return bool(recorded == _checksums(folder, recorded))
    except (OSError, ValueError, TypeError):
        return False


def entry(purpose: str, identity: Iterable[str], make: Callable[[Path], object], *, expires: bool = True) -> Path:
    """The folder for `identity`. If there is none, `make` fills a new one, while other processes wait for it.

    One that users' programs link against must not expire.
    """
    name = hashlib.sha256("\0".join(identity).encode(errors="surrogateescape")).hexdigest()[:32]
    folder = _root() / "v1" / purpose / name
    if _is_whole(folder):
        with contextlib.suppress(OSError):  # a cache that is read-only still serves
            os.utime(folder)
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = folder.with_suffix(".lock").open("w")
    except OSError as error:
        raise SetupError(
            f"cannot write to the cache {_root()}: {error.strerror}; set TOPROPE_CACHE to another folder"
        ) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _is_whole(folder):
            if expires:
                _drop_old_entries(folder.parent)
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                make(partial)
                _seal(partial)
                shutil.rmtree(folder, ignore_errors=True)
                folder.unlink(missing_ok=True)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder
