"""Times this build beside another, such as the last release's, on the work of every benchmark here."""

import argparse
import ctypes
import multiprocessing
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import torch
from matmul import KERNELS
from operators import ACL_TYPES, Device, cases
from run import BENCH, MILLION, output_of, shown
from timing import Action

Measure = Callable[[], float]  # returns seconds


def timed(action: Action, calls: int) -> float:
    action()
    start = time.perf_counter()
    for _ in range(calls):
        action()
    return (time.perf_counter() - start) / calls


def library_rows(toprope: Path, folder: Path) -> Iterator[tuple[str, Measure]]:
    def load(name: str) -> ctypes.CDLL:
        output_of([toprope, "cc", "-shared", BENCH / f"{name}_library.asc", "-o", folder / f"{name}.so"])
        return ctypes.CDLL(str(folder / f"{name}.so"))

    add = load("add")
    shapes = [(size * MILLION, 32, 4096) for size in (16, 160)] + [(16384, 8, 128)]
    for dtype in ("float32", "float16"):
        for elements, blocks, tile in shapes:
            x = torch.ones(elements, dtype=getattr(torch, dtype))
            address = ctypes.c_void_p(x.data_ptr())
            add.prepare(address, address, ctypes.c_size_t(x.nbytes), elements, blocks, tile)
            calls = min(500, max(1, 32 * MILLION // elements))
            yield f"Add, {elements} {dtype} in tiles of {tile}", partial(timed, getattr(add, f"add_{dtype}"), calls)
    matmul = load("matmul")
    for name, function in KERNELS:
        for size in (1024, 2048):
            x = torch.randn(size, size).half()
            matmul.prepare(ctypes.c_void_p(x.data_ptr()), ctypes.c_void_p(x.data_ptr()), size)
            yield f"{name}, {size} cubed", partial(timed, getattr(matmul, function), 1)


def operator_rows(toprope: Path, _folder: Path) -> Iterator[tuple[str, Measure]]:
    device = Device(toprope.parent.parent / "lib" / "toprope" / "lib64" / "libtoprope.so")
    for dtype in ACL_TYPES:
        for case in cases(device, dtype):
            if not case.repeats_another:
                yield f"{case.name}, {dtype}", partial(timed, case.ours, 1)


def command_rows(toprope: Path, folder: Path) -> Iterator[tuple[str, Measure]]:
    def printed(*words: str | Path) -> float:
        return float(output_of([toprope, *words]).split()[0])

    def whole(*words: str | Path) -> float:
        start = time.perf_counter()
        output_of([toprope, *words])
        return time.perf_counter() - start

    add = (BENCH / "add_program.asc", "--")
    for millions, tile in [(16, 8192), (16, 2048), (1, 2048), (16, 128), (1, 128)]:
        sizes = (str(millions * MILLION), str(tile))
        for command in ("run", "check"):
            yield f"{command}, {millions}M in tiles of {tile}", partial(printed, command, *add, *sizes)
        if millions == 16:
            yield f"profile, 16M in tiles of {tile}", partial(whole, "profile", "--out", folder / "times", *add, *sizes)
    for millions in (16, 1):
        program = ("--npu-arch=dav-3510", BENCH / "registers_950.asc", "--", str(millions * MILLION))
        yield f"Add in registers, {millions}M", partial(printed, "run", *program)
    threads = str(len(os.sched_getaffinity(0)))
    yield "SIMT Add, 16M", partial(printed, "run", "--enable-simt", BENCH / "simt.asc", "--", "speed", threads)
    edited = Path(shutil.copytree(BENCH.parent / "examples", folder / "examples")) / "add.asc"

    def edit_and_run() -> float:
        with edited.open("a") as source:
            source.write(f"long edit{time.time_ns()};\n")
        return whole("run", edited)

    yield "Edit, build and run", edit_and_run


def python_rows(toprope: Path, _folder: Path) -> Iterator[tuple[str, Measure]]:
    def mean_call() -> float:
        table = output_of([toprope, "run", "--", sys.executable, BENCH / "python_call.py"])
        return statistics.mean(map(float, re.findall(r"^\|[^|]*\| ([\d.]+) us", table, re.MULTILINE))) / 1e6

    yield "Call of an empty kernel from Python", mean_call


GROUPS = {"libraries": library_rows, "operators": operator_rows, "commands": command_rows, "python": python_rows}


def serve(toprope: Path, group: str, parent: Connection) -> None:
    """In a process of its own, since both builds' libraries have one name."""
    with tempfile.TemporaryDirectory() as folder:
        for name, measure in GROUPS[group](toprope, Path(folder)):
            measure()
            parent.send(name)
            while parent.recv():
                parent.send(measure())
    parent.send(None)


def compare(builds: list[Path], group: str, wanted: str, rounds: int) -> None:
    workers = []
    for toprope in builds:
        ours, theirs = multiprocessing.Pipe()
        multiprocessing.get_context("spawn").Process(target=serve, args=(toprope.resolve(), group, theirs)).start()
        theirs.close()
        workers.append(ours)
    while name := [worker.recv() for worker in workers].pop():
        times: list[list[float]] = [[], []]
        for turn in range(rounds if re.search(wanted, name) else 0):
            for side in (turn % 2, 1 - turn % 2):
                workers[side].send(True)
                times[side].append(workers[side].recv())
        for worker in workers:
            worker.send(False)
        if times[0]:
            ratio = statistics.median(ours / other for ours, other in zip(*times, strict=True))
            print(
                f"| {name} | {' | '.join(shown(statistics.median(one)) for one in times)} | {ratio:.2f} |", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other build's toprope")
    parser.add_argument("--toprope", type=Path, default=BENCH.parent / "build" / "bin" / "toprope")
    parser.add_argument("--only", choices=GROUPS, action="append")
    parser.add_argument("--rows", default="", help="a regular expression")
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    print("| Time | This build | The other | Median ratio of a turn |\n|---|---|---|---|")
    for group in arguments.only or GROUPS:
        compare([arguments.toprope, arguments.other], group, arguments.rows, arguments.rounds)


if __name__ == "__main__":
    main()
