"""The processes of one row: starting and ending them, and reading their clocks and their memory."""

from __future__ import annotations

import subprocess
import time
from pathlib import Path
from typing import Callable

from rows import FailedError, SkippedError

SKIP_STATUS = 77
START_SECONDS = 120
STOP_SECONDS = 30


class Process:
    def __init__(self, name: str, command: list[str], log: Path) -> None:
        self.name = name
        self.log = log
        with log.open("wb") as file:
            self.started_ns = time.monotonic_ns()
            self.child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file)

    def last_words(self) -> str:
        return " | ".join(self.log.read_text(errors="replace").strip().splitlines()[-3:])

    def fault(self) -> Exception:
        if self.child.returncode == SKIP_STATUS:
            return SkippedError(self.last_words())
        return FailedError(f"{self.name} ended with status {self.child.returncode}: {self.last_words()}")

    def cpu_ns(self) -> int:
        """Of all its threads. The clock is the one that clock_getcpuclockid() gives on Linux."""
        return time.clock_gettime_ns((~self.child.pid << 3) | 2)

    def resident(self, clip: Path) -> tuple[int, int]:
        """Bytes in all, and in shared mappings. The clip stands for a driver's buffers, and is in neither."""
        total = shared = 0
        mapping: list[str] = []
        for line in Path(f"/proc/{self.child.pid}/smaps").read_text().splitlines():
            words = line.split(maxsplit=5)
            if not words[0].endswith(":"):
                mapping = words
            elif words[0] == "Rss:" and mapping[-1] != str(clip):
                total += int(words[1]) * 1024
                shared += int(words[1]) * 1024 if mapping[1].endswith("s") else 0
        return total, shared


class Crew:
    """Kills whatever still runs at the end of a `with`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.processes: list[Process] = []

    def __enter__(self) -> Crew:
        return self

    def __exit__(self, *_: object) -> None:
        # A polite request first: shmsink leaves its memory in /dev/shm if it is killed.
        for process in self.processes:
            process.child.terminate()
        deadline = time.monotonic() + 3
        for process in self.processes:
            try:
                process.child.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.child.kill()
                process.child.wait()

    def start(self, name: str, command: list[str]) -> Process:
        self.processes.append(Process(name, command, self.folder / f"log{len(self.processes)}"))
        return self.processes[-1]

    def check_running(self) -> None:
        for process in self.processes:
            if process.child.poll() is not None:
                raise process.fault()

    def wait_for(self, done: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not done():
            self.check_running()
            if time.monotonic() > deadline:
                raise FailedError(f"no {what} within {START_SECONDS} s: {self.processes[0].last_words()}")
            time.sleep(0.02)


def run_to_its_end(name: str, command: list[str], log: Path) -> None:
    process = Process(name, command, log)
    if process.child.wait() != 0:
        raise process.fault()


def stop(processes: list[Process]) -> None:
    for process in processes:
        process.child.terminate()
    for process in processes:
        try:
            if process.child.wait(STOP_SECONDS) != 0:
                raise process.fault()
        except subprocess.TimeoutExpired:
            raise FailedError(f"{process.name} did not end within {STOP_SECONDS} s") from None
