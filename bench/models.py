"""Measures a Llama on `npu` beside the same one on the CPU, and an attention operator beside PyTorch's own."""

import argparse
import copy
import os
import time
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers
from timing import Action, medians

import toprope

Row = tuple[str, Action, Action]
NEW_TOKENS = 8


def llama() -> Iterator[Row]:
    config = transformers.LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=12,
        num_attention_heads=9,
        num_key_value_heads=3,
        eos_token_id=None,
    )
    on_cpu = transformers.LlamaForCausalLM(config).eval()
    on_npu = copy.deepcopy(on_cpu).to("npu")
    tokens = torch.randint(2, config.vocab_size, (1, 64))
    torch.testing.assert_close(on_npu(tokens.to("npu")).logits.cpu(), on_cpu(tokens).logits, rtol=1e-3, atol=1e-4)

    def forward(model: torch.nn.Module, device: str) -> None:
        model(tokens.to(device))
        torch.npu.synchronize()

    def generate(model: transformers.LlamaForCausalLM, device: str) -> None:
        model.generate(tokens[:, :8].to(device), max_new_tokens=NEW_TOKENS, do_sample=False, pad_token_id=0).cpu()

    yield "Llama, forward on 64 tokens", lambda: forward(on_npu, "npu"), lambda: forward(on_cpu, "cpu")
    yield f"Llama, generating {NEW_TOKENS} tokens", lambda: generate(on_npu, "npu"), lambda: generate(on_cpu, "cpu")


def attention(project: Path) -> Row:
    q, k, v = torch.randn(3, 12, 1024, 64).half()
    ours = toprope.load(project).flash_attn
    on_npu = [one.to("npu") for one in (q, k, v)]

    def peer() -> torch.Tensor:
        return torch.nn.functional.scaled_dot_product_attention(q[None], k[None], v[None])[0]

    torch.testing.assert_close(ours(*on_npu).cpu(), peer(), rtol=1e-2, atol=1e-2)
    return "Attention, float16, 12 heads of 1024 x 64", lambda: ours(*on_npu).cpu(), peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--attention", type=Path, help="an operator project with flash_attn(q, k, v), in place of Llama"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with TOPROPE_THREADS=1")
    arguments = parser.parse_args()
    torch.set_num_threads(int(os.environ.get("TOPROPE_THREADS", len(os.sched_getaffinity(0)))))
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    print("| Measure | toprope | PyTorch on the CPU | Ratio of times |\n|---|---|---|---|")
    for name, *actions in [attention(arguments.attention)] if arguments.attention else llama():
        ours, peer = medians(actions, arguments.rounds, clock=clock)
        print(f"| {name} | {ours * 1e3:.0f} ms | {peer * 1e3:.0f} ms | {ours / peer:.2f} |", flush=True)


if __name__ == "__main__":
    main()
