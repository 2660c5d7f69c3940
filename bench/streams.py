"""Measures how checking grows with streams and host threads, and prints the ratios."""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

BENCH = Path(__file__).resolve().parent
SHAPES = {"side": "streams side by side", "ring": "streams in a ring of events", "threads": "host threads"}
FEW, MANY = 100, 1000
ROUNDS = 7


def seconds(toprope: Path, program: Path, shape: str, count: int) -> float:
    command = [str(toprope), "check", "--", str(program), shape, str(count)]
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toprope", type=Path, default=BENCH.parent / "build" / "bin" / "toprope")
    toprope = parser.parse_args().toprope

    print(f"| Checking | {FEW} | {MANY} | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOPROPE_CACHE"] = folder
        program = Path(folder, "streams")
        subprocess.run([toprope, "cc", "-O2", BENCH / "streams.asc", "-o", program], check=True)
        for shape, name in SHAPES.items():
            # The two sizes take turns, so that a busy machine slows them alike.
            pairs = [[seconds(toprope, program, shape, count) for count in (FEW, MANY)] for _ in range(ROUNDS)]
            few, many = (statistics.median(times) for times in zip(*pairs, strict=True))
            print(f"| {name} | {few * 1e3:.1f} ms | {many * 1e3:.1f} ms | {many / few:.1f} |", flush=True)


if __name__ == "__main__":
    main()
