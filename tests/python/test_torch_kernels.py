"""PyTorch's operators that run as Ascend C kernels, and users' operators on tensors."""

import copy
import re
import runpy
import sys
from pathlib import Path

import pytest
from sample_project import command

import toprope

torch = pytest.importorskip("torch")
torch_npu = pytest.importorskip("torch_npu")
nn, F = torch.nn, torch.nn.functional

TOLERANCES = {torch.float32: 1e-5, torch.float16: 4e-3, torch.bfloat16: 3e-2}

ON_KERNELS = [
    ("add", lambda x, y: torch.add(x, y[0], alpha=2)),
    ("add", lambda x, y: x.add_(y)),
    ("add", lambda x, y: x.mT + y.mT),
    ("adds", lambda x, y: torch.add(x[:, 1:], 3, alpha=0.5)),
    ("sub", lambda x, y: x - y[:, :1]),
    ("adds", lambda x, y: x - 0.25),
    ("mul", lambda x, y: x * x),
    ("muls", lambda x, y: torch.tensor(1.5) * x),
    ("real_div", lambda x, y: x / y),
    ("real_div|muls", lambda x, y: x / 3),
    ("mat_mul", lambda x, y: x[0] @ y[0].T),
    ("mat_mul", lambda x, y: x @ y.mT),
    ("mat_mul", lambda x, y: F.linear(x[0], y[0], y[1, :, 0])),
    ("mat_mul", lambda x, y: torch.addmm(y[0, :, :5], x[0], y[1].T, beta=0.5, alpha=-2)),
    ("gelu", lambda x, y: F.gelu(x, approximate="tanh")),
    ("softmax", lambda x, y: x.softmax(1)),
    ("layer_norm", lambda x, y: F.layer_norm(x, (19,), y[0, 0], y[0, 1])),
    ("layer_norm", lambda x, y: F.layer_norm(x, (5, 19))),
    ("rms_norm", lambda x, y: F.rms_norm(x, (19,), y[0, 0])),
    ("rms_norm", lambda x, y: F.rms_norm(x, (5, 19), eps=0.5)),
    ("permute", lambda x, y: x.permute(2, 0, 1).contiguous()),
    ("permute", lambda x, y: x[:, 1:, ::2].mT.contiguous()),
    ("permute", lambda x, y: x[None].contiguous(memory_format=torch.channels_last)),
    ("conv", lambda x, y: F.conv2d(x[None], y[:, :, :9].reshape(5, 3, 3, 3), y[0, 0, :5], (1, 2), (1, 2), (2, 1))),
    ("conv", lambda x, y: F.conv1d(x, y[0, :, None, :3], groups=5, padding=1)),
]


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr(torch.npu.conv, "allow_hf32", False)


def inputs(dtype=torch.float32):
    torch.manual_seed(0)
    return torch.randn(3, 5, 19).to(dtype), torch.randn(3, 5, 19).to(dtype)


def doubled(x):
    return x.cpu().double().to(x.device)


def on_npu(function, *tensors):
    moved = [tensor.npu() for tensor in tensors]
    with toprope.counting() as counts:
        result = function(*moved)
    return result.cpu(), counts


@pytest.mark.parametrize(("kernel", "function"), ON_KERNELS)
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_a_kernel_does_the_work(kernel, function, dtype):
    x, y = inputs(dtype)
    result, counts = on_npu(function, x, y)
    assert result.dtype == dtype and any(re.search(kernel, name) for name in counts.kernels), counts
    assert counts.fallbacks.keys() <= {"aten::fill_"}
    expected = function(x.double(), y.double())
    torch.testing.assert_close(result.double(), expected, rtol=TOLERANCES[dtype], atol=TOLERANCES[dtype])


@pytest.mark.parametrize("dtype", [torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8])
def test_integers_wrap_as_on_the_cpu(dtype):
    def function(x):
        return torch.sub(x * x * 100, x, alpha=3) + 1000

    x = torch.arange(-3000, 3000, 7).mul(999).to(dtype)
    result, counts = on_npu(function, x)
    assert torch.equal(result, function(x)) and not counts.fallbacks


def test_the_checker_follows_values_through_a_built_in_kernel():
    with toprope.checking():
        assert (torch.ones(8, device="npu") * 2).tolist() == [2] * 8
        with pytest.raises(RuntimeError, match="uninitialized"):
            (torch.empty(8, device="npu") * 2).cpu()


def test_casts_between_floats():
    x = inputs()[0].mT
    result, counts = on_npu(lambda x: x.bfloat16().half().float(), x)
    assert torch.equal(result, x.bfloat16().half().float()) and counts.kernels["cast"] == 3


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("add", lambda x, y: doubled(x) + doubled(y)),
        ("add", lambda x, y: x.half() + y),
        ("mul", lambda x, y: x.int() * 0.5),
        ("div", lambda x, y: torch.div(x, y, rounding_mode="floor")),
        ("sub", lambda x, y: 2 - x),
        ("mm", lambda x, y: x[0, :, :0] @ y[0, :0]),
        ("addmm", lambda x, y: torch.addmm(x[0, :, :5] / 0, x[0], y[0].T, beta=0)),
        ("native_layer_norm", lambda x, y: F.layer_norm(doubled(x), (19,))),
        ("mean", lambda x, y: F.rms_norm(doubled(x), (19,))),
        ("convolution", lambda x, y: F.conv_transpose1d(x, y.transpose(0, 1))),
    ],
)
def test_the_rest_falls_back(name, function):
    result, counts = on_npu(function, *inputs())
    assert counts.fallbacks[f"aten::{name}"] == 1, counts
    torch.testing.assert_close(result, function(*inputs()))


