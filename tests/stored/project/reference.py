"""What each operator should compute. `toprope test` compares the kernels with these functions.

Float inputs arrive as float64, and results are rounded to the declared types. All inputs get one shape, unless a
function NAME_case stands beside NAME, as here:

    def matmul_case(draw):
        m, k, n = draw.size("m"), draw.size("k", multiple_of=16), draw.size("n", high=512)
        a, b = draw.array("a", (m, k)), draw.array("b", (k, n), low=0, high=1)
        return {"a": a, "b": b, "alpha": draw.choice("alpha", [1.0, 0.5])}

    matmul_tolerance = {"float16": (1e-2, 1e-2)}  # relative and absolute, where the usual ones do not fit
"""

from __future__ import annotations

import numpy as np


def stored_add(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return x + y
