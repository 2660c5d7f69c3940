"""Number formats from their definitions, with every way to round into them."""

import bisect
import math
from functools import cached_property


def goes_up(mode, size, low, high, is_negative, low_is_odd):
    """Whether a size between two neighbours is rounded to the larger."""
    past_middle = (
        2 * size - (low + high) if isinstance(low, int) else (size > (low + high) / 2) - (size < (low + high) / 2)
    )
    return {
        "rn": past_middle > 0 or (past_middle == 0 and low_is_odd),
        "rna": past_middle >= 0,
        "rh": past_middle >= 0,  # assumed: docs/registers.md
        "rd": is_negative,
        "ru": not is_negative,
        "rz": False,
        "ro": not low_is_odd,
    }[mode]


def whole(value, mode):
    low = math.floor(abs(value))
    size = low + (low != abs(value) and goes_up(mode, abs(value), low, low + 1, value < 0, low % 2 == 1))
    return -size if value < 0 else size


class Integer:
    def __init__(self, bits, is_signed):
        self.bits = self.precision = bits
        self.lowest = -(1 << bits - 1) if is_signed else 0
        self.largest = self.lowest + (1 << bits) - 1

    def value(self, code):
        return (code - self.lowest) % (1 << self.bits) + self.lowest

    def code(self, value, mode):
        return whole(value, mode) % (1 << self.bits)


class Float:
    def __init__(self, exponent_bits, fraction_bits, bias, special_codes):
        self.bits = 1 + exponent_bits + fraction_bits
        self.precision = fraction_bits + 1
        self.bias = bias
        self.rising_codes = range((1 << self.bits - 1) - special_codes)

    def size(self, code):
        exponent, fraction = divmod(code, 1 << self.precision - 1)
        digits = fraction + (exponent != 0) * (1 << self.precision - 1)
        return math.ldexp(digits, max(exponent, 1) - self.bias - self.precision + 1)

    @cached_property
    def largest(self):
        return self.size(self.rising_codes[-1])

    @property
    def lowest(self):
        return -self.largest

    def value(self, code):
        sign, rest = divmod(code, 1 << self.bits - 1)
        return (-1) ** sign * self.size(rest) if rest in self.rising_codes else math.nan

    def code(self, value, mode):
        size, codes = abs(value), self.rising_codes
        index = bisect.bisect_right(codes, size, key=self.size) - 1
        low = self.size(codes[index])
        if low != size and goes_up(mode, size, low, self.size(codes[index + 1]), value < 0, codes[index] % 2 == 1):
            index += 1
        return codes[index] | (value < 0 and index != 0) << self.bits - 1


class HiFloat8(Float):
    """A prefix says how many bits the exponent has. Those are a sign, and a size without its leading one."""

    EXPONENT_BITS = (("11", 4), ("10", 3), ("01", 2), ("001", 1), ("0001", 0))
    INFINITY = 0b110_1111

    def __init__(self):
        self.bits, self.precision = 8, 4
        self.rising_codes = sorted(set(range(128)) - {self.INFINITY}, key=self.size)

    def size(self, code):
        text = f"{code:07b}"
        for prefix, count in self.EXPONENT_BITS:
            if text.startswith(prefix):
                exponent, fraction = text[len(prefix) :][:count], text[len(prefix) + count :]
                power = (-1) ** int(exponent[0]) * int("1" + exponent[1:], 2) if exponent else 0
                return math.ldexp(int("1" + fraction, 2), power - len(fraction))
        return math.ldexp(1, code - 23) if code else 0.0

    def value(self, code):
        return math.nan if code == 0x80 else super().value(code)


FLOAT, HALF, BFLOAT16 = Float(8, 23, 127, 1 << 23), Float(5, 10, 15, 1 << 10), Float(8, 7, 127, 1 << 7)
E4M3, E5M2, E2M1, E1M2 = Float(4, 3, 7, 1), Float(5, 2, 15, 4), Float(2, 1, 1, 0), Float(1, 2, 1, 0)
HIFLOAT8 = HiFloat8()
