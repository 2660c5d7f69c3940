"""acl.op: single operators from .om files."""

from collections.abc import Sequence

from ._binding import array, call, status


def set_model_dir(model_dir: str) -> int:
    return status("aclopSetModelDir", "s", model_dir)


def create_attr() -> int:
    return int(call("aclopCreateAttr", "", result="p"))


def destroy_attr(attr: int) -> None:
    call("aclopDestroyAttr", "p", attr, result="")


def set_attr_bool(attr: int, name: str, value: bool) -> int:
    return status("aclopSetAttrBool", "psb", attr, name, value)


def set_attr_int(attr: int, name: str, value: int) -> int:
    return status("aclopSetAttrInt", "psl", attr, name, value)


def set_attr_float(attr: int, name: str, value: float) -> int:
    return status("aclopSetAttrFloat", "psf", attr, name, value)


def set_attr_string(attr: int, name: str, value: str) -> int:
    return status("aclopSetAttrString", "pss", attr, name, value)


def set_attr_list_bool(attr: int, name: str, values: Sequence[bool]) -> int:
    return status("aclopSetAttrListBool", "psip", attr, name, len(values), array("b", values))


def set_attr_list_int(attr: int, name: str, values: Sequence[int]) -> int:
    return status("aclopSetAttrListInt", "psip", attr, name, len(values), array("l", values))


def set_attr_list_float(attr: int, name: str, values: Sequence[float]) -> int:
    return status("aclopSetAttrListFloat", "psip", attr, name, len(values), array("f", values))


def execute_v2(
    op_type: str,
    input_desc: Sequence[int],
    inputs: Sequence[int],
    output_desc: Sequence[int],
    outputs: Sequence[int],
    attr: int,
    stream: int,
) -> int:
    operands = []
    for descriptors, buffers in ((input_desc, inputs), (output_desc, outputs)):
        if len(descriptors) != len(buffers):
            raise ValueError(f"{op_type} was given {len(descriptors)} descriptor(s) for {len(buffers)} buffer(s)")
        operands += [len(buffers), array("p", descriptors), array("p", buffers)]
    return status("aclopExecuteV2", "sippipppp", op_type, *operands, attr, stream)


execute = execute_v2
