"""Measures fp16 matrix products beside OpenBLAS's sgemm, on the same threads in one run, and prints the ratios."""

import argparse
import ctypes
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from timing import medians

BENCH = Path(__file__).resolve().parent
# A row's name, and its function in matmul_library.asc.
KERNELS = [("Mmad by hand", "multiply_with_mmad"), ("The Matmul object", "multiply_with_matmul")]


def measure(library: ctypes.CDLL, function: str, size: int, rounds: int, clock: Callable[[], float]) -> list[float]:
    import numpy as np  # noqa: PLC0415 - OpenBLAS reads its thread count when it loads

    random = np.random.default_rng(1)
    a, b = (random.standard_normal((size, size)).astype(np.float16) for _ in range(2))
    wide_a, wide_b = a.astype(np.float32), b.astype(np.float32)
    ours, theirs = np.zeros_like(wide_a), np.zeros_like(wide_a)
    status = library.prepare(ctypes.c_void_p(a.ctypes.data), ctypes.c_void_p(b.ctypes.data), size)
    times = medians([getattr(library, function), lambda: np.matmul(wide_a, wide_b, out=theirs)], rounds, clock=clock)
    status |= library.read_result(ctypes.c_void_p(ours.ctypes.data))
    if status != 0 or not np.allclose(ours, theirs, atol=1e-3):
        raise SystemExit(f"{function} at {size} cubed does not match OpenBLAS")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toprope", type=Path, default=BENCH.parent / "build" / "bin" / "toprope")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--sizes", type=int, nargs="+", default=[1024, 2048])
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, for one thread on a busy machine")
    arguments = parser.parse_args()
    os.environ["TOPROPE_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(arguments.threads)
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    print(f"{arguments.threads} threads\n")
    print("| Measure | toprope | Peer | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / "libmatmul.so"
        subprocess.run([arguments.toprope, "cc", "-shared", BENCH / "matmul_library.asc", "-o", built], check=True)
        library = ctypes.CDLL(str(built))
        for name, function in KERNELS:
            for size in arguments.sizes:
                ours, peer = measure(library, function, size, arguments.rounds, clock)
                label = f"{name}, fp16, {size} cubed: speed against OpenBLAS sgemm"
                print(f"| {label} | {ours * 1e3:.1f} ms | {peer * 1e3:.1f} ms | {peer / ours:.2f} |")


if __name__ == "__main__":
    main()
