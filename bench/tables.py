"""Results as Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean, median

from bench.jobs import JOBS, MEAN_TARGET
from bench.machine import Measure


@dataclass
class Series:
    """One tool's runs of one job. A single failure voids them all."""

    runs: list[Measure] = field(default_factory=list)
    failure: str = ""

    def median(self, quantity: str = "seconds") -> float:
        return median(getattr(run, quantity) for run in self.runs)


Results = Mapping[str, Mapping[str, Series]]


def markdown(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def seconds(value: float) -> str:
    return f"{value:.{3 if value < 0.1 else 2 if value < 10 else 1}f} s"


def size(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.0f} kB"


def memory(count: float) -> str:
    return f"{count / 2**20:.0f} MiB"


def comparison(results: Results, tools: Sequence[str]) -> str:
    rows = []
    ratios = []
    for job, by_tool in results.items():
        times = {tool: series.median() for tool, series in by_tool.items() if not series.failure}
        cells = [seconds(times[tool]) if tool in times else "failed" for tool in tools]
        ours = times.pop("skillpm", None)
        ratio = min(times.values()) / ours if ours and times else None
        ratios.append(ratio)
        rows.append([JOBS[job].title, *cells, *_judged(ratio, JOBS[job].target)])
    if len(results) == len(JOBS):
        mean = geometric_mean(ratios) if all(ratios) else None
        rows.append(["geometric mean", *[""] * len(tools), *_judged(mean, MEAN_TARGET)])
    return markdown(["job", *tools, "fastest peer / skillpm", "target"], rows)


def details(results: Results) -> str:
    rows = [
        [
            job,
            tool,
            len(series.runs),
            seconds(series.median()),
            " to ".join(seconds(pick(run.seconds for run in series.runs)) for pick in (min, max)),
            seconds(series.median("cpu_seconds")),
            f"{series.median('requests'):g}",
            size(series.median("bytes")),
            memory(series.median("peak_bytes")),
        ]
        for job, by_tool in results.items()
        for tool, series in by_tool.items()
        if not series.failure
    ]
    head = ["job", "tool", "runs", "median", "range", "CPU", "requests", "downloaded", "peak memory"]
    return markdown(head, rows)


def _judged(ratio: float | None, target: float) -> list[str]:
    if ratio is None:
        return ["", f"{target:g}x"]
    return [f"{ratio:.2f}x", f"{target:g}x, {'met' if ratio >= target else 'missed'}"]
