"""Reading the recorded figures, and setting each workload beside its fastest peer."""

import json
from dataclasses import dataclass
from typing import Any

from ours import ROOT

RESULTS = ROOT / "bench-data" / "results"
WORKLOADS = json.loads((ROOT / "bench-data" / "workloads.json").read_text())

Figures = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Run:
    """One file of results. It is empty if that run has not been recorded."""

    device: str
    commit: str | None
    workloads: Figures


@dataclass(frozen=True)
class Standing:
    workload: str
    ours_ms: float
    peer: str
    peer_ms: float
    is_quoted: bool = False
    """Whether the peer's time comes from a separate run."""
    is_plain: bool = False
    """Whether the peer is a program written for this one task, and not a library."""

    @property
    def ratio(self) -> float:
        return self.peer_ms / self.ours_ms


def read(name: str) -> Run:
    path = RESULTS / f"{name}.json"
    if not path.exists():
        return Run("", None, {})
    run = json.loads(path.read_text())
    return Run(run["device"], run.get("commit"), run["workloads"])


def measured(name: str, ours_ms: float, figures: dict[str, Any]) -> list[Standing]:
    peers = figures.get("peers", {}).items()
    return [
        Standing(name, ours_ms, peer, theirs["ms"], is_plain=theirs.get("plain", False))
        for peer, theirs in peers
    ]


def fastest(standings: list[Standing]) -> Standing:
    return min(standings, key=lambda standing: standing.peer_ms)


def on_cpu() -> list[Standing]:
    workloads = read("peers-cpu").workloads.items()
    return [fastest(measured(name, figures["ours_ms"], figures)) for name, figures in workloads]


def rivals_on_gpu() -> dict[str, list[Standing]]:
    """Each workload that CUDA ran, against all its rivals, of which it may have none.

    A quoted time counts unless that same rival was run beside us.
    """
    ours, beside = read("h100").workloads, read("peers-gpu").workloads
    standings = {}
    for workload in WORKLOADS:
        name = workload["name"]
        if "gpu" in workload and (ms := ours.get(name, {}).get("cuda_ms")):
            rivals = {each.peer: each for each in measured(name, ms, beside.get(name, {}))}
            for rival in workload["gpu"].get("rivals", []):
                quoted = Standing(name, ms, rival["name"], rival["ms"], True, "plain" in rival)
                rivals.setdefault(quoted.peer, quoted)
            standings[name] = list(rivals.values())
    return standings


def on_gpu() -> list[Standing]:
    return [fastest(rivals) for rivals in rivals_on_gpu().values() if rivals]


def number(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
