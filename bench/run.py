"""Measures toprope beside its peers in one run, and prints the ratios. docs/performance.md explains each row."""

import argparse
import ctypes
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from timing import medians

BENCH = Path(__file__).resolve().parent
MILLION = 1 << 20


@dataclass
class Row:
    name: str
    ours: str
    peer: str
    ratio: float


def shown(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} us" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"


def output_of(command: Sequence[str | Path]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def time_add(
    library: ctypes.CDLL, dtype: str, elements: int, blocks: int, tile: int, interprets: bool = False
) -> list[float]:
    """Our seconds, and those of PyTorch or of the interpreter."""
    x, y = (torch.randn(elements).to(getattr(torch, dtype)) for _ in range(2))
    ours, theirs = torch.zeros_like(x), torch.zeros_like(x)
    addresses = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (x, y, ours)]
    status = library.prepare(addresses[0], addresses[1], ctypes.c_size_t(x.nbytes), elements, blocks, tile)
    actions = [getattr(library, f"add_{dtype}"), lambda: torch.add(x, y, out=theirs)]
    if interprets:
        target = ctypes.c_void_p(theirs.data_ptr())
        actions[1] = partial(library.interpret, *addresses[:2], target, dtype == "float16", torch.get_num_threads())
    is_slow = interprets or elements > 16 * MILLION
    times = medians(actions, rounds=5 if is_slow else 15, calls=1 if is_slow else max(5, 16 * MILLION // elements))
    if status != 0 or library.read_result(addresses[2]) != 0 or not torch.equal(ours, theirs):
        raise SystemExit(f"Add on {elements} {dtype} elements does not match PyTorch")
    return times


def add_rows(toprope: Path, folder: Path) -> Iterator[Row]:
    output_of([toprope, "cc", "-shared", BENCH / "add_library.asc", "-o", folder / "libadd.so"])
    library = ctypes.CDLL(str(folder / "libadd.so"))
    for dtype in ("float32", "float16"):
        ours, peer = time_add(library, dtype, 16 * MILLION, blocks=32, tile=4096)
        yield Row(f"Add, 16M {dtype}: speed against PyTorch", shown(ours), shown(peer), peer / ours)
    ours, peer = time_add(library, "float32", 160 * MILLION, blocks=32, tile=4096)
    yield Row("Add, 160M float32: speed against PyTorch", shown(ours), shown(peer), peer / ours)
    for dtype in ("float32", "float16"):
        ours, peer = time_add(library, dtype, 16 * MILLION, blocks=32, tile=4096, interprets=True)
        yield Row(f"Add, 16M {dtype}: speed against a scalar interpreter", shown(ours), shown(peer), peer / ours)
    for dtype in ("float32", "float16"):
        ours, peer = time_add(library, dtype, 16384, blocks=8, tile=128)
        yield Row(f"Tutorial launch and sync, 16K {dtype}: time", shown(ours), shown(peer), ours / peer)


def register_rows(toprope: Path, _folder: Path) -> Iterator[Row]:
    for elements in (16, 1):
        command = ["run", "--npu-arch=dav-3510", str(BENCH / "registers_950.asc"), "--", str(elements * MILLION)]
        ours, peer = map(float, output_of([toprope, *command]).split())
        name = f"Add in registers, {elements}M float32: speed against Add on tensors"
        yield Row(name, shown(ours), shown(peer), peer / ours)


def build_rows(toprope: Path, folder: Path) -> Iterator[Row]:
    examples = Path(shutil.copytree(BENCH.parent / "examples", folder / "examples"))
    source = (examples / "add.asc").read_text()
    hello = folder / "hello.cpp"
    hello.write_text('#include <iostream>\nint main() { std::cout << "hello\\n"; }\n')

    def edit_and_run() -> None:
        (examples / "add.asc").write_text(f"{source}long edit = {time.time_ns()};\n")
        output_of([toprope, "run", examples / "add.asc"])

    ours, peer = medians([edit_and_run, lambda: output_of(["g++", hello, "-o", folder / "hello"])], rounds=7, calls=1)
    yield Row("Edit, build and run: time against g++ hello world", shown(ours), shown(peer), ours / peer)


def measure_program(toprope: Path, runs: Sequence[tuple[str, int, int]], rounds: int = 5) -> list[tuple[float, float]]:
    """Median seconds and peak megabytes for each (command, elements, tile), taken in turns."""
    samples = [
        [output_of([toprope, command, BENCH / "add_program.asc", "--", str(n), str(tile)]) for command, n, tile in runs]
        for _ in range(rounds)
    ]
    columns = [[[float(word) for word in text.split()] for text in column] for column in zip(*samples, strict=True)]
    return [(statistics.median(s for s, _ in column), max(m for _, m in column) / 1e6) for column in columns]


def memory_rows(toprope: Path, _folder: Path) -> Iterator[Row]:
    [(_, megabytes)] = measure_program(toprope, [("run", 16384, 128)])
    yield Row("Peak memory of a small program", f"{megabytes:.1f} MB", "100 MB", megabytes / 100)
    data = 3 * 4 * 160 * MILLION / 1e6
    for command in ("run", "check"):
        runs = [(command, elements * MILLION, 4096) for elements in (160, 16)]
        (large, megabytes), (small, _) = measure_program(toprope, runs, rounds=3)
        yield Row(f"{command}, 160M against 16M: time", shown(large), shown(small), large / small)
        sizes = (f"{megabytes:.0f} MB", f"{data:.0f} MB")
        yield Row(f"{command}, 160M: peak memory against the data", *sizes, megabytes / data)


def check_rows(toprope: Path, _folder: Path) -> Iterator[Row]:
    for elements, tile in [(16, 8192), (16, 2048), (1, 2048), (16, 128), (1, 128)]:
        runs = [(command, elements * MILLION, tile) for command in ("check", "run")]
        (ours, our_memory), (plain, plain_memory) = measure_program(toprope, runs)
        name = f"check, {elements}M in tiles of {tile}"
        yield Row(f"{name}: time against run", shown(ours), shown(plain), ours / plain)
        if tile == 128:
            sizes = (f"{our_memory:.1f} MB", f"{plain_memory:.1f} MB")
            yield Row(f"{name}: memory against run", *sizes, our_memory / plain_memory)


def profile_rows(toprope: Path, folder: Path) -> Iterator[Row]:
    """Whole commands, since the model runs and the files are written outside the launches."""
    for tile in (8192, 2048, 128):
        program = [str(BENCH / "add_program.asc"), "--", str(16 * MILLION), str(tile)]
        commands = [["profile", "--out", str(folder / "profile"), *program], ["run", *program]]
        ours, plain = medians([partial(output_of, [toprope, *words]) for words in commands], rounds=3, calls=1)
        name = f"profile, 16M in tiles of {tile}: time against run"
        yield Row(name, shown(ours), shown(plain), ours / plain)


def main() -> None:
    groups = {
        "add": add_rows,
        "registers": register_rows,
        "build": build_rows,
        "memory": memory_rows,
        "check": check_rows,
        "profile": profile_rows,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toprope", type=Path, default=BENCH.parent / "build" / "bin" / "toprope")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", choices=groups, action="append")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    os.environ["TOPROPE_THREADS"] = str(arguments.threads)

    print(f"{arguments.threads} threads, PyTorch {torch.__version__}\n")
    print("| Measure | toprope | Peer | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOPROPE_CACHE"] = folder
        for name in arguments.only or groups:
            for row in groups[name](arguments.toprope, Path(folder)):
                print(f"| {row.name} | {row.ours} | {row.peer} | {row.ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
