"""Ascend950's conversions, read from their names in the reference's table."""

import itertools
import sys
from dataclasses import dataclass
from pathlib import Path

from number_formats import BFLOAT16, E1M2, E2M1, E4M3, E5M2, FLOAT, HALF, HIFLOAT8, Integer

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
import reference


@dataclass(frozen=True)
class Type:
    spelling: str
    format: object
    lanes: int = 1


@dataclass(frozen=True)
class Conversion:
    name: str
    source: Type
    target: Type
    rounding: str
    saturates: bool
    layout: int


FLOATS = {"float": Type("float", FLOAT), "half": Type("half", HALF), "bfloat16": Type("bfloat16_t", BFLOAT16)}
IN_THREADS = FLOATS | {
    "int": Type("int", Integer(32, True)),
    "uint": Type("unsigned", Integer(32, False)),
    "ll": Type("long long", Integer(64, True)),
    "ull": Type("unsigned long long", Integer(64, False)),
    "float2": Type("float2", FLOAT, 2),
    "half2": Type("half2", HALF, 2),
    "bfloat162": Type("bfloat16x2_t", BFLOAT16, 2),
    "hif82": Type("hifloat8x2_t", HIFLOAT8, 2),
    "e4m3x2": Type("float8_e4m3x2_t", E4M3, 2),
    "e5m2x2": Type("float8_e5m2x2_t", E5M2, 2),
}
IN_REGISTERS = FLOATS | {
    **{f"int{bits}": Type(f"int{bits}_t", Integer(bits, True)) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": Type(f"uint{bits}_t", Integer(bits, False)) for bits in (8, 16, 32)},
    "e4m3": Type("fp8_e4m3fn_t", E4M3),
    "e5m2": Type("fp8_e5m2_t", E5M2),
    "hif8": Type("hifloat8_t", HIFLOAT8),
    "int4x2": Type("int4x2_t", Integer(4, True), 2),
    "e2m1x2": Type("fp4x2_e2m1_t", E2M1, 2),
    "e1m2x2": Type("fp4x2_e1m2_t", E1M2, 2),
}


def listed(family, prefix, types):
    names = {name for entry in reference.read_entries(reference.FOLDER / family) for name in entry.calls}
    forms = itertools.product(types, types, ("", "rn", "rna", "rd", "ru", "rz", "ro", "rh"), ("", "sat"), range(4))
    found = []
    for source, target, rounding, saturation, layout in forms:
        version = f"v{layout + 1}" if layout else ""
        name = "_".join(filter(None, (f"{prefix}{source}2{target}", rounding, saturation, version)))
        if name in names:
            found.append(Conversion(name, types[source], types[target], rounding, bool(saturation), layout))
    return found


OF_THREADS = listed("simt_math.txt", "__", IN_THREADS)
OF_REGISTERS = listed("c_api_registers.txt", "asc_", IN_REGISTERS)
