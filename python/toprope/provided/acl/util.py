"""acl.util: between Python's objects and addresses on the host. An address is good while its object lives."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any


def bytes_to_ptr(data: bytes) -> int:
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0


def ptr_to_bytes(ptr: int, size: int) -> bytes:
    if size < 0 or (not ptr and size):
        raise ValueError(f"cannot read {size} bytes at address {ptr}")
    return ctypes.string_at(ptr, size)


def numpy_to_ptr(data: Any) -> int:
    if not data.flags.c_contiguous:
        raise ValueError("the array is not contiguous; use numpy_contiguous_to_ptr")
    return int(data.ctypes.data)


def numpy_contiguous_to_ptr(data: Any) -> tuple[int, Any]:
    """Also returns the array that the address belongs to, which may be a copy."""
    contiguous = data if data.flags.c_contiguous else data.copy(order="C")
    return numpy_to_ptr(contiguous), contiguous


def ptr_to_numpy(ptr: int, shape: Sequence[int], type_number: int) -> Any:
    """A view of the memory. `type_number` is a dtype's `num`."""
    import numpy

    dtypes = {numpy.dtype(code).num: numpy.dtype(code) for code in "?bBhHiIlLqQefdFD"}
    if type_number not in dtypes:
        raise ValueError(f"{type_number} is not the number of a numeric NumPy type")
    if not ptr:
        raise ValueError("the address is null")
    dtype = dtypes[type_number]
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(ptr)
    return numpy.frombuffer(memoryview(memory), dtype).reshape(shape)
