"""The back end of torch.compile that comes with torch_npu. Here it is the same as the back end "npu"."""

import importlib
from collections.abc import Callable
from typing import Any

from toprope.pytorch._compile import run_traced

from .configs.compiler_config import CompilerConfig

importlib.import_module("torch_npu")  # registers the device


def get_npu_backend(*, compiler_config: CompilerConfig | None = None) -> Callable[..., Any]:
    return run_traced


def __getattr__(name: str) -> object:
    raise AttributeError(f"torchair.{name} is not implemented yet")
