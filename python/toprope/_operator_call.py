"""One call of an operator through toprope/operators.h: its tensors on the device, and its two phases."""

import contextlib
import ctypes
import json
import math
import numbers
import sys
from collections.abc import Callable, Mapping, Sequence
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

from ._arguments import dtype_name, require_plain_layout
from ._definition import Attribute, Definition, Parameter
from ._errors import OperatorError, raise_findings
from ._runtime import function, library, recent_error, take_findings
from ._types import TYPE_NUMBERS, numpy_type, type_name

_INPUT, _OUTPUT, _ATTRIBUTE = range(3)
_TENSOR, _TENSOR_LIST, _STRING = 0, 1, 10
# For each kind of attribute: what Python may give, C's type, and the argument's kind alone and as a list.
_NUMBERS: dict[str, tuple[type, Any, int, int]] = {
    "Int": (numbers.Integral, c_int64, 7, 4),
    "Float": (numbers.Real, c_double, 8, 5),
    "Bool": (numbers.Integral, c_bool, 9, 6),
}
_ND = 2
_TO_DEVICE, _TO_HOST = 1, 2
INFERENCE_FAILED = 561001

Shape = tuple[int, ...]


class _Argument(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("role", c_int), ("kind", c_int), ("value", c_void_p))


def _refusal(message: str, status: int) -> OperatorError:
    """If the operator's host code crashed, that is raised instead, and is not left for the next call."""
    raise_findings(take_findings())
    return OperatorError(message, status)


def _check(status: int) -> None:
    if status != 0:
        raise _refusal(recent_error() or f"an ACL call failed with {status}", status)


def _is_tensor(value: Any) -> bool:
    return (torch := sys.modules.get("torch")) is not None and isinstance(value, torch.Tensor)


def is_array(value: Any) -> bool:
    return _is_tensor(value) or ((numpy := sys.modules.get("numpy")) is not None and isinstance(value, numpy.ndarray))


def _is_on_device(array: Any) -> bool:
    return _is_tensor(array) and not array.is_cpu


def _dense(array: Any) -> Any:
    if _is_tensor(array):
        return array.detach().resolve_conj().resolve_neg().contiguous()
    return array if array.flags.c_contiguous else array.copy()


def _host_address(array: Any) -> int:
    return int(array.data_ptr() if _is_tensor(array) else array.ctypes.data)


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


@dataclass
class Placed:
    """An array, and where the kernel finds it."""

    array: Any
    dense: Any
    address: int
    handle: int = 0