@pytest.mark.parametrize(
    ("function", "text"),
    [
        (lambda x: torch.mm(x, x, out=x.new_empty(4, 6)), "cannot be multiplied"),
        (lambda x: x[1:].add_(x[:-1]), "single memory location"),
        (lambda x: F.layer_norm(x, (4,)), "normalized_shape"),
        (lambda x: torch_npu.npu_gelu_mul(x[:, 1:]), "must be even"),
        (lambda x: torch_npu.npu_gelu_mul(x, approximate="fast"), "'none' or 'tanh'"),
        (lambda x: torch_npu.npu_rms_norm(x, x[:, 0]), "must end with"),
    ],
)
def test_wrong_arguments_raise(function, text):
    with pytest.raises(RuntimeError, match=text):
        function(torch.ones(4, 6, device="npu"))


def gelu_mul(x, approximate="none"):
    if x.is_npu:
        return torch_npu.npu_gelu_mul(x, approximate=approximate)
    left, right = x.chunk(2, -1)
    return F.gelu(left, approximate=approximate) * right


def rms_norm_and_rstd(x, gamma):
    if x.is_npu:
        return torch.add(*torch_npu.npu_rms_norm(x, gamma, 0.1))
    rstd = (x.square().mean((-2, -1), keepdim=True) + 0.1).rsqrt()
    return x * rstd * gamma + rstd


@pytest.mark.parametrize(
    "function", [lambda x, y: gelu_mul(x * y), lambda x, y: gelu_mul(x * y, "tanh"), rms_norm_and_rstd]
)
def test_torch_npus_operators_have_derivatives(function):
    x, y = (one[..., :18] for one in inputs())
    results = []
    for device in ("cpu", "npu"):
        leaves = [one.to(device).requires_grad_() for one in (x.clone(), y[0].clone())]
        output = function(*leaves)
        results.append([one.cpu() for one in (output, *torch.autograd.grad(output.sin().sum(), leaves))])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)


class Block(nn.Module):
    def __init__(self, width=40, heads=4, hidden=52):
        super().__init__()
        self.heads = heads
        self.before_attention, self.before_feed_forward = nn.LayerNorm(width), nn.RMSNorm(width)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 2 * hidden), nn.Linear(hidden, width)

    def forward(self, x):
        q, k, v = self.qkv(self.before_attention(x)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = (q @ k.mT * q.shape[-1] ** -0.5).softmax(-1) @ v
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        return x + self.down(gelu_mul(self.up(self.before_feed_forward(x))))


def test_a_transformer_block_runs_on_our_kernels():
    torch.manual_seed(0)
    block, x, gradient = Block(), torch.randn(2, 11, 40, requires_grad=True), torch.randn(2, 11, 40)
    ours, our_x = copy.deepcopy(block).npu(), x.detach().npu().requires_grad_()
    (expected := block(x)).backward(gradient)
    with toprope.counting() as forward:
        result = ours(our_x)
    with toprope.counting() as backward:
        result.backward(gradient.npu())

    torch.testing.assert_close(result.cpu(), expected, rtol=1e-4, atol=1e-5)
    for mine, theirs in zip([our_x, *ours.parameters()], [x, *block.parameters()], strict=True):
        torch.testing.assert_close(mine.grad.cpu(), theirs.grad, rtol=1e-4, atol=1e-5)
    assert not forward.fallbacks
    assert [forward.kernels[name] for name in ("layer_norm_v3", "softmax_v2", "rms_norm", "gelu_mul")] == [1] * 4
    products = [counts.kernels["mat_mul"] + counts.kernels["batch_mat_mul"] for counts in (forward, backward)]
    assert products == [6, 12] and not backward.fallbacks.keys() & {"aten::mm", "aten::bmm", "aten::mul", "aten::add"}


@pytest.mark.parametrize("device", ["cpu", "npu"])
def test_a_users_operator_takes_tensors(operators, device):
    x = inputs()[0]
    y = operators.affine(x.to(device).mT, x.mT.numpy(), factor=2)
    assert y.device.type == device and torch.equal(y.cpu(), 3 * x.mT)
    total = torch.zeros(4, 2, dtype=torch.int32, device=device)
    operators.accumulate(total[:, 1], 7)
    assert total.tolist() == [[0, 7]] * 4
    assert torch.equal(operators.sift([x.to(device)])[0].cpu(), x[x > 0])


def test_the_matmul_example(capsys):
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(Path(__file__).parents[2] / "examples/matmul_op/compare.py"))
    similarity, transposed, custom_us, built_in_us = map(float, re.findall(r"\d+\.\d+", capsys.readouterr().out))
    assert min(similarity, transposed) > 0.9999 and min(custom_us, built_in_us) > 0


def test_products_have_the_same_bits_whether_or_not_their_instructions_are_observed():
    plain, checked = (
        command(mode, "--", sys.executable, Path(__file__).with_name("same_bits.py")) for mode in ("run", "check")
    )
    assert (plain.returncode, checked.returncode) == (0, 0), plain.stderr + checked.stderr
    assert plain.stdout.count("\n") == 30 and plain.stdout == checked.stdout
