"""Measures the built-in operators beside PyTorch: its plain expression, or its fastest preallocated form."""

import argparse
import ctypes
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from timing import Action, medians

BENCH = Path(__file__).resolve().parent
ACL_TYPES = {torch.float32: 0, torch.float16: 1, torch.bfloat16: 27}
TOLERANCES = {torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 3e-2}
FORMAT_ND = 2
TO_DEVICE, TO_HOST = 1, 2


class Device:
    def __init__(self, library: Path) -> None:
        self.acl = ctypes.CDLL(str(library))
        self.acl.aclCreateTensor.restype = ctypes.c_void_p
        self.acl.aclGetRecentErrMsg.restype = ctypes.c_char_p
        self.allocations: list[ctypes.c_void_p] = []
        self.call("aclInit", None)
        self.call("aclrtSetDevice", 0)

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.acl, name)(*arguments) != 0:
            raise SystemExit(self.acl.aclGetRecentErrMsg().decode())

    def allocate(self, size: int) -> ctypes.c_void_p:
        self.allocations.append(ctypes.c_void_p())
        self.call("aclrtMalloc", ctypes.byref(self.allocations[-1]), ctypes.c_size_t(max(size, 1)), 0)
        return self.allocations[-1]

    def free_all(self) -> None:
        while self.allocations:
            self.call("aclrtFree", self.allocations.pop())

    def tensor(self, host: torch.Tensor) -> ctypes.c_void_p:
        memory, size = self.allocate(host.nbytes), ctypes.c_size_t(host.nbytes)
        self.call("aclrtMemcpy", memory, size, ctypes.c_void_p(host.data_ptr()), size, TO_DEVICE)
        shape = ((ctypes.c_int64 * host.dim())(*host.shape), ctypes.c_uint64(host.dim()))
        layout = (None, ctypes.c_int64(0), FORMAT_ND)
        return ctypes.c_void_p(self.acl.aclCreateTensor(*shape, ACL_TYPES[host.dtype], *layout, *shape, memory))

    def read(self, tensor: ctypes.c_void_p, like: torch.Tensor) -> torch.Tensor:
        host, memory, size = torch.empty_like(like), ctypes.c_void_p(), ctypes.c_size_t(like.nbytes)
        self.call("aclGetRawTensorAddr", tensor, ctypes.byref(memory))
        self.call("aclrtMemcpy", ctypes.c_void_p(host.data_ptr()), size, memory, size, TO_HOST)
        return host

    def action(self, name: str, *arguments: object) -> Action:
        """Both phases and the wait, as a program would call them."""
        size, executor = ctypes.c_uint64(), ctypes.c_void_p()
        arguments = (*arguments, ctypes.byref(size), ctypes.byref(executor))
        self.call(f"{name}GetWorkspaceSize", *arguments)
        self.call("aclDestroyAclOpExecutor", executor)
        workspace = self.allocate(size.value)

        def run() -> None:
            self.call(f"{name}GetWorkspaceSize", *arguments)
            self.call(name, workspace, size, executor, None)
            self.call("aclrtSynchronizeStream", None)

        return run


@dataclass
class Case:
    name: str
    ours: Action
    result: ctypes.c_void_p
    peers: Sequence[Callable[[], torch.Tensor]]
    repeats_another: bool = False


def gelu_mul(device: Device, dtype: torch.dtype, mode: str) -> Iterator[Case]:
    x = torch.randn(16384, 1024).to(dtype)
    left, right = x.chunk(2, dim=-1)
    out = torch.zeros(16384, 512, dtype=dtype)
    result = device.tensor(out)
    ours = device.action("aclnnGeluMul", device.tensor(x), mode.encode(), result)
    peers: list[Callable[[], torch.Tensor]] = [
        lambda: torch.ops.aten.gelu.out(left, approximate=mode, out=out).mul_(right),
        lambda: torch.ops.aten.gelu_(out.copy_(left), approximate=mode).mul_(right),
    ]
    name = f"GeluMul ({mode}), [16384, 1024]"
    yield Case(name, ours, result, [lambda: torch.nn.functional.gelu(left, approximate=mode) * right])
    yield Case(f"{name}, preallocated", ours, result, peers, repeats_another=True)


def softmax(device: Device, dtype: torch.dtype) -> Case:
    x = torch.randn(4096, 4096).to(dtype)
    out = torch.zeros_like(x)
    result = device.tensor(out)
    ours = device.action("aclnnSoftmax", device.tensor(x), ctypes.c_int64(-1), result)
    return Case("Softmax, [4096, 4096], preallocated", ours, result, [lambda: torch.softmax(x, -1, out=out)])


def rms_norm(device: Device, dtype: torch.dtype) -> Case:
    x, gamma = torch.randn(4096, 4096).to(dtype), torch.randn(4096).to(dtype)
    out = torch.zeros_like(x)
    result, rstd = device.tensor(out), device.tensor(torch.zeros(4096, 1))
    ours = device.action("aclnnRmsNorm", device.tensor(x), device.tensor(gamma), ctypes.c_double(1e-6), result, rstd)

    def in_steps() -> torch.Tensor:
        scale = torch.linalg.vector_norm(x, dim=-1, keepdim=True).float().square_().div_(4096).add_(1e-6).rsqrt_()
        return torch.mul(x, scale.to(dtype), out=out).mul_(gamma)

    return Case("RmsNorm, [4096, 4096], preallocated", ours, result, [in_steps])


def cases(device: Device, dtype: torch.dtype) -> Iterator[Case]:
    yield from gelu_mul(device, dtype, "tanh")
    yield from gelu_mul(device, dtype, "none")
    yield softmax(device, dtype)
    yield rms_norm(device, dtype)


def main() -> None:
    types = {str(dtype).removeprefix("torch."): dtype for dtype in ACL_TYPES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--toprope", type=Path, default=BENCH.parent / "build" / "bin" / "toprope")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--type", choices=types, action="append")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with --threads 1")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    os.environ["TOPROPE_THREADS"] = str(arguments.threads)
    device = Device(arguments.toprope.resolve().parent.parent / "lib" / "toprope" / "lib64" / "libtoprope.so")
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    print(f"{arguments.threads} threads, PyTorch {torch.__version__}\n")
    print("| Speed against PyTorch | toprope | Peer | Ratio |\n|---|---|---|---|")
    for name in arguments.type or types:
        tolerance = TOLERANCES[types[name]]
        for case in cases(device, types[name]):
            case.ours()
            expected = case.peers[0]()
            if not torch.allclose(device.read(case.result, expected), expected, rtol=tolerance, atol=tolerance / 10):
                raise SystemExit(f"{case.name} in {name} does not match PyTorch")
            ours, *peers = medians([case.ours, *case.peers], arguments.rounds, clock=clock)
            times = f"{ours * 1e3:.1f} ms | {min(peers) * 1e3:.1f} ms"
            print(f"| {case.name}, {name} | {times} | {min(peers) / ours:.2f} |", flush=True)
        device.free_all()


if __name__ == "__main__":
    main()
