"""Does for `toprope env` what toprope.pth does for a wheel, since Python reads no .pth file on PYTHONPATH."""

import os
import sys

import _toprope_finder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from importlib.metadata import Distribution

_HERE = os.path.dirname(os.path.abspath(__file__))


class _EntryPoints:
    """Stands in for the wheel's metadata, where bare `import torch` looks for devices.

    It lies off the path, where `pip freeze` would list a package that cannot be installed.
    """

    def find_spec(self, *arguments: object) -> None:
        return None

    def find_distributions(self, context: object = None) -> "Iterator[Distribution]":
        from importlib.metadata import Distribution, DistributionFinder

        if isinstance(context, DistributionFinder.Context) and context.name is None and context.path is sys.path:
            yield Distribution.at(os.path.join(_HERE, "../toprope_toolkit.dist-info"))


def _run_the_hidden_sitecustomize() -> None:
    from importlib.machinery import PathFinder

    folders = [os.path.abspath(folder) for folder in sys.path]
    later = [folder for folder in folders[folders.index(_HERE) :] if folder != _HERE]
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


if _toprope_finder.IS_SUPPORTED:
    sys.meta_path.append(_EntryPoints())
_run_the_hidden_sitecustomize()
