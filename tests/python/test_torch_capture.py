"""NPUGraph and torch.compile, on PyTorch's operators, torch_npu's and a user's own."""

import copy
import ctypes

import pytest

import toprope

torch = pytest.importorskip("torch")
torch_npu = pytest.importorskip("torch_npu")
nn = torch.nn


@pytest.fixture(scope="module")
def twice(kernels):
    @torch.library.custom_op("user::twice", mutates_args=(), device_types="npu")
    def twice(x: torch.Tensor) -> torch.Tensor:
        y = x.new_empty(x.shape)
        kernels.twice[x.numel() // 64](x.contiguous(), y)
        return y

    twice.register_fake(lambda x: x.new_empty(x.shape))
    twice.register_autograd(lambda ctx, gradient: twice(gradient))
    return twice


def captured(function):
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        assert torch.npu.is_current_stream_capturing()
        result = function()
    assert not torch.npu.is_current_stream_capturing()
    return graph, result


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_graph_runs_only_when_replayed_and_on_what_its_inputs_hold(twice, operators, mode):
    host_calls = []

    def work():
        host_calls.append(None)
        replays.add_(1)
        operators.accumulate(total, step, factors=(3, 5))
        y = operators.affine(twice(x.T.reshape(2, 64)), factor=3.0).sin()
        y[0, :3] = 7
        return torch_npu.npu_rms_norm(torch_npu.npu_swiglu(y), gamma)[0], y.max(1).indices

    with mode():
        x, gamma, replays = torch.zeros(64, 2).npu(), torch.ones(32).npu(), torch.zeros((), device="npu")
        total, step = torch.zeros(2, dtype=torch.int32).npu(), torch.tensor(2, dtype=torch.int32).npu()
        with toprope.counting() as counts:
            graph, results = captured(work)
        assert replays.item() == 0 and not counts.kernels and not counts.fallbacks
        for _ in range(2):
            x.copy_(fresh := torch.randn(64, 2))
            graph.replay()
            y = (6 * fresh.T).sin()
            y[0, :3] = 7
            expected = nn.functional.rms_norm(nn.functional.silu(y[:, :32]) * y[:, 32:], [32], eps=1e-6), y.argmax(1)
            torch.testing.assert_close(results, expected, check_device=False, atol=1e-4, rtol=1e-4)
        assert replays.item() == 2 and total.tolist() == [60, 60] and len(host_calls) == 1


@pytest.mark.parametrize("checks", [False, True])
def test_a_graph_holds_an_extensions_launches(extension, checks):
    def work():
        y, z = torch.ops.extension.negated(x.cos()), torch.empty_like(x)
        pointers = [ctypes.c_void_p(one.data_ptr()) for one in (y, z)]
        extension.launch_negate(torch.npu.current_stream(), *pointers, ctypes.c_int64(8))
        return y, z + 1

    with toprope.checking(checks):
        x = torch.empty(8, device="npu")
        graph, results = captured(work)
        for fresh in torch.randn(2, 8):
            x.copy_(fresh)
            with toprope.counting() as counts:
                graph.replay()
            torch.testing.assert_close(results, (-fresh.cos(), fresh.cos() + 1), check_device=False)
            assert counts.kernels["negate"] == 2
        graph.reset()
        torch.npu.synchronize()


def test_a_captured_training_step():
    torch.manual_seed(0)
    on_cpu = nn.Sequential(nn.Linear(4, 8), nn.LayerNorm(8), nn.Linear(8, 2))
    model, x = copy.deepcopy(on_cpu).npu(), torch.empty(3, 4, device="npu")

    def step(one, batch):
        optimizer = torch.optim.SGD(one.parameters(), lr=0.1)
        optimizer.zero_grad()
        one(batch).square().mean().backward()
        optimizer.step()

    graph, _ = captured(lambda: step(model, x))
    for batch in torch.randn(3, 3, 4):
        x.copy_(batch)
        graph.replay()
        step(on_cpu, batch)
    torch.testing.assert_close(model.state_dict(), on_cpu.state_dict(), check_device=False)


def test_a_replay_draws_again_and_reads_pinned_memory_again():
    pinned = torch.zeros(8).pin_memory()
    graph, (drawn, copied) = captured(lambda: (torch.rand(8, device="npu"), pinned.to("npu", non_blocking=True)))
    graph.replay()
    first = drawn.cpu()
    pinned.fill_(3)
    graph.replay()
    assert not torch.equal(drawn.cpu(), first) and copied.tolist() == [3] * 8


@pytest.mark.parametrize(
    ("work", "text"),
    [
        (lambda x: x.sum().item(), "needs the tensor's values"),
        (lambda x: x[x > 0], "needs the tensor's values"),
        (lambda x: x.cpu(), "copies to or from the CPU"),
        (lambda x: x.copy_(torch.ones(4)), "copies to or from the CPU"),
        (lambda x: torch.npu.synchronize(), "being captured"),
        (lambda x: torch.npu.stream(torch.npu.Stream())(x.sin)(), "second stream is not implemented"),
    ],
)
def test_what_a_capture_refuses(work, text):
    x, graph = torch.ones(4).npu(), torch.npu.NPUGraph()
    with pytest.raises(RuntimeError, match=text), torch.npu.graph(graph):
        work(x)
    with pytest.raises(RuntimeError, match="no capture to replay"):
        graph.replay()
    assert x.sum().item() == 4


@pytest.mark.parametrize("options", [{}, {"backend": "npugraph_ex", "dynamic": True}])
def test_compiling_a_model_with_a_users_operator(twice, options):
    def block(x, weight, cache, place):
        y = torch_npu.npu_rms_norm(torch_npu.npu_swiglu(twice(x @ weight)), weight[0, :32])[0]
        torch_npu.npu_scatter_nd_update_(cache, place, y.detach()[:1])
        return y

    torch.compiler.reset()
    x, weight = torch.randn(3, 8), torch.randn(8, 64, requires_grad=True)
    ours, cache = weight.detach().npu().requires_grad_(), torch.zeros(2, 32).npu()
    with toprope.counting() as counts:
        y = torch.compile(block, fullgraph=True, **options)(x.npu(), ours, cache, torch.tensor([[1]]).npu())
        y.sin().sum().backward()
    gate, linear = (2 * x @ weight).chunk(2, 1)
    expected = nn.functional.rms_norm(nn.functional.silu(gate) * linear, [32], weight[0, :32], 1e-6)
    expected.sin().sum().backward()
    found = (y, ours.grad, cache[1])
    torch.testing.assert_close(found, (expected, weight.grad, expected[0]), check_device=False, atol=1e-4, rtol=1e-4)
    assert counts.kernels["twice"] == 2


def test_torchair_gives_the_same_back_end():
    import torchair
    from torchair.configs.compiler_config import CompilerConfig

    config = CompilerConfig()
    config.experimental_config.frozen_parameter = True
    function = torch.compile(lambda x: x * 2 + 1, backend=torchair.get_npu_backend(compiler_config=config))
    assert function(torch.ones(2).npu()).tolist() == [3, 3]
    with pytest.raises(AttributeError, match=r"torchair\.dynamo_export is not implemented"):
        torchair.dynamo_export(function)


def test_a_bare_kernel_divides_a_compiled_function(kernels, operators):
    @torch.compile
    def function(x):
        y = torch.empty_like(x)
        kernels.twice[1](x + 1, y)
        return operators.affine(y, factor=2.0) - 1

    assert function(torch.ones(64).npu()).tolist() == [7] * 64
