"""Extensions in C++: the task queue, and how long a tensor's memory stays valid."""

import copy
import ctypes
import inspect
import threading

import pytest

import toprope
from toprope import _runtime

torch = pytest.importorskip("torch")
torch_npu = pytest.importorskip("torch_npu")

X = torch.arange(1.0, 301.0)


@pytest.fixture
def ops(extension):
    yield torch.ops.extension
    torch.npu.synchronize()


@pytest.fixture
def launch(extension):
    torch.npu.empty_cache()

    def negate(source, target, stream=None):
        pointers = (ctypes.c_void_p(one if isinstance(one, int) else one.data_ptr()) for one in (source, target))
        extension.launch_negate(stream or torch.npu.current_stream(), *pointers, ctypes.c_int64(len(X)))

    return negate


@pytest.mark.parametrize("checks", [False, True])
def test_an_aclnn_operator_through_the_queue(ops, checks):
    left, right = torch.randn(2, 3, 4, 5), torch.randn(2, 3, 5, 4).mT
    with toprope.checking(checks), toprope.counting() as counts:
        result = left.npu()
        for _ in range(3):
            result = ops.product(result, right.npu())
        result = ops.product(ops.product(result, result), result)
    assert counts.kernels["mul"] == 5
    torch.testing.assert_close(result.cpu(), (left * right**3) ** 3)


def test_handlers_keep_their_order_among_other_work(ops):
    with toprope.checking():
        assert torch.equal((ops.negated(ops.negated(X.npu()) + 1).abs() * 2).cpu(), 2 * (X - 1))
        assert torch.equal(ops.negated_aside(x := X.npu()).cpu(), -X)
        assert torch.equal(ops.negated_twice(x, True).cpu(), X)
        assert torch.equal(ops.negated_by_reference(x, True).cpu(), -X)


def test_a_copy_of_the_storage_class_finds_its_members(ops):
    nd = 2
    assert ops.stored_sizes_and_format(torch.ones(3, 5).npu()[1]) == [3, 5, nd]
    assert ops.stored_sizes_and_format(torch.zeros(6, device="npu").cumsum(0)) == [6, nd]
    assert ops.stored_sizes_and_format(copy.deepcopy(torch.ones(2).npu()))[-1] == nd


