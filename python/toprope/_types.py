"""ACL's numbers for the types of elements, and NumPy's types for them."""

import functools
import importlib
from typing import Any

from ._errors import SetupError

# Under the names that NumPy, ml_dtypes and PyTorch share. Each element fills whole bytes.
TYPE_NAMES = {
    0: "float32",
    1: "float16",
    2: "int8",
    3: "int32",
    4: "uint8",
    6: "int16",
    7: "uint16",
    8: "uint32",
    9: "int64",
    10: "uint64",
    11: "float64",
    12: "bool",
    16: "complex64",
    17: "complex128",
    27: "bfloat16",
    35: "float8_e5m2",
    36: "float8_e4m3fn",
    37: "float8_e8m0fnu",
}
TYPE_NUMBERS = {name: number for number, name in TYPE_NAMES.items()}


def type_name(number: int) -> str:
    return TYPE_NAMES.get(number, f"ACL type {number}")


@functools.cache
def numpy_type(name: str) -> Any:
    import numpy as np

    if name not in TYPE_NUMBERS:
        raise NotImplementedError(f"arrays of {name} are not implemented yet")
    if not name.startswith(("bfloat", "float8")):
        return np.dtype(name)
    try:
        return np.dtype(getattr(importlib.import_module("ml_dtypes"), name))
    except (ImportError, AttributeError):
        raise SetupError(f"NumPy needs the package ml_dtypes for {name}: pip install --upgrade ml_dtypes") from None
