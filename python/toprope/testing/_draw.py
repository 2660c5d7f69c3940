"""Cases: the named sizes and choices that make one, how they are generated, and how they are made smaller."""

import math
import random
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
Shape = tuple[int, ...]

# Around the sizes at which kernels change course: a 32-byte block, a 256-byte repeat, a fractal, usual tiles, 255
# repeats, 8, 40 and 48 cores, 16-bit counts, and several tiles on each core. Any prefix is a fair sample.
_LADDER = (
    *(16384, 1, 33, 4097, 100_003, 256, 17, 1000, 7, 65, 8193, 48 * 8192 + 1, 2, 255, 15, 2049, 31, 129, 65537, 3),
    *(64, 1023, 9, 40 * 32 + 1, 16, 255 * 64 + 1, 63, 257, 8, 48 * 32 - 1, 32, 4095, 127, 255 * 128 + 1, 2048, 520),
    *(8 * 2048 + 32, 513, 40 * 256, 1_000_003),
)
LADDER_CASES = len(_LADDER)
_MOST_ELEMENTS = 1 << 21  # the product of a case's sizes
_LONGEST_OF_SEVERAL = 65537
_ALIGNED = 128
# Of one input. Sizes alone do not bound it: one may stand for two dimensions, or multiply a constant.
_LARGEST_INPUT = 1 << 23
_MOST_HALVINGS = 20


class TooLarge(BaseException):
    """The case must be drawn again with smaller sizes. It is no Exception, so that a reference cannot catch it."""


