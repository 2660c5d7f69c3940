"""Offers `torch_npu`, `torchair` and `acl` where no other is installed, to programs that want them.

A library that merely looks for one would move the program onto the device, so it finds none until the device is in
use. This file runs as any Python starts, so it imports nothing new, and keeps to the syntax of old versions.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType

IS_SUPPORTED = sys.version_info[:2] >= (3, 10)


def is_library(frame: "FrameType") -> bool:
    """Whether its code was installed, as opposed to being the program's own."""
    return not {"site-packages", "dist-packages"}.isdisjoint(frame.f_code.co_filename.split("/"))


def _survives_failure(frame: "FrameType") -> bool:
    """Whether its line is in a `try` block that goes on after an ImportError."""
    import ast

    def goes_on(handler: ast.ExceptHandler) -> bool:
        caught = {getattr(node, "id", "") for node in ast.walk(handler.type)} if handler.type else {"Exception"}
        catches = not caught.isdisjoint(("ImportError", "ModuleNotFoundError", "Exception", "BaseException"))
        return catches and not isinstance(handler.body[-1], ast.Raise)

    try:
        with open(frame.f_code.co_filename, "rb") as source:
            tree = ast.parse(source.read())
    except (OSError, SyntaxError):
        return False
    return any(
        node.body[0].lineno <= frame.f_lineno <= (node.body[-1].end_lineno or 0) and any(map(goes_on, node.handlers))
        for node in ast.walk(tree)
        if isinstance(node, ast.Try)
    )


def _is_library_looking(name: str, frame: "FrameType | None") -> bool:
    """Whether the name comes from a library, which asks with find_spec or imports it only if it can.

    A name that the program hands to a library, as to pytest.importorskip, is the program's.
    """
    is_named = is_optional = False
    while frame is not None:
        code = frame.f_code
        if frame.f_globals.get("__name__", "").partition(".")[0] in ("importlib", "_frozen_importlib", "pkgutil"):
            is_optional |= code.co_name in ("find_spec", "find_loader")
        elif is_library(frame):
            words = (word for word in code.co_names + code.co_consts if isinstance(word, str))
            is_named |= any(word.partition(".")[0] == name for word in words)
            is_optional = is_optional or _survives_failure(frame)
            # A failure at a module's top level is also that of the statement that imports the module.
            if is_named and (is_optional or code.co_name != "<module>"):
                break
        else:
            break
        frame = frame.f_back
    return is_named and is_optional


def _is_device_in_use() -> bool:
    return bool(getattr(sys.modules.get("toprope.pytorch.npu"), "_initialized", False))


def _point_at_build(spec: "ModuleSpec") -> None:
    """Build files look for include/ and lib/ beside the origin. Those are built only when it is asked for."""
    from importlib.machinery import ModuleSpec

    class BuiltSpec(ModuleSpec):
        def __getattribute__(self, name: str) -> object:
            if name != "origin":
                return super().__getattribute__(name)
            from toprope.pytorch import _backend

            return str(_backend.folder() / "__init__.py")

    spec.__class__ = BuiltSpec


class LastResort:
    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in ("torch_npu", "torchair", "acl"):
            return None
        # Finders that were added after this one, such as an editable install's, come first too.
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                return spec
        if not _is_device_in_use() and _is_library_looking(name, sys._getframe(1)):
            return None
        from importlib.machinery import PathFinder
        from importlib.util import find_spec

        package = find_spec("toprope")
        if package is None or (name != "acl" and find_spec("torch") is None):
            return None
        spec = PathFinder.find_spec(name, [folder + "/provided" for folder in package.submodule_search_locations or ()])
        asker = sys._getframe(1).f_back  # beyond importlib's own search
        if spec is not None and name == "torch_npu" and asker is not None and asker.f_code is find_spec.__code__:
            _point_at_build(spec)
        return spec


if IS_SUPPORTED:
    sys.meta_path.append(LastResort())
