"""Prints a digest of each of many products, for a test that runs it with and without the checker."""

import hashlib
import itertools

import torch
import torch_npu  # noqa: F401

torch.manual_seed(0)
SHAPES = [(1, 576, 272), (7, 40, 16), (150, 1096, 304), (33, 100, 48), (20, 64, 21)]
for dtype, (m, k, n) in itertools.product((torch.float32, torch.float16, torch.bfloat16), SHAPES):
    x, weight, other, bias = (torch.randn(shape).to(dtype).npu() for shape in ((m, k), (n, k), (k, n), (n,)))
    for result in (torch.nn.functional.linear(x, weight, bias), x @ other):
        print(dtype, m, k, n, hashlib.sha256(result.cpu().float().numpy().tobytes()).hexdigest())
