"""Times frames from capture to subscriber processes, through framecastd and through its peers."""

from __future__ import annotations

import argparse
import fnmatch
import json
import re
import resource
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from chart import draw
from clip import SMALLEST_SIDE, Clip, make_clip
from machine import describe_gpu, describe_hardware, describe_versions, memory_bytes
from measure import measure
from report import compare, heading, table_line
from rows import MOST_FPS, FailedError, Row, Settings, SkippedError, all_rows

MANY_ON_A_CARD, MANY_ON_A_BOARD, MOST_CAMERAS = 96, 8, 128


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)[xX](\d+)", text)
    sides = (int(match[1]), int(match[2])) if match else (0, 0)
    if sides[0] % 2 or not all(SMALLEST_SIDE <= side <= 8192 for side in sides):
        raise argparse.ArgumentTypeError(
            f"give WIDTHxHEIGHT, from {SMALLEST_SIDE} to 8192, with an even width"
        )
    return sides


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench.sh", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--build", type=Path, default=Path("build"), metavar="DIR", help="holds bin and bench-bin")
    add("--list", action="store_true", help="name the rows, and run nothing")
    add("--only", nargs="+", action="extend", metavar="ROW", help="ids or globs, such as 'cpu-*'")
    add("--seconds", type=float, help="of each row's window; --list gives the defaults")
    add("--size", type=parse_size, default="1920x1080", help="default: %(default)s")
    add("--fps", type=int, default=60, help="default: %(default)s")
    add("--backend", choices=["auto", "cuda", "cpu"], default="auto", help="cuda or cpu: only its rows")
    add("--memory", choices=["auto", "managed", "pinned"], default="auto", help="the daemon's key")
    add("--many", type=int, metavar="N", help="cameras of gpu-many; default: 96, or 8 on an integrated GPU")
    add("--json", type=Path, metavar="FILE", help="write the results there too")
    add("--chart", type=Path, metavar="FILE", help="run nothing, and print this JSON file as an SVG chart")
    arguments = parser.parse_args()
    for name, least, most in (("seconds", 0.1, 3600), ("fps", 1, MOST_FPS), ("many", 1, MOST_CAMERAS)):
        value = getattr(arguments, name)
        if value is not None and not least <= value <= most:
            parser.error(f"--{name} must be from {least} to {most}")
    if arguments.only:
        ids = [row.id for row in all_rows(MANY_ON_A_CARD)]
        patterns = [pattern for word in arguments.only for pattern in word.split(",")]
        for pattern in patterns:
            if not fnmatch.filter(ids, pattern):
                parser.error(f"no row matches {pattern!r}; there are: {', '.join(ids)}")
        arguments.only = list(dict.fromkeys(name for p in patterns for name in fnmatch.filter(ids, p)))
    return arguments


def chosen_rows(arguments: argparse.Namespace, many: int) -> list[Row]:
    return [
        row
        for row in all_rows(arguments.many or many)
        if arguments.backend in ("auto", row.backend) and (not arguments.only or row.id in arguments.only)
    ]


def run_row(row: Row, settings: Settings, clip: Clip, no_gpu: str | None) -> dict[str, Any]:
    result = {
        key: getattr(row, key) for key in ("id", "title", "design", "backend", "cameras", "subscribers")
    }
    try:
        if row.backend == "cuda" and no_gpu:
            raise FailedError(no_gpu) if settings.backend == "cuda" else SkippedError(no_gpu)
        need, free = row.bytes_needed(settings), memory_bytes("MemAvailable")
        if need > free * 3 // 4:
            raise SkippedError(f"it needs {need >> 20} MiB, over three quarters of the {free >> 20} MiB free")
        return {**result, "outcome": "ok", **measure(row, settings, clip)}
    except SkippedError as reason:
        return {**result, "outcome": "skipped", "reason": str(reason)}
    except (FailedError, OSError) as cause:
        return {**result, "outcome": "failed", "reason": str(cause)}


def run(arguments: argparse.Namespace) -> int:
    width, height = arguments.size
    build = arguments.build.resolve()
    settings = Settings(
        build, width, height, arguments.fps, arguments.backend, arguments.memory, arguments.seconds
    )
    gpu, no_gpu = None, None
    if any(row.backend == "cuda" for row in chosen_rows(arguments, MANY_ON_A_CARD)):
        try:
            gpu = describe_gpu(build)
        except OSError as error:
            no_gpu = f"no GPU: {error}"
    rows = chosen_rows(arguments, MANY_ON_A_BOARD if gpu and gpu["integrated"] else MANY_ON_A_CARD)
    options = {
        key: getattr(arguments, key) for key in ("fps", "backend", "memory", "seconds", "many", "only")
    }
    report: dict[str, Any] = {
        "date": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "hardware": describe_hardware(gpu),
        "versions": describe_versions(build),
        "options": {"size": f"{width}x{height}", **options},
        "rows": [],
        "comparisons": [],
    }

    def save() -> None:
        if arguments.json:
            arguments.json.write_text(json.dumps(report, indent=1) + "\n")

    save()  # A path that cannot be written should fail now.
    hardware = report["hardware"]
    print(
        f"{width}x{height} UYVY to RGBA at {settings.fps} fps; {hardware['cpus']} CPUs, {hardware['cpu']}",
        end="",
    )
    print(f"; {gpu['name']}" if gpu else "", heading(), sep="\n\n", flush=True)
    with tempfile.TemporaryDirectory(prefix="fc-bench-", dir="/tmp") as folder:
        clip = make_clip(Path(folder).resolve(), width, height)
        for row in rows:
            report["rows"].append(run_row(row, settings, clip, no_gpu))
            report["comparisons"] = compare(report["rows"])
            save()  # An interrupted run keeps its finished rows.
            print(table_line(report["rows"][-1]), flush=True)
    print()
    for comparison in report["comparisons"]:
        print(f"{comparison['value']:8.2f} {comparison['unit']:5}  {comparison['what']}")
    return int(any(row["outcome"] == "failed" for row in report["rows"]))


def main() -> int:
    arguments = parse_arguments()
    rows = chosen_rows(arguments, MANY_ON_A_CARD)
    if not rows:
        print(f"--only names no row of the {arguments.backend} back end", file=sys.stderr)
        return 2
    if arguments.list:
        for row in rows:
            print(f"{row.id:22} {arguments.seconds or row.seconds:4g} s  {row.title}")
        return 0
    if arguments.chart:
        try:
            sys.stdout.buffer.write(draw(json.loads(arguments.chart.read_text()), arguments.only).encode())
        except (ValueError, KeyError, TypeError) as error:
            print(f"cannot draw {arguments.chart} as results of this benchmark: {error}", file=sys.stderr)
            return 2
        return 0
    # Unwinding ends the processes that were started.
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    # Subscribers and peers inherit this. A ring has a descriptor for each slot.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    return run(arguments)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as failure:
        sys.exit(str(failure))
