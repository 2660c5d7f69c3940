"""NPUGraph: work is captured once without being run, and replayed on the same memory.

Most operators run on the CPU here, which a stream cannot capture. So a graph is a list of steps: the calls of PyTorch's
and torch_npu's operators, and between them the runtime's captures of whatever else reached the stream.
"""

import contextlib
import functools
import itertools
import weakref
from collections.abc import Callable, Iterator
from ctypes import byref, c_int, c_size_t, c_void_p
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from .. import _runtime
from . import npu

__all__ = ["NPUGraph", "graph", "graph_pool_handle", "is_current_stream_capturing"]

_MODES = ("global", "thread_local", "relaxed")  # as aclmdlRICaptureMode numbers them
_DEVICE_TO_DEVICE = 3
_WITH_KERNELS = ("npu::npu_gelu_mul", "npu::npu_rms_norm")
# With views, these read and write no elements.
_AT_ONCE = (
    "empty empty_like empty_strided new_empty new_empty_strided _unsafe_view is_pinned is_same_size is_set_to "
    "record_stream _has_compatible_shallow_copy_type"
)

_pools = itertools.count(1)


def _refusal(operator: Any, cause: str) -> RuntimeError:
    return RuntimeError(f"{operator.name()} cannot be captured in an NPUGraph: it {cause}, which waits for the stream")


def _is_on_npu(value: object) -> bool:
    place = value.device if isinstance(value, Tensor) else value
    return isinstance(place, torch.device) and place.type == "npu"


def _like(tensor: Tensor, device: torch.device | str) -> Tensor:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device=device)


def _fill(target: Tensor, result: Tensor) -> None:
    """The chip's kernel writes the target itself, so this copy should be in no count or profile."""
    if target.stride() != result.stride() or target.dtype != result.dtype or not target.is_contiguous():
        target.copy_(result)
    elif size := c_size_t(target.nbytes):
        to, source = c_void_p(target.data_ptr()), c_void_p(result.data_ptr())
        _runtime.call("aclrtMemcpyAsync", to, size, source, size, _DEVICE_TO_DEVICE, npu.current_stream())


