"""Cases in which several sizes span several tiles at once, for bugs that need a second tile in each of two loops."""

import itertools
import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from ._draw import Case, Dims, Size

MOST_CASES = 20
_ELEMENTS = 1 << 19  # of the largest tensor
_MOST_WORK = 1 << 25  # the product of the sizes, which in a matrix product is far more than any tensor holds
_TILE = 128  # a size that cannot pass this spans nothing
_LONGEST = 640  # a ragged size near it passes a tile of 512
_ROWS = 64  # a ragged size near it passes the number of cores
_WIDEST = 20_000  # passes two tiles of a vector kernel


class _Manner(Enum):
    RAGGED = auto()
    WHOLE = auto()
    EQUAL = auto()  # ragged and square, as self-attention is
    WIDE = auto()  # many rows, each of several long tiles


@dataclass(frozen=True)
class _Axis:
    name: str
    dimension: int | None  # in a shape
    size: Size

    @property
    def most(self) -> float:
        return math.inf if self.size.high is None else self.size.high


@dataclass(frozen=True)
class _Group:
    axes: tuple[_Axis, ...]
    large: tuple[_Axis, ...]


def _widest_ranges(cases: Iterable[Case]) -> dict[str, Size | Dims]:
    """A limit may depend on another draw, and a draw on a choice, so one case does not tell."""
    ranges: dict[str, Size | Dims] = {}
    for name, one in (item for case in cases for item in case.ranges.items()):
        known = ranges.get(name)
        if isinstance(one, Size) and isinstance(known, Size):
            high = None if one.high is None or known.high is None else max(one.high, known.high)
            ranges[name] = Size(min(one.low, known.low), high, min(one.step, known.step))
        elif isinstance(one, Size | Dims):
            ranges.setdefault(name, one)
    return ranges


def _axes_at_rank(ranges: Mapping[str, Size | Dims], rank: int) -> tuple[_Axis, ...]:
    axes = []
    for name, one in ranges.items():
        if isinstance(one, Size):
            axes.append(_Axis(name, None, one))
        else:
            axes += [_Axis(name, at, Size(1, None, 1)) for at in range(min(max(rank, one.min_rank), one.max_rank))]
    return tuple(axes)


def _groups(ranges: Mapping[str, Size | Dims]) -> list[_Group]:
    """At each rank, every pair of sizes and all of them. The last two sizes of the lowest rank come first."""
    groups = []
    for rank in range(1, max([1, *(one.max_rank for one in ranges.values() if isinstance(one, Dims))]) + 1):
        axes = _axes_at_rank(ranges, rank)
        long = tuple(axis for axis in axes if axis.most > _TILE)
        together = [*reversed(list(itertools.combinations(long, 2))), long, axes]
        groups += [_Group(axes, large) for large in together if len(large) > 1]
    return list(dict.fromkeys(groups))


def _near(most: int, manner: _Manner, numbers: random.Random) -> int:
    if manner is not _Manner.WHOLE:
        return min(most, numbers.randint(most * 4 // 5, most) | 1)
    tile = 1 << max(0, most.bit_length() - 2)
    return most // tile * tile


def _values(group: _Group, manner: _Manner, work: float, numbers: random.Random) -> dict[str, Any]:
    # The others start at 2, so that their strides count.
    sizes = {axis: axis.size.fit(2) for axis in group.axes if axis not in group.large}

    def room() -> float:
        return work * (2 if manner is _Manner.WIDE else 1) / max(1, math.prod(sizes.values()))

    # What a bounded size cannot use goes to those after it.
    for done, axis in enumerate(sorted(group.large, key=lambda axis: axis.most)):
        left = len(group.large) - done
        longest = _LONGEST if manner is not _Manner.WIDE else _WIDEST if left == 1 else _ROWS
        sizes[axis] = axis.size.fit(_near(max(2, int(min(room() ** (1 / left), longest, axis.most))), manner, numbers))
    if manner is _Manner.EQUAL:
        least = min(sizes[axis] for axis in group.large)
        sizes |= {axis: axis.size.fit(least) for axis in group.large}
    for axis in numbers.sample(group.axes, len(group.axes)):
        if axis not in group.large:
            most = int(min(sizes[axis] * room(), axis.most, _TILE))
            sizes[axis] = axis.size.fit(numbers.randint(sizes[axis], max(sizes[axis], most)))
    values: dict[str, Any] = {}
    for axis in group.axes:
        values[axis.name] = sizes[axis] if axis.dimension is None else (*values.get(axis.name, ()), sizes[axis])
    return values


def spanning_values(
    earlier: Sequence[Case], elements: int, fixed: Mapping[str, Any], seed: int
) -> list[dict[str, Any]]:
    """The sizes of each case. `elements` is the largest tensor of the first earlier case, and tells what sizes cost."""
    groups = _groups({name: one for name, one in _widest_ranges(earlier).items() if name not in fixed})
    if not groups:
        return []
    first = Case(earlier[0].values, {name: one for name, one in earlier[0].ranges.items() if name not in fixed})
    work = min(_MOST_WORK, _ELEMENTS * math.prod(first.sizes) / max(1, elements))
    numbers = random.Random(f"{seed} spanning")
    others = numbers.sample(groups[1:], len(groups) - 1)
    wanted = [(groups[0], manner) for manner in _Manner]
    wanted += [(group, manner) for manner in (_Manner.RAGGED, _Manner.WHOLE) for group in others]
    return [_values(group, manner, work, numbers) for group, manner in wanted[:MOST_CASES]]
