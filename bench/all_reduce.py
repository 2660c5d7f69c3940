"""Measures all_reduce of 64 MB on npu over "hccl" beside PyTorch's own Gloo on the CPU, and prints the ratios.

Run it with `toprope run bench/all_reduce.py`. Everything stays on loopback.
"""

import os
import tempfile

import torch
import torch.distributed as dist
from timing import medians

ELEMENTS = 64 * 2**20 // 4
ROUNDS, CALLS = 7, 3


def measure(rank: int, ranks: int, store: str) -> None:
    torch.npu.set_device(rank)
    dist.init_process_group("hccl", init_method=f"file://{store}", rank=rank, world_size=ranks)
    gloo = dist.new_group(backend="gloo")
    on_cpu = torch.ones(ELEMENTS)
    on_npu = on_cpu.npu()

    def ours() -> None:
        dist.all_reduce(on_npu)
        torch.npu.synchronize()

    ours_seconds, peer_seconds = medians([ours, lambda: dist.all_reduce(on_cpu, group=gloo)], ROUNDS, CALLS)
    torch.testing.assert_close(on_npu.cpu(), on_cpu)
    if rank == 0:
        times = f"{ours_seconds * 1e3:.1f} ms | Gloo {peer_seconds * 1e3:.1f} ms | {ours_seconds / peer_seconds:.2f}"
        print(f"| `all_reduce` of 64 MB, {ranks} ranks | {times} |", flush=True)
    dist.destroy_process_group()


def main() -> None:
    os.environ.update(GLOO_SOCKET_IFNAME="lo", HCCL_IF_IP="127.0.0.1", TOPROPE_DEVICES="4")
    print("| Measure | toprope | Peer | Ratio |\n|---|---|---|---|", flush=True)
    for ranks in (2, 4):
        with tempfile.TemporaryDirectory() as folder:
            torch.multiprocessing.spawn(measure, (ranks, f"{folder}/store"), nprocs=ranks)


if __name__ == "__main__":
    main()