def _require_no_host_copy(operator: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
    on_host = [one for one in tree_leaves((arguments, named)) if isinstance(one, Tensor) and one.is_cpu]
    is_copy = operator is torch.ops.aten.copy_.default
    is_queued = named.get("non_blocking") or (is_copy and any(arguments[2:]))
    returns_to_host = arguments[0].is_cpu if is_copy else named.get("device") == torch.device("cpu")
    if is_queued and on_host and all(one.is_pinned() for one in on_host):
        return
    if returns_to_host or any(one.dim() != 0 for one in on_host):
        raise _refusal(operator, "copies to or from the CPU, and not from pinned memory with non_blocking=True")


class _Capture(TorchDispatchMode):
    def __init__(self, stream: npu.Stream, mode: int, models: list[c_void_p]) -> None:
        super().__init__()
        self.stream, self.steps = stream, list[Callable[[], object]]()
        self._acl_mode, self._models = mode, models

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # which spares its import

    def begin_piece(self) -> None:
        _runtime.call("aclmdlRICaptureBegin", self.stream, self._acl_mode)

    def end_piece(self) -> None:
        _runtime.call("aclmdlRICaptureEnd", self.stream, byref(model := c_void_p()))
        self._models.append(model)
        self.steps.append(lambda: _runtime.call("aclmdlRIExecuteAsync", model, npu.current_stream()))

    def keep(self, step: Callable[[], object]) -> None:
        if npu.current_stream() != self.stream:
            raise NotImplementedError("an NPUGraph with operators on a second stream is not implemented yet")
        self.end_piece()
        self.steps.append(step)
        self.begin_piece()

    def _keep_call(self, operator: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        _require_no_host_copy(operator, arguments, named)
        originals: dict[int, tuple[Tensor, Tensor]] = {}

        def without_values(value: Any) -> Any:
            if isinstance(value, Tensor) and (value.is_npu or value.dim() != 0):
                shadow = _like(value, "meta")
                originals[id(shadow)] = shadow, value
                return shadow
            is_for_device = isinstance(value, torch.Generator)
            return None if is_for_device else torch.device("meta") if _is_on_npu(value) else value

        try:
            shadows = operator(*tree_map(without_values, arguments), **tree_map(without_values, named))
        except (RuntimeError, NotImplementedError) as error:
            if {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operator.tags):
                raise _refusal(operator, "needs the tensor's values on the CPU") from error
            raise
        for shadow, tensor in originals.values():
            if shadow.shape != tensor.shape:  # it was given as out=
                tensor.resize_(shadow.shape)
        results = tree_map_only(
            Tensor,
            lambda one: originals[id(one)][1] if id(one) in originals else _like(one, self.stream.device),
            shadows,
        )

        def as_it_is_now(tensor: Tensor) -> Tensor:
            """A later call may change a tensor's shape, or a number on the CPU, and the graph would not notice."""
            is_number = tensor.is_cpu and tensor.dim() == 0 and not tensor.is_pinned()
            return tensor.clone() if is_number else tensor.detach()

        pairs = enumerate(zip(tree_leaves(shadows), tree_leaves(results), strict=True))
        targets = {at: one.detach() for at, (shadow, one) in pairs if _is_on_npu(one) and id(shadow) not in originals}
        kept_arguments, kept_named = tree_map_only(Tensor, as_it_is_now, (arguments, named))

        def step() -> None:
            found = tree_leaves(operator(*kept_arguments, **kept_named))
            for at, target in targets.items():
                if found[at] is not None:
                    _fill(target, found[at])

        self.keep(step)
        return results

    def __torch_dispatch__(self, operator: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None) -> Any:
        named = kwargs or {}
        if not any(map(_is_on_npu, tree_leaves((args, named)))):
            return operator(*args, **named)
        is_known = operator.namespace in ("aten", "toprope") or operator.name() in _WITH_KERNELS
        if not is_known or operator.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd):
            # Its host code runs now and never again, as on the chip. What that calls and launches is captured.
            with self:
                return operator.redispatch(torch._C.DispatchKeySet(torch._C.DispatchKey.PrivateUse1), *args, **named)
        if operator.is_view or torch.Tag.inplace_view in operator.tags or operator._opname in _AT_ONCE.split():
            return operator(*args, **named)
        return self._keep_call(operator, args, named)


def _destroy(models: list[c_void_p]) -> None:
    while models:
        _runtime.call("aclmdlRIDestroy", models.pop())


class NPUGraph:
    """Keeps every tensor that its operators use, until it is reset or dropped."""

    def __init__(self) -> None:
        self._capture: _Capture | None = None
        self._steps: list[Callable[[], object]] | None = None
        self._models: list[c_void_p] = []
        self._pool = graph_pool_handle()
        weakref.finalize(self, _destroy, self._models).atexit = False

    def capture_begin(self, pool: tuple[int, int] | None = None, capture_error_mode: str = "global") -> None:
        if self._steps is not None or _runtime.capture.keep:
            raise RuntimeError("this NPUGraph already holds a capture, or another is under way")
        if capture_error_mode not in _MODES:
            raise ValueError(f"capture_error_mode must be one of {_MODES}, not {capture_error_mode!r}")
        capture = _Capture(npu.current_stream(), _MODES.index(capture_error_mode), self._models)
        capture.begin_piece()
        self._capture, self._pool, self._device = capture.__enter__(), pool or self._pool, capture.stream.device
        _runtime.capture.keep = capture.keep

    def capture_end(self) -> None:
        if (capture := self._capture) is None:
            raise RuntimeError("this NPUGraph is not capturing; call capture_begin first")
        self._capture = _runtime.capture.keep = None
        capture.__exit__(None, None, None)
        capture.end_piece()
        self._steps = capture.steps

    def replay(self) -> None:
        """On the current stream. It returns when the work has ended, and raises what its kernels were found to do."""
        if self._steps is None:
            raise RuntimeError("this NPUGraph holds no capture to replay")
        if _runtime.capture.keep:
            raise RuntimeError("an NPUGraph cannot be replayed during a capture")
        # Autograd and autocast have had their say, and a replay does not count as a change to a saved tensor.
        with npu.device(self._device), torch.no_grad(), torch.autocast("npu", enabled=False):
            with torch._C._AutoDispatchBelowADInplaceOrView():
                for step in self._steps:
                    step()
            npu.current_stream().synchronize()

    def reset(self) -> None:
        self._steps = None
        _destroy(self._models)

    def pool(self) -> tuple[int, int]:
        return self._pool


def graph_pool_handle() -> tuple[int, int]:
    """Graphs never share memory here, so a pool is only a name."""
    return 0, next(_pools)


def is_current_stream_capturing() -> bool:
    if not npu.is_initialized():
        return False
    _runtime.call("aclmdlRICaptureGetInfo", npu.current_stream(), byref(status := c_int()), None)
    return status.value != 0


@functools.cache
def _capturing_stream(device: int) -> torch.Stream:
    return npu.Stream(device)


@contextlib.contextmanager
def graph(
    npu_graph: NPUGraph,
    pool: tuple[int, int] | None = None,
    stream: npu.Stream | None = None,
    capture_error_mode: str = "global",
    auto_dispatch_capture: bool = False,
) -> Iterator[None]:
    """Captures the block, on a stream other than the default one. The last option only prepares for task updates."""
    npu.synchronize()
    with npu.stream(stream or _capturing_stream(npu.current_device())):
        npu_graph.capture_begin(pool, capture_error_mode)
        try:
            yield
        except BaseException:
            with contextlib.suppress(RuntimeError):  # the block's own error says more
                npu_graph.capture_end()
            npu_graph.reset()
            raise
        npu_graph.capture_end()
