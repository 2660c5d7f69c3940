"""Measures SIMT beside scalar C++ in one run, and prints the ratios. docs/performance.md explains each row."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent


def measure(toprope: Path, *arguments: str) -> list[float]:
    command = [str(toprope), "run", "--enable-simt", str(BENCH / "simt.asc"), "--", *arguments]
    return [float(word) for word in subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()]


def show(name: str, ours: str, peer: str, ratio: float) -> None:
    print(f"| {name} | {ours} | {peer} | {ratio:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toprope", type=Path, default=BENCH.parent / "build" / "bin" / "toprope")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    os.environ["TOPROPE_THREADS"] = str(arguments.threads)

    print(f"{arguments.threads} threads\n")
    print("| Measure | toprope | Peer | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOPROPE_CACHE"] = folder
        ours, peer = measure(arguments.toprope, "speed", str(arguments.threads))
        times = (f"{ours * 1e3:.1f} ms", f"{peer * 1e3:.1f} ms")
        show("SIMT Add, 16M float32: speed against scalar C++", *times, peer / ours)
        megabytes = measure(arguments.toprope, "memory")[0] / 1e6
        name = "65535 blocks of 1024 threads at a barrier: memory beyond the data"
        show(name, f"{megabytes:.1f} MB", "300 MB", megabytes / 300)


if __name__ == "__main__":
    main()
