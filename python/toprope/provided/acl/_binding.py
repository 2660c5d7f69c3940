"""pyACL's convention over the C functions: addresses and handles are integers, and the status comes last."""

import ctypes
from collections.abc import Sequence
from typing import Any

from toprope import _runtime
from toprope._errors import raise_findings

_TYPES: dict[str, Any] = {
    "b": ctypes.c_uint8,
    "f": ctypes.c_float,
    "i": ctypes.c_int32,
    "l": ctypes.c_int64,
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
    "u": ctypes.c_uint32,
    "z": ctypes.c_size_t,
}


def call(name: str, signature: str, *arguments: Any, result: str = "i") -> Any:
    """`signature` has a letter of _TYPES for each parameter. A capital is an output, which is returned first."""
    types = [_TYPES[letter] if letter.islower() else ctypes.POINTER(_TYPES[letter.lower()]) for letter in signature]
    given = (argument.encode() if isinstance(argument, str) else argument for argument in arguments)
    values: list[Any] = [next(given) if letter.islower() else _TYPES[letter.lower()]() for letter in signature]
    returned = _runtime.function(name, _TYPES.get(result), *types)(*values)
    if _runtime.is_checking() and (returned != 0 if result == "i" else not returned):
        # A status can be ignored, so the checker makes it a finding.
        _runtime.function("topropeReportRefusal", None, ctypes.c_char_p)(name.encode())
    if result == "p":
        return returned or 0
    outputs = [value.value or 0 for letter, value in zip(signature, values, strict=True) if letter.isupper()]
    return (*outputs, returned) if outputs else returned


def status(name: str, signature: str = "", *arguments: Any) -> int:
    return int(call(name, signature, *arguments))


def value(name: str, signature: str, *arguments: Any) -> tuple[int, int]:
    made, returned = call(name, signature, *arguments)
    return made, returned


def waited(name: str, signature: str = "", *arguments: Any) -> int:
    """For a call that waits for kernels. Raises toprope.KernelError for what they were found to do."""
    returned = status(name, signature, *arguments)
    raise_findings(_runtime.take_findings())
    return returned


def array(letter: str, values: Sequence[Any]) -> Any:
    return (_TYPES[letter] * len(values))(*values)
