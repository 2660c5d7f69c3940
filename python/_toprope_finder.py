"""Provides `torch_npu` and `acl` where no other is installed. It runs as Python starts, so it imports nothing new."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


class LastResort:
    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in ("torch_npu", "acl"):
            return None
        # Finders that were added after this one, such as an editable install's, come first too.
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                return spec
        from importlib.machinery import PathFinder
        from importlib.util import find_spec

        package = find_spec("toprope")
        if package is None or (name == "torch_npu" and find_spec("torch") is None):
            return None
        return PathFinder.find_spec(name, [folder + "/provided" for folder in package.submodule_search_locations or ()])


sys.meta_path.append(LastResort())
