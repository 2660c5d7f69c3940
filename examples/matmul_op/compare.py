"""Compares MatmulCustom with PyTorch's own product on npu:0, and predicts the time of each on the chip."""

import sys
from pathlib import Path

import torch
import torch_npu  # noqa: F401

import toprope

matmul_custom = toprope.load(Path(__file__).parent).matmul_custom

torch.manual_seed(0)
a = torch.randn(128, 256, device="npu:0")
b = torch.randn(256, 64, device="npu:0")

with toprope.profiling() as custom_profile:
    custom = matmul_custom(a, b)
with toprope.profiling() as built_in_profile:
    built_in = torch.matmul(a, b)
transposed = matmul_custom(a.T.contiguous(), b.T.contiguous(), trans_a=True, trans_b=True)

similarities = [
    torch.cosine_similarity(one.flatten(), built_in.flatten(), dim=0).item() for one in (custom, transposed)
]
print(f"cosine similarity: {similarities[0]:.6f}, and {similarities[1]:.6f} from transposed inputs")
print(f"predicted time: {custom_profile.predicted_us:.2f} us; the built-in {built_in_profile.predicted_us:.2f} us")
sys.exit(0 if all(similarity > 0.9999 for similarity in similarities) else 1)
