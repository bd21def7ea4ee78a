"""Times what the Python package adds to the library, against its targets. Needs a quiet machine.

PYTHONPATH=build/src/python python3 bench/python_speed.py
"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pbmpm
from pbmpm._library import library


def block(cells: int, **keys: Any) -> dict[str, Any]:
    """A cube of water, of 8 particles a cell, in the corner of a tank twice as long."""
    return {
        "grid": {"min": [0, 0, 0], "max": [2, 1, 1], "cell_size": 1 / cells},
        "spawns": [{"min": [0, 0, 0], "max": [1, 1, 1]}],
        "duration": 1,
    } | keys


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def step_overhead() -> float:
    """Microseconds: steps called one by one, less those of a copy in the library's loop."""
    steps, rate = 2000, 1000
    sim = pbmpm.Simulation(block(2, solver={"method": "pbf", "rate": rate}), threads=1)

    def difference() -> float:
        other, end = sim.copy(), sim.time + steps / rate
        loop, unlimited = library().pbmpm_sim_advance, ctypes.c_double(1e9)
        inside = seconds(lambda: loop(other._handle, end, unlimited, None))
        began = time.perf_counter()
        for _ in range(steps):
            sim.step()
        return (time.perf_counter() - began - inside) / steps

    return 1e6 * statistics.median(difference() for _ in range(15))


def reading_time(threads: int | None) -> float:
    """Milliseconds for a million positions, into a new array."""
    sim = pbmpm.Simulation(block(50), backend="cpu", threads=threads)
    sim.advance(0.05)
    return 1e3 * statistics.median(seconds(lambda: sim.field("position")) for _ in range(15))


def gains_of_two_threads() -> tuple[float, float]:
    """The median, and the ratio of the quickest times, which other work disturbs less."""
    start = pbmpm.Simulation(block(16), backend="cpu", threads=1)

    def work(sim: pbmpm.Simulation) -> None:
        for _ in range(60):
            sim.step()

    def times(pool: ThreadPoolExecutor) -> tuple[float, float]:
        sims = [start.copy() for _ in range(4)]
        in_turn = seconds(lambda: list(map(work, sims[:2])))
        return in_turn, seconds(lambda: list(pool.map(work, sims[2:])))

    with ThreadPoolExecutor(2) as pool:
        rounds = [times(pool) for _ in range(15)]
    in_turn, together = map(min, zip(*rounds, strict=True))
    return statistics.median(one / other for one, other in rounds), in_turn / together


def main() -> int:
    overhead, (gain, quickest) = step_overhead(), gains_of_two_threads()
    reading, alone = reading_time(None), reading_time(1)
    rows = [
        (f"A call to step adds {overhead:.2f} us", "under 5", overhead < 5),
        (
            f"A million positions: {reading:.1f} ms ({alone:.1f} on a thread)",
            "under 10",
            max(reading, alone) < 10,
        ),
        (
            f"Two Python threads: {gain:.2f} times as fast ({quickest:.2f} at best)",
            "at least 1.8",
            gain >= 1.8,
        ),
    ]
    for text, target, is_met in rows:
        print(f"{text:60}{target:14}{'met' if is_met else 'MISSED'}")
    return 0 if all(is_met for *_, is_met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
