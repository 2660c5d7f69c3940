"""How every benchmark times its actions."""

import statistics
import time
from collections.abc import Callable, Sequence

Action = Callable[[], object]
# The idle threads of PyTorch and OpenBLAS spin for a while.
PAUSE_SECONDS = 0.2


def medians(
    actions: Sequence[Action], rounds: int, calls: int = 1, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Seconds per call, after one to warm up. The actions take turns, so that a busy machine slows them alike."""
    samples: list[list[float]] = [[] for _ in actions]
    for _ in range(rounds):
        for action, times in zip(actions, samples, strict=True):
            time.sleep(PAUSE_SECONDS)
            action()
            start = clock()
            for _ in range(calls):
                action()
            times.append((clock() - start) / calls)
    return [statistics.median(times) for times in samples]
