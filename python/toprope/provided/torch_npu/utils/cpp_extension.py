"""Extensions for setuptools."""

from collections.abc import Sequence
from typing import Any

from torch.utils.cpp_extension import CppExtension

from toprope import _toolkit
from toprope.pytorch import _backend

PYTORCH_NPU_INSTALL_PATH = str(_backend.folder())


def NpuExtension(name: str, sources: Sequence[str], *arguments: Any, **options: Any) -> Any:
    """A CppExtension that also has torch_npu's and the toolkit's headers and libraries."""
    ours: dict[str, list[object]] = {
        "include_dirs": [_backend.folder() / "include", _toolkit.toolkit() / "include"],
        "library_dirs": [_backend.folder() / "lib", _toolkit.toolkit() / "lib64"],
        "libraries": ["torch_npu", "toprope"],
    }
    for key, values in ours.items():
        options[key] = [*options.get(key, ()), *map(str, values)]
    return CppExtension(name, sources, *arguments, **options)
