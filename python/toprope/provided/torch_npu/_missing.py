"""Stand-ins for the documented names that are not implemented: they can be imported, and fail by name when used."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn


class _Missing(type):
    """Each stand-in is a class, so that libraries can derive from it and annotate with it as they are imported."""

    _documented_as: str

    def _refuse(cls, member: str = "") -> NoReturn:
        raise NotImplementedError(f"{cls._documented_as}{member} is not implemented yet")

    def __call__(cls, *arguments: Any, **named: Any) -> NoReturn:
        cls._refuse()

    def __getattr__(cls, name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(f"{cls._documented_as} has no attribute '{name}'")
        return _stand_in(cls._documented_as, name)

    def __instancecheck__(cls, instance: object) -> bool:
        if cls.__name__.endswith(("Tensor", "Storage")):  # only these would have instances without being called
            cls._refuse()
        return False

    def __setattr__(cls, name: str, value: object) -> None:
        if not name.startswith("_"):
            cls._refuse(f".{name}")
        super().__setattr__(name, value)


def _stand_in(owner: str, name: str) -> type:
    return _Missing(name, (), {"__module__": owner, "_documented_as": f"{owner}.{name}"})


def _find_or_make(root: ModuleType, path: str) -> object:
    """What has this dotted name: an empty package if there is nothing yet."""
    if path == root.__name__:
        return root
    above, _, name = path.rpartition(".")
    parent = _find_or_make(root, above)
    if not hasattr(parent, name):
        setattr(
            parent, name, importlib.util.module_from_spec(importlib.machinery.ModuleSpec(path, None, is_package=True))
        )
    found = getattr(parent, name)
    if isinstance(found, ModuleType):
        sys.modules[path] = found
        if path.startswith("torch_npu.npu."):
            sys.modules[path.replace("torch_npu", "torch", 1)] = found
    return found


def add_to(root: ModuleType) -> None:
    for paragraph in Path(__file__).with_name("missing.txt").read_text().split("\n\n")[1:]:
        path, *names = paragraph.replace(":", " ").split()
        owner = _find_or_make(root, path)
        for name in names:
            if not hasattr(owner, name):
                setattr(owner, name, _stand_in(path, name))
