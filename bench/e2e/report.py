"""The table, and the comparisons below it."""

from __future__ import annotations

from typing import Any, Callable, Dict

Result = Dict[str, Any]

MIB = 1 << 20
NAME_WIDTH = 22

# Two lines of heading, and the cell.
COLUMNS: list[tuple[str, str, Callable[[Result], str]]] = [
    ("p50", "us", lambda r: f"{r['latency_us']['p50']:.0f}"),
    ("p99", "us", lambda r: f"{r['latency_us']['p99']:.0f}"),
    ("max", "us", lambda r: f"{r['latency_us']['max']:.0f}"),
    ("publish", "p50 us", lambda r: f"{r['publish_us']['p50']:.0f}"),
    ("wait", "p50 us", lambda r: str(r["gpu_wait_us"]["p50"])),
    ("daemon", "CPU us", lambda r: f"{r['daemon_cpu_us']:.0f}"),
    ("total", "CPU us", lambda r: f"{r['total_cpu_us']:.0f}"),
    ("RSS", "MiB", lambda r: f"{r['resident_bytes'] / MIB:.0f}"),
    ("rings", "MiB", lambda r: f"{r['ring_bytes'] / MIB:.0f}"),
    ("beyond", "MiB", lambda r: f"{r['beyond_rings_bytes'] / MIB:.0f}"),
    ("camera", "drops", lambda r: str(r["camera_drops"])),
    ("", "skipped", lambda r: str(r["skipped"]) if r["design"] == "framecast" else "-"),
    ("frames", "missing", lambda r: str(r["frames_expected"] - r["frames_received"])),
    ("frames", "due", lambda r: str(r["frames_expected"])),
    ("conv. a", "frame", lambda r: f"{r['conversions_a_frame']:.2f}"),
    ("first", "ms", lambda r: f"{r['first_frame_ms']:.0f}"),
    ("", "capture", lambda r: str(r["capture"])),
]

# The figure, the row above the line and the row below it.
RATIOS = [
    ("p50", "gpu-naive", "gpu-host"),
    ("p50", "gpu-naive", "gpu-copy"),
    ("p50", "gpu-npp", "gpu-host"),
    ("p50", "gpu-npp", "gpu-copy"),
    ("p50", "gpu-host", "gpu-floor"),
    ("p50", "gpu-registered", "gpu-host"),
    ("p50", "gpu-registered", "gpu-lent"),
    ("conversions_a_frame", "gpu-subs-32", "gpu-subs-1"),
    *(
        (figure, peer, ours)
        for peer, ours in (
            ("cpu-gstreamer", "cpu-host"),
            ("cpu-gstreamer", "cpu-one-thread"),
            ("cpu-gstreamer-threads", "cpu-host"),
            ("cpu-zeromq", "cpu-host"),
        )
        for figure in ("p50", "total_cpu_us")
    ),
    ("publish", "cpu-libyuv", "cpu-one-thread"),
    ("publish", "cpu-one-thread", "cpu-floor"),
]
FIGURES: dict[str, tuple[str, Callable[[Result], float]]] = {
    "p50": ("p50 latency", lambda r: r["latency_us"]["p50"]),
    "publish": ("p50 time to publish", lambda r: r["publish_us"]["p50"]),
    "total_cpu_us": ("total CPU", lambda r: r["total_cpu_us"]),
    "conversions_a_frame": ("conversions", lambda r: r["conversions_a_frame"]),
}


def line_of(name: str, cells: list[str]) -> str:
    return name.ljust(NAME_WIDTH) + "".join(f" {cell:>7}" for cell in cells)


def heading() -> str:
    return line_of("", [c[0] for c in COLUMNS]) + "\n" + line_of("row", [c[1] for c in COLUMNS])


def table_line(result: Result) -> str:
    if result["outcome"] != "ok":
        return f"{result['id']:{NAME_WIDTH}} {result['outcome']}: {result['reason']}"
    cells = []
    for _, _, cell in COLUMNS:
        try:
            cells.append(cell(result))
        except KeyError:
            cells.append("-")
    return line_of(result["id"], cells)


def compare(results: list[Result]) -> list[Result]:
    """Each comparison whose rows have both run."""
    done = {result["id"]: result for result in results if result["outcome"] == "ok"}
    comparisons = []
    for figure, above, below in RATIOS:
        name, read = FIGURES[figure]
        if above in done and below in done and read(done[below]) > 0:
            ratio = read(done[above]) / read(done[below])
            comparisons.append(
                {"what": f"{name}, {above} / {below}", "value": round(ratio, 2), "unit": "times"}
            )
    if "gpu-subs-1" in done and "gpu-subs-32" in done:
        one, many = done["gpu-subs-1"], done["gpu-subs-32"]
        each = (many["daemon_cpu_us"] - one["daemon_cpu_us"]) / (many["subscribers"] - one["subscribers"])
        what = "daemon CPU a frame for each extra subscriber"
        comparisons.append({"what": what, "value": round(each, 1), "unit": "us"})
    return comparisons
