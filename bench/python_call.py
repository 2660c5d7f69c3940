"""What a call from Python costs beyond its kernel, beside torch.add. Run it under `toprope run --`."""

import statistics
import timeit
from collections.abc import Callable

import numpy as np
import torch

import toprope

SOURCE = "__global__ __vector__ void nothing(const __gm__ float* x, const __gm__ float* y, __gm__ float* z, int n) {}"
ELEMENTS = 1024
CALLS = 500


def main() -> None:
    nothing = toprope.compile(SOURCE).nothing
    arrays = np.zeros((3, ELEMENTS), np.float32)
    x, y, z = (array.copy() for array in arrays)
    small = [torch.zeros(ELEMENTS, device="npu") for _ in range(3)]
    large = [torch.empty(1 << 24, device="npu") for _ in range(3)]
    on_cpu = torch.zeros(ELEMENTS)
    actions: dict[str, Callable[[], object]] = {
        "peer": lambda: torch.add(on_cpu, on_cpu),
        "three npu tensors of 1K": lambda: nothing[1](*small, ELEMENTS),
        "three npu tensors of 16M": lambda: nothing[1](*large, ELEMENTS),
        "three NumPy arrays of 1K": lambda: nothing[1](x, y, z, ELEMENTS),
    }
    # The actions take turns, so that a busy machine slows them alike.
    rounds = [[timeit.timeit(action, number=CALLS) / CALLS for action in actions.values()] for _ in range(21)]
    seconds = dict(zip(actions, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    peer = seconds.pop("peer")
    print("| Call of an empty kernel | toprope | torch.add on 1K | Ratio |\n|---|---|---|---|")
    for name, ours in seconds.items():
        print(f"| {name} | {ours * 1e6:.1f} us | {peer * 1e6:.1f} us | {ours / peer:.1f} |")


if __name__ == "__main__":
    main()
