"""Entries in the build cache, which the command line shares. Each appears in one rename, and is made once."""

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from ._errors import SetupError

_KEPT_SECONDS = 14 * 24 * 3600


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


def entry(purpose: str, identity: Iterable[str], make: Callable[[Path], object], *, expires: bool = True) -> Path:
    """The folder for `identity`. If there is none, `make` fills a new one, while other processes wait for it.

    One that users' programs link against must not expire.
    """
    name = hashlib.sha256("\0".join(identity).encode(errors="surrogateescape")).hexdigest()[:32]
    folder = _root() / "v1" / purpose / name
    if folder.is_dir():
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
        if not folder.is_dir():
            if expires:
                _drop_old_entries(folder.parent)
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                make(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder
