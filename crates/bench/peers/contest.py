"""Timing pointmill and its peers on one workload, once their answers agree."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Peer:
    """Another library or program, set up for one workload."""

    name: str
    version: str
    run: Callable[[], Any]
    """One call. It returns when the result is complete."""
    check: Callable[[Any], None]
    """Raises Disagreement unless that result is pointmill's."""
    is_plain: bool = False
    """Whether it is a program written for this one task, and not a library."""


@dataclass(frozen=True)
class Contest:
    """One workload: how to time pointmill, given a number of runs, and whom against."""

    name: str
    time_ours: Callable[[int], float]
    peers: Sequence[Peer]


class Disagreement(Exception):
    """A peer's answer is not pointmill's."""


def expect_equal(what: str, theirs: ArrayLike, ours: ArrayLike) -> None:
    if not np.array_equal(theirs, ours):
        raise Disagreement(f"{what}: {theirs!r} against pointmill's {ours!r}")


def median_ms(run: Callable[[], object], runs: int) -> float:
    """The median time of warm calls. As for pointmill, a result is freed off the clock."""
    run()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        del result
    return 1e3 * statistics.median(times)


def hold(contest: Contest, runs: int, rounds: int) -> dict[str, Any]:
    """Each side's best median. They take turns, so a busy spell cannot fall on one alone."""
    for peer in contest.peers:
        peer.check(peer.run())
    turns = [
        [contest.time_ours(runs), *(median_ms(peer.run, runs) for peer in contest.peers)]
        for _ in range(rounds)
    ]
    ours, *theirs = np.min(turns, axis=0).tolist()
    peers = {
        peer.name: {"ms": ms, "version": peer.version, "plain": peer.is_plain}
        for peer, ms in zip(contest.peers, theirs, strict=True)
    }
    return {"name": contest.name, "ours_ms": ours, "peers": peers}
