"""Measures framecast-ros beside a bare Cyclone DDS writer of the same bytes, in turns.

Usage: python3 bench/e2e/ros.py
It runs in a network of its own, which has only loopback. docs/internals/performance.md has the method.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from processes import Crew
from spread import Figures, print_spread

# framecast-ros sets the first by itself. With the second the reader asks for as much as the system allows.
WRITER = (
    "<General><MaxMessageSize>65000B</MaxMessageSize><FragmentSize>62000B</FragmentSize></General>"
    "<Internal><MaxQueuedRexmitBytes>16MB</MaxQueuedRexmitBytes></Internal>"
)
READER = "<Internal><SocketReceiveBufferSize max='16MB'/></Internal>"
ISOLATED = "FRAMECAST_BENCH_ISOLATED"


def with_uri(uri: str, *command: object) -> list[str]:
    return ["env", f"CYCLONEDDS_URI={uri}", *map(str, command)]


def measure(is_bridge: bool, build: Path, size: str, seconds: float) -> Figures:
    bare = build / "bench-bin/ros_bare"
    with tempfile.TemporaryDirectory(prefix="fc-") as folder, Crew(Path(folder)) as crew:
        if is_bridge:
            config = Path(folder, "cameras.yaml")
            config.write_text(f"backend: cpu\ncameras: {{cam: {{pattern: bars, size: {size}, fps: 30}}}}\n")
            crew.start("the daemon", [str(build / "bin/framecastd"), "-c", str(config), "--dir", folder])
            crew.start(
                "framecast-ros", with_uri("", build / "bin/framecast-ros", "--dir", folder, "--domain", 0)
            )
        else:
            crew.start("bare writer", with_uri(WRITER, bare, "write", *size.split("x")))
        senders = list(crew.processes)
        reader = crew.start("the reader", with_uri(READER, bare, "read"))

        def ages() -> list[float]:
            return [float(line) for line in reader.log.read_text().split("\n")[:-1] if line.isdigit()]

        crew.wait_for(lambda: len(ages()) >= 15, "messages")
        earlier, before = len(ages()), [sender.cpu_ns() for sender in senders]
        time.sleep(seconds)
        crew.wait_for(lambda: len(ages()) > earlier, "further message")
        seen = ages()[earlier:]
        name = senders[-1].name
        figures = {f"{name}, frames": float(len(seen)), f"{name}, latency in us": statistics.median(seen)}
        for sender, cpu_ns in zip(senders, before):
            figures[f"{sender.name}, us of CPU a frame"] = (sender.cpu_ns() - cpu_ns) / len(seen) / 1e3
        return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    if ISOLATED not in os.environ:
        os.environ[ISOLATED] = "1"
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        os.execvp("unshare", ["unshare", *as_root, "--net", sys.executable, *sys.argv])
    subprocess.run(["ip", "link", "set", "lo", "up", "multicast", "on"], check=True)
    terms = arguments.build.resolve(), arguments.size, arguments.seconds
    print_spread([{**measure(True, *terms), **measure(False, *terms)} for _ in range(arguments.runs)])


if __name__ == "__main__":
    main()
