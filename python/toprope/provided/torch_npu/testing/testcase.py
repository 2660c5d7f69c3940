"""unittest for tensors."""

import unittest
from collections.abc import Mapping
from typing import Any

import torch

# Assumed: the default tolerances.
_TOLERANCE = 1e-4
_TOLERANCE_16 = 1e-3
_TOLERANCE_BF16 = 4e-3
_EQUAL_WITHIN = 1e-5


def _is_array(value: object) -> bool:
    return isinstance(value, torch.Tensor) or hasattr(value, "__array_interface__")


def _on_cpu(value: Any) -> torch.Tensor:
    if isinstance(value, torch.Tensor):
        return value.detach().cpu()
    if str(getattr(value, "dtype", "")) == "bfloat16":
        return torch.tensor(value.astype("float32")).bfloat16()
    if isinstance(value, float):
        return torch.tensor(value, dtype=torch.float64)
    return torch.tensor(value.copy() if _is_array(value) else value)


class TestCase(unittest.TestCase):
    def _compare(self, x: torch.Tensor, y: torch.Tensor, rtol: float, atol: float, message: Any = None) -> None:
        if x.shape != y.shape:
            self.fail(message or f"the shapes differ: {tuple(x.shape)} and {tuple(y.shape)}")
        common = torch.promote_types(x.dtype, y.dtype)
        if common.is_floating_point or common.is_complex:
            wide = torch.promote_types(common, torch.float64)
            wrong = ~torch.isclose(x.to(wide), y.to(wide), rtol=rtol, atol=atol, equal_nan=True)
        else:
            wrong = x != y
        if wrong.any():
            first = tuple(wrong.nonzero()[0].tolist())
            count = f"{int(wrong.sum())} of {wrong.numel()} elements differ"
            self.fail(message or f"{count}; the first is at {first}: {x[first].item()} and {y[first].item()}")

    def assertRtolEqual(self, x: Any, y: Any, prec: float = _TOLERANCE, prec16: float = _TOLERANCE_16) -> None:
        """Every element is within `prec`, absolute plus relative; `prec16` for 16-bit floats. Integers are equal."""
        if isinstance(x, list | tuple) and isinstance(y, list | tuple):
            super().assertEqual(len(x), len(y), "the lengths differ")
            for one, other in zip(x, y, strict=True):
                self.assertRtolEqual(one, other, prec, prec16)
            return
        first, second = _on_cpu(x), _on_cpu(y)
        if _is_array(x) and _is_array(y) and first.dtype != second.dtype:
            self.fail(f"the types differ: {first.dtype} and {second.dtype}")
        tolerance = {torch.float16: prec16, torch.bfloat16: max(prec16, _TOLERANCE_BF16)}.get(first.dtype, prec)
        self._compare(first, second, tolerance, tolerance)

    def assertEqual(self, first: Any, second: Any, msg: Any = None, *, prec: float | None = None) -> None:
        """Also takes arrays, and containers of them. A number in the place of `msg` is `prec`."""
        if isinstance(msg, int | float):
            msg, prec = None, msg
        if _is_array(first) or _is_array(second) or (isinstance(first, float) and isinstance(second, float)):
            self._compare(_on_cpu(first), _on_cpu(second), 0, _EQUAL_WITHIN if prec is None else prec, msg)
        elif isinstance(first, list | tuple) and isinstance(second, list | tuple):
            super().assertEqual(len(first), len(second), msg)
            for one, other in zip(first, second, strict=True):
                self.assertEqual(one, other, msg, prec=prec)
        elif isinstance(first, Mapping) and isinstance(second, Mapping):
            super().assertEqual(set(first), set(second), msg)
            for key in first:
                self.assertEqual(first[key], second[key], msg, prec=prec)
        else:
            super().assertEqual(first, second, msg)


def run_tests() -> None:
    unittest.main()
