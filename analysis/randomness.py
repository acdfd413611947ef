"""Random numbers for kernels: SplitMix64, with its state in an array, so that threads never share one."""

import numpy as np
from numpy.typing import NDArray

from .compiling import kernel

RandomState = NDArray[np.uint64]


def random_state(seed: int, *stream: int) -> RandomState:
    """Return the state for `seed`. Each `stream` (a run's or a block's index) gives independent numbers."""
    return np.random.SeedSequence(seed, spawn_key=stream).generate_state(1, np.uint64).astype(np.uint64)


@kernel
def next_bits(state: RandomState) -> np.uint64:
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def next_below(state: RandomState, bound: int) -> int:
    """Draw an integer from 0 up to, but not including, `bound`, which must be below 2**32."""
    return int(np.int64(((next_bits(state) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)))


@kernel
def next_uniform(state: RandomState) -> float:
    """Draw a float strictly between 0 and 1."""
    return (float(next_bits(state) >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def shuffle(state: RandomState, items: NDArray[np.int32]) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = next_below(state, last + 1)
        items[last], items[other] = items[other], items[last]