class OperatorCall(contextlib.ExitStack):
    """Inputs are placed first, then outputs, and then it runs. Leaving the `with` block frees what that took."""

    def __init__(self, definition: Definition, inputs: Mapping[str, Any], outputs: Sequence[Any]) -> None:
        super().__init__()
        self.inputs: dict[str, list[Placed]] = {}
        self.outputs: dict[str, list[Placed]] = {}
        self._definition = definition
        self._given = inputs
        self._arguments: list[_Argument] = []
        self._kept: list[object] = []
        self._by_host_range: dict[tuple[int, int], int] = {}
        self._combination = self._choose_combination([*(inputs.get(one.name) for one in definition.inputs), *outputs])
        tensors = [item for value in (*inputs.values(), *outputs) for item in _listed(value) if _is_tensor(item)]
        devices = {tensor.device for tensor in tensors if not tensor.is_cpu}
        if len(devices) > 1 or any(device.type != "npu" for device in devices):
            raise ValueError(f"tensors must be on the CPU or on one npu, and are on {sorted(map(str, devices))}")
        if devices and any(tensor.is_cpu and tensor.dim() != 0 for tensor in tensors):
            raise RuntimeError(
                f"Expected all tensors to be on the same device, but found at least two devices, {min(devices)} and "
                f"cpu! (when checking the arguments of {definition.name})"
            )
        self._device = devices.pop() if devices else "cpu" if tensors else None
        self._stream: int | None = None

    def _choose_combination(self, values: Sequence[Any]) -> int:
        """It only decides formats and the types of plain numbers. The runtime refuses types that fit none."""
        definition = self._definition
        pairs = list(zip(definition.inputs + definition.outputs, values, strict=False))

        def misfits(index: int) -> tuple[int, bool]:
            arrays = ((one, item) for one, value in pairs for item in _listed(value) if is_array(item))
            wrong = sum(dtype_name(array.dtype) != one.types[index] for one, array in arrays)
            return wrong, not definition.is_plain(index)

        return min(definition.combinations, key=misfits)

    def _use_device(self) -> None:
        if self._device not in (None, "cpu"):
            from .pytorch import _backend, npu

            self.enter_context(npu.device(self._device))
            self._stream = _backend.library().toprope_npu_stream_handle(npu.current_device(), -1)
        elif library().aclrtGetCurrentContext(byref(c_void_p())) != 0:
            recent_error()
            _check(library().aclrtSetDevice(0))

    def _allocate(self, size: int) -> int:
        address = c_void_p()
        if size != 0:
            _check(function("aclrtMalloc", c_int, c_void_p, c_size_t, c_int)(byref(address), size, 0))
            self.callback(library().aclrtFree, address)
        return address.value or 0

    @staticmethod
    def _copy(to: int, source: int, size: int, direction: int) -> None:
        if size != 0:
            copy = function("aclrtMemcpy", c_int, c_void_p, c_size_t, c_void_p, c_size_t, c_int)
            _check(copy(to, size, source, size, direction))

    def _place(self, array: Any, holds_values: bool = True) -> Placed:
        dense = _dense(array)
        if _is_on_device(array):
            require_plain_layout(array)
            return Placed(array, dense, dense.data_ptr())
        # One array that is passed twice is one on the device too.
        where = (_host_address(dense), dense.nbytes)
        if where not in self._by_host_range:
            self._by_host_range[where] = self._allocate(dense.nbytes)
            if holds_values:
                self._copy(self._by_host_range[where], *where, _TO_DEVICE)
        return Placed(array, dense, self._by_host_range[where])

    def _describe(self, parameter: Parameter, shape: Shape, dtype: str, address: int) -> int:
        if dtype not in TYPE_NUMBERS:
            raise TypeError(f"'{parameter.name}' of {self._definition.name} cannot have elements of {dtype}")
        dims = (c_int64 * len(shape))(*shape)
        format_ = parameter.formats[self._combination] if parameter.formats_are_plain[self._combination] else _ND
        parameters = (c_void_p, c_uint64, c_int, c_void_p, c_int64, c_int, c_void_p, c_uint64, c_void_p)
        create = function("aclCreateTensor", c_void_p, *parameters)
        handle = create(dims, len(shape), TYPE_NUMBERS[dtype], None, 0, format_, dims, len(shape), address)
        if not handle:
            raise ValueError(recent_error())
        return int(handle)

    def _argument(self, parameter: Parameter, role: int, handles: Sequence[int]) -> _Argument:
        if parameter.presence != "dynamic":
            self.callback(library().aclDestroyTensor, c_void_p(handles[0]))
            return _Argument(parameter.name.encode(), role, _TENSOR, handles[0])
        create = function("aclCreateTensorList", c_void_p, c_void_p, c_uint64)
        made = create((c_void_p * len(handles))(*handles), len(handles))
        self.callback(library().aclDestroyTensorList, c_void_p(made))
        return _Argument(parameter.name.encode(), role, _TENSOR_LIST, made)

    def _add(self, parameter: Parameter, role: int, placed: list[Placed]) -> None:
        for one in placed:
            one.handle = self._describe(parameter, tuple(one.dense.shape), dtype_name(one.dense.dtype), one.address)
        if placed or parameter.presence == "dynamic":
            self._arguments.append(self._argument(parameter, role, [one.handle for one in placed]))
        (self.inputs if role == _INPUT else self.outputs)[parameter.name] = placed

    def _as_array(self, parameter: Parameter, value: Any) -> Any:
        """Numbers, and lists of them, take the type that the arrays imply."""
        if is_array(value):
            return value
        import numpy as np

        dtype = numpy_type(parameter.types[self._combination])
        given = np.asarray(value)
        if given.dtype.kind not in "biufc" and given.dtype != dtype:
            which = f"'{parameter.name}' of {self._definition.name}"
            raise TypeError(f"{which} takes a NumPy array, a PyTorch tensor or numbers, not {type(value).__name__}")
        converted = given.astype(dtype)
        if dtype.kind in "biu" and not np.array_equal(converted, given):
            raise ValueError(f"'{parameter.name}' of {self._definition.name}: {value} does not fit {dtype}")
        return converted

    def _attribute(self, attribute: Attribute, value: Any) -> tuple[int, int]:
        kind = attribute.kind.removeprefix("List")
        is_list = kind != attribute.kind
        which = f"the attribute '{attribute.name}' of {self._definition.name}"
        if attribute.kind == "String" and isinstance(value, str):
            self._kept.append(text := ctypes.create_string_buffer(value.encode()))
            return _STRING, ctypes.addressof(text)
        if is_list and kind not in _NUMBERS:
            raise NotImplementedError(f"{which} is a {attribute.kind}, and passing one is not implemented yet")
        value = value.tolist() if hasattr(value, "tolist") else value
        items = _listed(value)
        is_right = kind in _NUMBERS and all(isinstance(item, _NUMBERS[kind][0]) for item in items)
        if not is_right or is_list != isinstance(value, list | tuple):
            raise TypeError(f"{which} is of the kind {attribute.kind}, and is given {value!r}")
        _, c_type, alone, as_list = _NUMBERS[kind]
        if kind != "Float" and any(c_type(item).value != item for item in items):
            raise ValueError(f"{which}: {value} does not fit {kind}")
        if not is_list:
            self._kept.append(number := c_type(value))
            return alone, ctypes.addressof(number)
        array = ((c_float if kind == "Float" else c_type) * len(items))(*items)
        made = function(f"aclCreate{kind}Array", c_void_p, c_void_p, c_uint64)(array, len(items))
        self.callback(getattr(library(), f"aclDestroy{kind}Array"), c_void_p(made))
        return as_list, made

    def place_inputs(self) -> None:
        self._use_device()
        for attribute in self._definition.attributes:
            if (value := self._given.get(attribute.name)) is not None:
                kind, address = self._attribute(attribute, value)
                self._arguments.append(_Argument(attribute.name.encode(), _ATTRIBUTE, kind, address))
        for parameter in self._definition.inputs:
            value = self._given.get(parameter.name)
            values = _listed(value) if parameter.presence == "dynamic" or value is None else [value]
            self._add(parameter, _INPUT, [self._place(self._as_array(parameter, one)) for one in values])

    def infer(self, counts: Mapping[str, int]) -> dict[str, list[tuple[Shape, str]]]:
        """`counts` says how many tensors each dynamic output has."""
        arguments = list(self._arguments)
        for output in self._definition.outputs:
            if output.presence == "dynamic" and counts.get(output.name):
                dtype = output.types[self._combination]
                handles = [self._describe(output, (), dtype, 0) for _ in range(counts[output.name])]
                arguments.append(self._argument(output, _OUTPUT, handles))
        infer = function("topropeInferOutputs", c_char_p, c_char_p, c_void_p, c_size_t)
        text = infer(self._definition.type.encode(), (_Argument * len(arguments))(*arguments), len(arguments))
        if text is None:
            raise _refusal(str(recent_error()).removeprefix("topropeInferOutputs: "), INFERENCE_FAILED)
        return {
            output.name: [(tuple(one["shape"]), type_name(one["type"])) for one in tensors]
            for output, tensors in zip(self._definition.outputs, json.loads(text), strict=True)
        }

    def _new_array(self, name: str, shape: Shape, dtype: str) -> Any:
        if min(shape, default=0) < 0:
            problem = f"inference leaves the shape of '{name}' open, as {list(shape)}; pass it with out="
            raise OperatorError(f"{self._definition.name}: {problem}", INFERENCE_FAILED)
        if self._device is None:
            import numpy as np

            return np.empty(shape, numpy_type(dtype))
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=getattr(torch, dtype), device=self._device)

    def place_outputs(self, given: Sequence[Any]) -> None:
        """Each is an array, a list or a count for a dynamic output, or None for one that inference describes."""
        wanted = dict(zip((output.name for output in self._definition.outputs), given, strict=True))
        inferred = None
        for output in self._definition.outputs:
            value = wanted[output.name]
            if output.name in self.inputs:  # it is updated in place
                if value is not None:
                    raise TypeError(
                        f"{self._definition.name} updates its input '{output.name}', so out= has None there"
                    )
                self.outputs[output.name] = self.inputs[output.name]
            elif value is None or (isinstance(value, int) and output.presence == "dynamic"):
                inferred = inferred or self.infer({name: n for name, n in wanted.items() if isinstance(n, int)})
                arrays = [self._new_array(output.name, *one) for one in inferred[output.name]]
                self._add(output, _OUTPUT, [self._place(array, holds_values=False) for array in arrays])
            else:
                arrays = _listed(value) if output.presence == "dynamic" else [value]
                if not all(map(is_array, arrays)):
                    raise TypeError(f"out= has {type(value).__name__} for '{output.name}', which must be an array")
                self._add(output, _OUTPUT, list(map(self._place, arrays)))
            if any(not _is_tensor(one.array) and not one.array.flags.writeable for one in self.outputs[output.name]):
                raise ValueError(f"'{output.name}' of {self._definition.name} is an output, and is read-only")

    def run(self) -> None:
        """Waits for the kernel. What it was found to do is still to be taken."""
        size, executor = c_uint64(), c_void_p()
        prepare = function("topropePrepareOperator", c_int, c_void_p, c_char_p, c_void_p, c_size_t, c_void_p, c_void_p)
        arguments = (_Argument * len(self._arguments))(*self._arguments)
        _check(prepare(None, self._definition.type.encode(), arguments, len(arguments), byref(size), byref(executor)))
        self.callback(library().aclDestroyAclOpExecutor, executor)
        run = function("topropeRunExecutor", c_int, c_char_p, c_void_p, c_uint64, c_void_p, c_void_p)
        _check(run(self._definition.type.encode(), self._allocate(size.value), size, executor, self._stream))
        _check(function("aclrtSynchronizeStream", c_int, c_void_p)(self._stream))

    @staticmethod
    def _computed_shape(placed: Placed) -> Shape:
        dims, rank = POINTER(c_int64)(), c_uint64()
        _check(library().aclGetViewShape(c_void_p(placed.handle), byref(dims), byref(rank)))
        shape = tuple(dims[: rank.value])
        function("_ZdaPv", None, c_void_p)(dims)  # delete[]
        return shape

    def _fetch(self, output: Parameter, placed: Placed) -> Any:
        dense = placed.dense
        if output.has_computed_shape:
            shape = self._computed_shape(placed)
            if math.prod(shape) > math.prod(dense.shape):
                problem = f"the kernel gave '{output.name}' the shape {list(shape)}, and it holds {list(dense.shape)}"
                raise OperatorError(f"{self._definition.name}: {problem}", INFERENCE_FAILED)
            dense = dense.reshape(-1)[: math.prod(shape)].reshape(shape)
        if not _is_on_device(dense):
            self._copy(_host_address(dense), placed.address, dense.nbytes, _TO_HOST)
        if _host_address(placed.dense) != _host_address(placed.array):
            (placed.array.detach() if _is_tensor(dense) else placed.array)[...] = placed.dense
        return dense if output.has_computed_shape else placed.array

    def _results(self, take: Callable[[Parameter, Placed], Any]) -> list[Any]:
        results = []
        for output in self._definition.outputs:
            arrays = [take(output, placed) for placed in self.outputs[output.name]]
            results.append(arrays if output.presence == "dynamic" else arrays[0] if arrays else None)
        return results

    def fetch_outputs(self) -> list[Any]:
        # An operator without outputs can only be meant to change its inputs.
        for parameter in () if self._definition.outputs else self._definition.inputs:
            for placed in self.inputs[parameter.name]:
                if _is_tensor(placed.array) or placed.array.flags.writeable:
                    self._fetch(parameter, placed)
        return self._results(self._fetch)

    def outputs_to_fill(self, outputs: Sequence[Any]) -> list[Any]:
        """Those of a call that an NPUGraph will make later."""
        if any(output.has_computed_shape for output in self._definition.outputs):
            raise RuntimeError(f"{self._definition.name} cannot be captured: its kernel decides an output's shape")
        self.place_inputs()
        self.place_outputs(outputs)
        return self._results(lambda output, placed: placed.array)

    def complete(self, outputs: Sequence[Any]) -> list[Any]:
        self.place_inputs()
        self.place_outputs(outputs)
        self.run()
        raise_findings(take_findings())
        results = self.fetch_outputs()
        raise_findings(take_findings())
        return results
