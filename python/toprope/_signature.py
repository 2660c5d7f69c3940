"""A built kernel's parameters and their types, as include/toprope/language/listing.h tells them."""

import ctypes
from collections.abc import Iterator
from ctypes import c_char_p, c_size_t, c_void_p
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Type:
    """A parameter, a member or what a pointer points to."""

    kind: str
    name: str
    offset: int
    size: int  # of one element
    count: int
    members: tuple["Type", ...] = ()  # those of a nested structure have dotted names
    target: "Type | None" = None

    @property
    def dtype(self) -> str:
        """A number's name in NumPy and PyTorch."""
        return "bool" if self.kind == "bool" else f"{self.kind}{8 * self.size}"


@dataclass(frozen=True)
class ListedKernel:
    name: str
    template_parameters: str | None
    names: tuple[str, ...]
    declarations: tuple[str, ...]
    types: tuple[Type, ...]  # a template has none
    entry: int = field(repr=False)


_Sink = ctypes.CFUNCTYPE(None, c_char_p, c_char_p, c_size_t, c_size_t, c_size_t)


class _Record(ctypes.Structure):
    _fields_ = (
        ("previous", c_void_p),
        ("name", c_char_p),
        ("template_parameters", c_char_p),
        ("parameters", c_char_p),
        ("describe", ctypes.CFUNCTYPE(None, c_void_p, _Sink)),
        ("entry", c_void_p),
    )


def _complete(head: Type, rest: Iterator[Type]) -> Type:
    if head.kind.endswith("pointer"):
        return replace(head, target=_complete(next(rest), rest))
    if head.kind != "struct":
        return head
    members = []
    enclosing: list[Type] = []
    while (event := next(rest)).kind != "end":
        if event.kind in ("enter", "leave"):
            enclosing = [outer for outer in enclosing if outer.offset < event.offset]
            if event.kind == "enter":
                enclosing.append(event)
        else:
            path = ".".join(part.name for part in [*enclosing, event])
            members.append(replace(_complete(event, rest), name=path))
    return replace(head, members=tuple(members))


def _types_of(record: _Record) -> tuple[Type, ...]:
    events: list[Type] = []
    if record.describe:
        sink = _Sink(lambda kind, name, *numbers: events.append(Type(kind.decode(), name.decode(), *numbers)))
        record.describe(ctypes.addressof(record), sink)
    rest = iter(events)
    return tuple(_complete(head, rest) for head in rest)


def read_listing(library: ctypes.CDLL) -> list[ListedKernel]:
    """In the source's order."""
    library.toprope_last_kernel_v1.restype = c_void_p
    address = library.toprope_last_kernel_v1()
    kernels = []
    while address:
        record = _Record.from_address(address)
        lines = [line.split("\t", 1) for line in record.parameters.decode().splitlines()]
        kernels.append(
            ListedKernel(
                record.name.decode(),
                record.template_parameters and record.template_parameters.decode(),
                tuple(name for name, _ in lines),
                tuple(declaration for _, declaration in lines),
                _types_of(record),
                address + _Record.entry.offset,
            )
        )
        address = record.previous
    return kernels[::-1]
