"""What an operator declares, as topropeDescribeOperator gives it."""

import json
import re
from dataclasses import dataclass
from typing import Any

from ._types import type_name


@dataclass(frozen=True)
class Parameter:
    """An input or an output. The last three have an entry for each combination."""

    name: str
    presence: str  # required, optional or dynamic
    is_scalar: bool
    has_computed_shape: bool
    types: tuple[str, ...]
    formats: tuple[int, ...]
    formats_are_plain: tuple[bool, ...]


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # Bool, Int, Float or String, perhaps after List
    is_required: bool
    default: Any


@dataclass(frozen=True)
class Definition:
    type: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attributes: tuple[Attribute, ...]

    @property
    def name(self) -> str:
        return snake_case(self.type)

    @property
    def combinations(self) -> range:
        return range(len((self.inputs + self.outputs)[0].types))

    def is_plain(self, combination: int) -> bool:
        """Whether every tensor's elements lie in the order of its shape."""
        return all(parameter.formats_are_plain[combination] for parameter in self.inputs + self.outputs)

    def __str__(self) -> str:
        marks = {"required": "", "optional": "=None", "dynamic": "[]"}
        words = [parameter.name + marks[parameter.presence] for parameter in self.inputs]
        words += ["*"] * bool(self.attributes)
        words += [one.name if one.is_required else f"{one.name}={one.default!r}" for one in self.attributes]
        return f"{self.name}({', '.join(words)})"


def snake_case(type_: str) -> str:
    """The rule of the kernels' file names: AddCustom gives add_custom, and LSTMCell lstm_cell."""
    return re.sub(r"(?<=[^A-Z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", type_).lower()


def _parameter(fields: dict[str, Any]) -> Parameter:
    return Parameter(
        **{key: fields[key] for key in ("name", "presence", "is_scalar", "has_computed_shape")},
        types=tuple(map(type_name, fields["types"])),
        formats=tuple(fields["formats"]),
        formats_are_plain=tuple(fields["formats_are_plain"]),
    )


def _attribute(fields: dict[str, Any]) -> Attribute:
    default = tuple(fields["default"] or ()) if fields["kind"].startswith("List") else fields["default"]
    return Attribute(fields["name"], fields["kind"], fields["is_required"], default)


def read_definition(text: bytes) -> Definition:
    fields = json.loads(text)
    inputs, outputs = (tuple(map(_parameter, fields[side])) for side in ("inputs", "outputs"))
    return Definition(fields["type"], inputs, outputs, tuple(map(_attribute, fields["attributes"])))