def test_threads_share_the_queue(ops):
    results = []

    def work():
        results.extend(torch.equal(ops.negated(ops.negated(X.npu())).cpu(), X) for _ in range(20))

    with toprope.checking():
        threads = [threading.Thread(target=work) for _ in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert results == [True] * 60


def test_a_handler_that_uses_a_dead_local_is_reported(ops):
    x = X.npu()
    ops.negated_by_reference(x, False)
    with pytest.raises(toprope.KernelError, match="by_reference uses a local variable") as caught:
        torch.npu.synchronize()
    assert caught.value.kind == "use-after-free" and caught.value.file.endswith("extension.cpp")
    assert torch.equal(ops.negated(x).cpu(), -X)


def test_a_launch_that_overtakes_the_queue_is_warned_of(ops):
    with pytest.warns(toprope.KernelWarning, match="before negate, which is still in the task queue"):
        ops.negated_twice(X.npu(), False)
        torch.npu.synchronize()


@pytest.mark.parametrize(("throws", "text"), [(False, "returns 7"), (True, "it would rather not")])
def test_a_handlers_failure_arrives_at_the_next_wait(ops, throws, text):
    x = X.npu()
    line = inspect.currentframe().f_lineno
    ops.refuse(x, throws)
    with pytest.raises(RuntimeError, match=f"(?s)py:{line + 1}: error: refuse fails.*{text}"):
        x.cpu()


def test_the_queue_is_run_at_exit_or_can_be_switched_off(extension, python):
    script = f"""if True:
        import torch, torch_npu
        torch.ops.load_library("{extension._name}")
        print(torch.ops.extension.negated_by_reference(torch.ones(1).npu(), False).shape)"""
    late, at_once = python(script), python(script, TASK_QUEUE_ENABLE="0")
    assert late.returncode == 66 and "uses a local variable" in late.stderr
    assert at_once.returncode == 0, at_once.stderr


def test_a_build_file_finds_the_headers_and_the_library_without_an_import(python):
    script = "import importlib.util, sys; spec = importlib.util.find_spec('torch_npu'); "
    result = python(script + "print('torch' in sys.modules, spec.origin)")
    assert result.stdout == f"False {torch_npu.__file__}\n", result.stderr


def test_formats_and_settings(ops, extension, monkeypatch):
    assert ops.in_format(X.npu(), 2).shape == X.shape
    with pytest.raises(NotImplementedError, match="empty_with_format: the format 29"):
        ops.in_format(X.npu(), 29)
    extension.allows_hf32_in_products.restype = ctypes.c_bool
    assert not extension.allows_hf32_in_products()
    monkeypatch.setattr(torch.npu.matmul, "allow_hf32", True)
    assert extension.allows_hf32_in_products()


@pytest.mark.parametrize("checks", [False, True])
def test_dropped_memory_serves_its_stream_until_another_tensor_may_get_it(launch, checks):
    with toprope.checking(checks):
        x, y = X.npu(), torch.empty_like(X, device="npu")
        workspace = torch.empty_like(x).data_ptr()
        launch(x, workspace)
        torch.npu.synchronize()
        others = [torch.empty(1 << 20, device="npu")]
        with torch.npu.stream(torch.npu.Stream()):
            others.append(torch.empty_like(x))
        launch(workspace, y)
        others.append(torch.empty_like(x))
        assert torch.equal(y.cpu(), X)
        launch(workspace, y)
        with pytest.raises(toprope.KernelError, match="has been freed"):
            torch.npu.synchronize()


@pytest.mark.parametrize("care", [None, "drops first", "record_stream", "wait_stream", "synchronize"])
def test_dropped_memory_does_not_serve_another_stream(launch, care):
    side = torch.npu.Stream()
    with toprope.checking():
        x, y = X.npu(), torch.empty_like(X, device="npu")
        side.wait_stream(torch.npu.current_stream())
        address = x.data_ptr()
        if care == "drops first":
            del x
        launch(address, y, side)
        if care == "record_stream":
            x.record_stream(side)
        elif care == "wait_stream":
            torch.npu.current_stream().wait_stream(side)
        elif care == "synchronize":
            side.synchronize()
        x = None
        if care in (None, "drops first"):
            with pytest.raises(toprope.KernelError, match=r"(?s)reads a 1200-byte buffer on another.*dropped here"):
                torch.npu.synchronize()
        torch.npu.synchronize()
        assert torch.equal(y.cpu(), -X)


def test_dropped_memory_makes_room():
    torch.npu.empty_cache()
    free, _ = torch.npu.mem_get_info()
    for share in (0.6, 0.7):
        torch.empty(int(free * share), dtype=torch.uint8, device="npu")
    assert torch.npu.mem_get_info()[0] < free
    torch.npu.empty_cache()
    assert torch.npu.mem_get_info()[0] == free


def test_a_stream_that_stands_still_holds_only_the_memory_that_it_was_given():
    side, may_go_on = torch.npu.Stream(), threading.Event()
    wait = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: may_go_on.wait())
    torch.npu.empty_cache()
    free, _ = torch.npu.mem_get_info()
    assert _runtime.library().aclrtLaunchHostFunc(side, wait, None) == 0
    try:
        torch.empty(1024, dtype=torch.uint8, device="npu").record_stream(side)
        for _ in range(10):
            torch.empty(1024, dtype=torch.uint8, device="npu")
        assert free - torch.npu.mem_get_info()[0] == 2 * 1024  # that one, and the last
    finally:
        may_go_on.set()
        side.synchronize()
    assert free - torch.npu.mem_get_info()[0] == 1024