@dataclass(frozen=True)
class Size:
    low: int
    high: int | None
    step: int

    def fit(self, value: Any) -> int:
        size = -(-max(int(value), self.low) // self.step) * self.step
        return size if self.high is None else min(size, self.high // self.step * self.step)

    def smaller(self, size: int) -> Iterator[int]:
        """Small and likely sizes, rising; then steps down that keep the remainder, which a tail bug depends on."""
        edges = ((1 << bits) + nudge for bits in range(5, size.bit_length()) for nudge in (-1, 0, 1))
        steps = (size - (self.step << bits) for bits in reversed(range(size.bit_length())))
        for candidate in (*range(self.low, self.low + 18 * self.step, self.step), *edges, *steps):
            if candidate >= self.low and self.fit(candidate) < size:
                yield self.fit(candidate)


@dataclass(frozen=True)
class Dims:
    min_rank: int
    max_rank: int

    def fit(self, value: Any) -> Shape:
        return tuple(map(int, value)) if isinstance(value, tuple | list) else (int(value),)

    def smaller(self, shape: Shape) -> Iterator[Shape]:
        if len(shape) > self.min_rank:
            yield from (shape[:axis] + shape[axis + 1 :] for axis in range(len(shape)))
            if len(shape) > 1:
                yield (*shape[:-2], shape[-2] * shape[-1])
        for axis, size in enumerate(shape):
            yield from ((*shape[:axis], less, *shape[axis + 1 :]) for less in Size(1, None, 1).smaller(size))


@dataclass(frozen=True)
class Choice:
    options: tuple[Any, ...]

    def fit(self, value: Any) -> Any:
        return value if value in self.options else self.options[0]

    def smaller(self, value: Any) -> Iterator[Any]:
        yield from self.options[: self.options.index(value)]


@dataclass(frozen=True)
class Case:
    """What was drawn, by name. With the seed, it decides every input."""

    values: dict[str, Any]
    ranges: dict[str, Size | Dims | Choice]

    def __str__(self) -> str:
        return " ".join(f"{name}={value!r}".replace(", ", ",") for name, value in self.values.items())

    @property
    def sizes(self) -> list[int]:
        shapes = (one.fit(self.values[name]) for name, one in self.ranges.items() if not isinstance(one, Choice))
        return [math.prod(shape) if isinstance(shape, tuple) else shape for shape in shapes]


class Plan:
    """Generates case `index`. One of its `size_count` sizes climbs the ladder, and the others share what is left.

    Sizes that are `given` take the place of those. Each is then halved so many times.
    """

    def __init__(
        self, seed: int, index: int, size_count: int, given: Mapping[str, Any] | None = None, halvings: int = 0
    ) -> None:
        self.given = given or {}
        self._halvings = halvings
        self._random = random.Random(f"{seed} {index}")
        self._index = index
        self._count = max(size_count, 1)
        self._drawn = 0
        self._lead = _LADDER[index] if index < len(_LADDER) else self._any_size()
        if size_count > 1:
            self._lead = _ALIGNED if index == 0 else self._lead % (_LONGEST_OF_SEVERAL + 1) or 1
        self._room = _MOST_ELEMENTS // self._lead

    def _any_size(self) -> int:
        size = int(2 ** self._random.uniform(0, 19))
        unit = 1 << self._random.randrange(3, 13)
        return max(1, size // unit * unit + self._random.choice((-1, 0, 1))) if size > 2 * unit else size

    def _within(self, most: float) -> int:
        size = self._random.choice([size for size in _LADDER if size <= max(1, most)])
        self._room //= size
        return size

    def halved(self, size: int) -> int:
        """An odd size stays odd, and a small one as it is."""
        return max(size >> self._halvings | size & 1, min(size, 2))

    def admit(self, elements: int) -> None:
        if elements > (_MOST_ELEMENTS if self.given else _LARGEST_INPUT) and self._halvings < _MOST_HALVINGS:
            raise TooLarge

    def size(self) -> int:
        position, self._drawn = self._drawn, self._drawn + 1
        if self._index == 0 or position == self._index % self._count:
            return self._lead
        others_left = self._count - position - (position < self._index % self._count)
        return self._within(min(2049, self._room ** (1 / max(1, others_left))))

    def shape(self, dims: Dims) -> Shape:
        rank = max(dims.min_rank, min(1, dims.max_rank))
        if self._index % 3 == 2:
            rank = self._random.randint(rank, dims.max_rank)
        if rank == 0:
            return ()
        last = self.size()
        return (*(8 if self._index == 0 else self._within(min(17, self._room // 8)) for _ in range(rank - 1)), last)

    def choice(self, options: Sequence[T]) -> T:
        return options[0] if self._index == 0 else self._random.choice(options)


class Draw:
    """What a reference's NAME_case function is given. Everything that varies between cases must come from it."""

    def __init__(self, types: Mapping[str, Any], seed: int, fixed: Mapping[str, Any], plan: Plan | None) -> None:
        self.case = Case({}, {})
        self._types = types
        self._seed = seed
        self._fixed = fixed
        self._plan = plan

    def _draw(self, name: str, among: Size | Dims | Choice, generate: Callable[[Plan], Any], least: Any) -> Any:
        if name not in self.case.values:
            value = least if self._plan is None else generate(self._plan)
            self.case.values[name] = among.fit(self._fixed.get(name, value))
            self.case.ranges[name] = among
        return self.case.values[name]

    def size(self, name: str, low: int = 1, high: int | None = None, multiple_of: int = 1) -> int:
        """A size, often just beside one that suits the hardware."""
        among = Size(low, high, multiple_of)
        if low < 0 or multiple_of < 1 or among.fit(low) < low:
            raise ValueError(f"no size {name} is from {low} to {high}, and a multiple of {multiple_of}")

        def generate(plan: Plan) -> int:
            if name in plan.given:
                return plan.halved(plan.given[name])
            size = plan.size()
            # Wrapping keeps a ragged size ragged, where stopping at `high` would not.
            return plan.halved(size if high is None or size <= high else low + (size - low) % (high - low + 1))

        return int(self._draw(name, among, generate, low))

    def shape(self, name: str = "shape", min_rank: int = 1, max_rank: int = 4) -> Shape:
        """A shape. Its last dimension is drawn as a size is, and in some cases several are large."""
        if not 0 <= min_rank <= max_rank:
            raise ValueError(f"no shape {name} has from {min_rank} to {max_rank} dimensions")
        among = Dims(min_rank, max_rank)

        def generate(plan: Plan) -> Shape:
            given = plan.given.get(name)
            is_usable = given is not None and min_rank <= len(given) <= max_rank
            return tuple(map(plan.halved, plan.given[name] if is_usable else plan.shape(among)))

        return tuple(self._draw(name, among, generate, (1,) * min_rank))

    def choice(self, name: str, options: Sequence[T]) -> T:
        """One of some plain values, of which the first is the simplest."""
        among = Choice(tuple(tuple(one) if isinstance(one, list) else one for one in options))
        if not among.options:
            raise ValueError(f"the choice {name} has no options")
        chosen: T = self._draw(name, among, lambda plan: plan.choice(among.options), among.options[0])
        return chosen

    def dtype(self, name: str) -> np.dtype[Any]:
        """The type that an input or output has in this case."""
        if name not in self._types:
            raise ValueError(f"there is no input {name}; there are {', '.join(self._types)}")
        dtype: np.dtype[Any] = self._types[name]
        return dtype

    def generator(self, name: str) -> np.random.Generator:
        """Random numbers that are the same whenever the case is."""
        return np.random.default_rng([self._seed, zlib.crc32(name.encode())])

    def array(
        self, name: str, shape: int | Sequence[int], low: float | None = None, high: float | None = None
    ) -> np.ndarray[Any, Any]:
        """Values for the input `name`, spread evenly from `low` to `high`. For a dynamic input, add `[i]` to it."""
        dtype, numbers = self.dtype(name.partition("[")[0]), self.generator(name)
        if self._plan is not None:
            self._plan.admit(math.prod(map(int, np.ravel(shape))))
        usual = {"b": (0, 1), "u": (0, 100), "i": (-50, 50)}.get(dtype.kind, (-2, 2))
        width = usual[1] - usual[0]
        if low is None:
            low = usual[0] if high is None or high > usual[0] else high - width
        if high is None:
            high = usual[1] if low < usual[1] else low + width
        if dtype.kind in "biu":
            return numbers.integers(math.ceil(low), math.floor(high), shape, dtype, endpoint=True)
        values: Any = numbers.uniform(low, high, shape)
        if dtype.kind == "c":
            values = values + 1j * numbers.uniform(low, high, shape)
        return np.asarray(values).astype(dtype)


def shrink(case: Case, still_fails: Callable[[dict[str, Any]], Case | None], fixed: Mapping[str, Any]) -> Case:
    """Makes one value smaller at a time, until none can be. `still_fails` gives the case that the values make."""
    seen = {str(case)}
    while True:
        before = case
        for name in [name for name in case.values if name not in fixed]:
            while name in case.values:
                tries = ({**case.values, name: value} for value in case.ranges[name].smaller(case.values[name]))
                smaller = next((one for one in map(still_fails, tries) if one and str(one) not in seen), None)
                if smaller is None:
                    break
                seen.add(str(case := smaller))
        if case is before:
            return case
