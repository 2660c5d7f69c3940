"""torch.compile on npu: a graph is traced as for the chip, and its operators then run one by one."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .._kernels import Kernel
from .._operators import Operator
from . import npu

_BACKENDS = ("npu", "npugraphs", "npugraph_ex")


def run_traced(graph: torch.fx.GraphModule, inputs: Sequence[Any], **tuning: Any) -> Any:
    """Tracing needs what the chip's compilers need of an operator: its shapes, its derivative and a true schema."""
    return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)


def _uses_npu(graph: torch.fx.GraphModule, inputs: Sequence[Any]) -> bool:
    values = [inputs, [node.meta.get("example_value") for node in graph.graph.nodes]]
    return any(isinstance(value, torch.Tensor) and value.device.type == "npu" for value in tree_leaves(values))


@functools.cache
def _prepare_dynamo() -> None:
    """Importing it takes seconds, so this waits for the first torch.compile."""
    from torch._dynamo import list_backends, register_backend
    from torch._dynamo.device_interface import DeviceInterface, register_interface_for_device

    for name in set(_BACKENDS) - set(list_backends(exclude_tags=())):
        register_backend(run_traced, name)
    shared = {name: getattr(npu, name) for name in vars(DeviceInterface) if name[0] != "_" and hasattr(npu, name)}
    register_interface_for_device("npu", type("NpuInterface", (DeviceInterface,), shared))
    # These go through ctypes, so a graph ends before them.
    for owner, name in ((Kernel, "_run"), (Operator, "__call__")):
        setattr(owner, name, torch.compiler.disable(getattr(owner, name)))


def register() -> None:
    compile_model, inductor = torch.compile, torch._TorchCompileInductorWrapper
    generate_code = inductor.__call__

    @functools.wraps(compile_model)
    def compile(*arguments: Any, **named: Any) -> Any:
        _prepare_dynamo()
        return compile_model(*arguments, **named)

    def compile_graph(self: object, graph: torch.fx.GraphModule, inputs: Sequence[Any], **named: Any) -> Any:
        return run_traced(graph, inputs) if _uses_npu(graph, inputs) else generate_code(self, graph, inputs, **named)

    torch.compile, inductor.__call__ = compile, compile_graph
