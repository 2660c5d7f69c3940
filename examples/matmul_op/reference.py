"""What MatmulCustom should compute. `toprope test` compares the kernel with it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from toprope.testing import Draw


def matmul_custom(a: np.ndarray, b: np.ndarray, *, trans_a: bool = False, trans_b: bool = False) -> np.ndarray:
    return np.asarray((a.T if trans_a else a) @ (b.T if trans_b else b))


def matmul_custom_case(draw: Draw) -> dict[str, object]:
    """The two inputs share k, and each attribute turns one of them."""
    m, k, n = draw.size("m"), draw.size("k"), draw.size("n")
    trans_a, trans_b = draw.choice("trans_a", [False, True]), draw.choice("trans_b", [False, True])
    return {
        "a": draw.array("a", (k, m) if trans_a else (m, k)),
        "b": draw.array("b", (n, k) if trans_b else (k, n)),
        "trans_a": trans_a,
        "trans_b": trans_b,
    }
