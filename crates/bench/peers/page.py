"""Filling the tables of docs/performance.md, each between a pair of comments, from the results."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import chart
import results
from on_files import MUST_RATIOS
from ours import ROOT
from results import WORKLOADS, Figures, Run, Standing, number, read

PAGE = ROOT / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")
BACKENDS = {"cuda": "CUDA", "opencl": "OpenCL"}


def table(run: Run, header: Sequence[str], rows: Iterable[Sequence[str]], *others: Run) -> str:
    """`others` are further runs that the rows draw on."""
    if not run.workloads:
        return "Not recorded."
    lines = [f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]]
    commits = dict.fromkeys(f"`{each.commit[:10]}`" for each in (run, *others) if each.commit)
    commit = f", at commit{'s' * (len(commits) > 1)} {' and '.join(commits)}" if commits else ""
    return "\n".join([*lines, "", f"Measured on: {run.device}{commit}."])


def cell(figures: Figures, name: str, key: str, unit: float = 1) -> str:
    value = figures.get(name, {}).get(key)
    return "" if value is None else number(value / unit)


def peer_name(standing: Standing) -> str:
    return standing.peer + (" †" if standing.is_quoted else "")


def against_peer(standing: Standing) -> list[str]:
    return [peer_name(standing), number(standing.peer_ms), f"{number(standing.ratio)}×"]


def fastest_library(rivals: list[Standing]) -> str:
    libraries = [rival for rival in rivals if not rival.is_plain]
    if not libraries:
        return ""
    library = results.fastest(libraries)
    if library == results.fastest(rivals):
        return "the same"
    return f"{peer_name(library)}, {number(library.peer_ms)}"


def gpu() -> str:
    run = read("h100")
    targets = {workload["name"]: workload.get("gpu") for workload in WORKLOADS}

    def row(name: str, rivals: list[Standing]) -> list[str]:
        target, ms = targets[name], run.workloads[name]["cuda_ms"]
        rival = against_peer(results.fastest(rivals)) if rivals else ["none measured", "", ""]
        missed = " (missed)" if ms > target["must_ms"] else ""
        bounds = f"{target['floor_ms']}", f"{target['must_ms']}{missed}"
        opencl = cell(run.workloads, name, "opencl_ms")
        return [f"`{name}`", number(ms), *rival, fastest_library(rivals), *bounds, opencl]

    header = ["workload", "CUDA", "fastest rival", "its time", "ratio", "fastest library"]
    rows = (row(name, rivals) for name, rivals in results.rivals_on_gpu().items())
    return table(run, [*header, "floor", "target", "OpenCL"], rows, read("peers-gpu"))


def cpu() -> str:
    targets = {w["name"]: w["cpu"]["must_ratio"] for w in WORKLOADS if "cpu" in w} | MUST_RATIOS

    def row(standing: Standing) -> list[str]:
        target = targets[standing.workload.removesuffix("-generated")]
        ours = f"`{standing.workload}`", number(standing.ours_ms)
        missed = " (missed)" if standing.ratio < target else ""
        return [*ours, *against_peer(standing), f"{target}×{missed}"]

    header = ["workload", "pointmill", "fastest peer", "its time", "ratio", "target"]
    return table(read("peers-cpu"), header, map(row, results.on_cpu()))


def variants(figures: Figures, name: str, key: str = "cuda_ms") -> dict[str, float]:
    named = ((full.partition("/"), values) for full, values in figures.items())
    return {
        variant: values[key]
        for (workload, _, variant), values in named
        if workload == name and variant and key in values
    }


def slowest_for_its_bytes(figures: Figures, name: str) -> str:
    rates = {
        full: {"cuda_ms": values["cuda_ms"] / values["moved_bytes"]}
        for full, values in figures.items()
        if "moved_bytes" in values
    }
    return slowest_variant(rates, name)


def slowest_variant(figures: Figures, name: str) -> str:
    times, usual = variants(figures, name), figures.get(name, {}).get("cuda_ms")
    if not times or not usual:
        return ""
    slowest = max(times, key=times.__getitem__)
    return f"{times[slowest] / usual:.2f}× ({slowest})"


def steepest_step(figures: Figures, name: str) -> str:
    times = sorted((int(items), ms) for items, ms in variants(figures, name).items())
    steps = [after / before for (_, before), (_, after) in pairwise(times)]
    return f"{max(steps):.2f}×" if steps else ""


def growth(figures: Figures, name: str) -> str:
    growths = (variants(figures, name, f"cuda_{what}_growth") for what in ("time", "memory"))
    return ", ".join(f"{factor:.1f}×" for factors in growths for factor in factors.values())


def other_inputs() -> str:
    run = read("h100")
    columns: dict[str, tuple[Callable[[Figures, str], str], str]] = {
        "slowest nearby input": (slowest_variant, "h100-nearby"),
        "slowest for each byte in and out": (slowest_for_its_bytes, "h100-nearby"),
        "slowest skewed input": (slowest_variant, "h100-skew"),
        "steepest doubling": (steepest_step, "h100-sweep"),
        "time and memory at 10×": (growth, "h100-growth"),
        "scratch, MiB": (lambda all_, name: cell(all_, name, "cuda_scratch_bytes", 2**20), "h100"),
    }
    runs = {file: read(file) for _, file in columns.values()}
    recorded = {title: (show, runs[file].workloads) for title, (show, file) in columns.items()}
    names = [w["name"] for w in WORKLOADS if "gpu" in w and w["name"] in run.workloads]
    cells = {
        title: [show(figures, n) for n in names] for title, (show, figures) in recorded.items()
    }
    cells = {title: column for title, column in cells.items() if any(column)}
    rows = ([f"`{name}`", *row] for name, *row in zip(names, *cells.values(), strict=True))
    return table(run, ["workload", *cells], rows, *runs.values())


def by_backend(run: Run, first: str, labels: dict[str, str], columns: dict[str, str]) -> str:
    """A row for each of `labels`, and each of `columns` for each backend."""
    keys = {f"{b}_{c}": f"{BACKENDS[b]} {columns[c]}" for b in BACKENDS for c in columns}
    rows = ([labels[name], *(cell(run.workloads, name, key) for key in keys)] for name in labels)
    return table(run, [first, *keys.values()], rows)


def transfers() -> str:
    run = read("h100-transfers")
    sizes = sorted(int(name.removesuffix("-mib")) for name in run.workloads if "-mib" in name)
    titles = {"upload": "upload", "copy_to": "download", "download": "to a new array"}
    columns = {f"{key}_gb_per_s": title for key, title in titles.items()}
    return by_backend(run, "array", {f"{size}-mib": f"{size} MiB" for size in sizes}, columns)


def first_call() -> str:
    run = read("h100-first-call")
    columns = {"first_ever_ms": "first ever", "later_process_ms": "later"}
    return by_backend(run, "operation", {n: n.split("-")[0] for n in run.workloads}, columns)


def threads() -> str:
    run = read("h100-threads")
    keys = {key for figures in run.workloads.values() for key in figures}
    counts = sorted(int(match[1]) for key in keys if (match := re.fullmatch(r"cpu/(\d+)_ms", key)))

    def row(name: str) -> list[str]:
        times = [run.workloads[name][f"cpu/{count}_ms"] for count in counts]
        return [f"`{name}`", *map(number, times), f"{times[0] / times[-1]:.1f}×"]

    return table(run, ["threads", *map(str, counts), "speed-up"], map(row, run.workloads))


TABLES = {show.__name__: show for show in (gpu, cpu, other_inputs, transfers, first_call, threads)}


def rewrite() -> None:
    pattern = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    text = PAGE.read_text(encoding="utf-8")
    text = pattern.sub(lambda match: f"{match[1]}\n{TABLES[match[2]]()}\n\n{match[3]}", text)
    PAGE.write_text(text, encoding="utf-8")
    panels = {
        f"CUDA: {read('h100').device}": results.on_gpu(),
        f"CPU: {read('peers-cpu').device}": results.on_cpu(),
    }
    CHART.write_text(chart.draw(panels), encoding="utf-8")
