"""Seeded mischief among real processes: faulty cameras, misbehaving subscribers and a daemon that dies."""

import os
import random
import re
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP
from typing import Any

from support.control import Control
from support.machine import BUILD, Machine, Process, wait_for

HABITS = ["latest", "slow", "hoarder", "forker", "scribbler"]
FLOODS = [
    b'{"op": "status"}\n',
    b'{"op": "attach", "stream": "cam0", "hold": 16}\n',
    b'{"op": "attach", "stream": "cam0"}\n' + b'{"op": "buffer", "id": 1}\n' * 50,
    b"\xff{[" * 30,
]


@dataclass(frozen=True)
class Usage:
    """What the daemon holds."""

    descriptors: int
    threads: int
    ring_bytes: int
    ring_mappings: int


class Storm:
    """The healthy ordered readers stay throughout. The other readers come and go."""

    def __init__(
        self,
        machine: Machine,
        seed: int,
        cameras: int,
        readers: int,
        fault_ms: int,
        program: str = "faulty_daemon",
    ) -> None:
        self.machine = machine
        self.random = random.Random(seed)
        self.cameras = cameras
        self.readers = readers
        self.deeds = 0
        self._command = [BUILD / "test-bin" / program, machine.socket_dir, cameras, seed, fault_ms]
        self.healthy: list[Process] = []
        self._unruly: list[Process] = []
        self._deaf: list[socket.socket] = []
        self._start_daemon()

    def _start_daemon(self) -> None:
        self.daemon = self.machine.start(*self._command)
        wait_for(self.status, "the daemon to answer")

    def status(self) -> Any:
        self.daemon.assert_running()
        with suppress(FileNotFoundError, ConnectionRefusedError), Control(self.machine) as control:
            return control.ask(op="status")
        return None

    def _start_reader(self, camera: int, habit: str) -> Process:
        seed = self.random.getrandbits(31)
        return self.machine.start(BUILD / "test-bin/chaos_reader", f"cam{camera}", habit, seed)

    def _new_unruly(self, habit: str) -> Process:
        return self._start_reader(self.random.randrange(self.cameras), habit)

    def _end(self, reader: Process) -> None:
        assert reader.stop(SIGKILL) == 128 + SIGKILL, reader.stderr

    def begin(self, healthy: int) -> None:
        self.healthy = [self._start_reader(n % self.cameras, "healthy") for n in range(healthy)]
        self._unruly = [self._new_unruly(HABITS[n % len(HABITS)]) for n in range(self.readers - healthy)]
        self.daemon.send("storm")

    def rage(self, seconds: float, pause: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.random.choice([self._replace, self._replace, self._stop, self._resume, self._flood])()
            self.deeds += 1
            time.sleep(self.random.uniform(0, 2 * pause))
            for process in (self.daemon, *self.healthy, *self._unruly):
                process.assert_running()

    def _replace(self) -> None:
        self._end(self._unruly.pop(self.random.randrange(len(self._unruly))))
        self._unruly.append(self._new_unruly(self.random.choice(HABITS)))

    def _stop(self) -> None:
        self.random.choice(self._unruly).signal(SIGSTOP)

    def _resume(self) -> None:
        for reader in self._unruly:
            reader.signal(SIGCONT)

    def _flood(self) -> None:
        """Fills a connection with requests, and never reads a reply."""
        if len(self._deaf) == 4:
            self._deaf.pop(0).close()
        self._deaf.append(Control(self.machine).socket)
        self._deaf[-1].setblocking(False)
        self._deaf[-1].send(self.random.choice(FLOODS) * 2000)

    def wait_for_healthy_readers(self, epochs: int) -> None:
        """Returns once each has had frames from that many lives of the daemon."""

        def served(reader: Process) -> bool:
            reader.assert_running()
            return len({line.split()[0] for line in reader.stdout.splitlines()}) >= epochs

        wait_for(lambda: all(map(served, self.healthy)), "every healthy reader to get frames")

    def kill_daemon(self) -> None:
        self.daemon.stop(SIGKILL)
        self._start_daemon()
        self.daemon.send("storm")

    def calm(self) -> None:
        self.daemon.send("calm")
        for reader in (*self.healthy, *self._unruly):
            self._end(reader)
        for connection in self._deaf:
            connection.close()
        self.healthy, self._unruly, self._deaf = [], [], []

    def usage(self) -> Usage | None:
        """None unless every camera streams at its first size, with no subscriber."""
        status = self.status()
        cameras = status["cameras"].values()
        if any(
            c["state"] != "streaming" or c["width"] != 64 or c["outputs"]["rgba"]["subscribers"]
            for c in cameras
        ):
            return None
        proc = Path(f"/proc/{self.daemon.pid}")
        with Control(self.machine) as control:
            # Once this is answered, the daemon has closed the connection before it.
            control.ask(op="state", stream="cam0")
            control.ask(op="state", stream="cam0")
            descriptors = len(os.listdir(proc / "fd"))
        return Usage(
            descriptors=descriptors,
            threads=len(os.listdir(proc / "task")),
            ring_bytes=status["memory"]["used"],
            ring_mappings=(proc / "maps").read_text().count("memfd:framecast"),
        )

    def heap_kib(self) -> int:
        """What the daemon has taken from malloc and not given back."""

        def totals() -> list[str]:
            return re.findall(r"Total.*\n.*\nin use bytes *= *(\d+)\n", self.daemon.stderr)

        known = len(totals())
        self.daemon.send("heap")
        return int(wait_for(lambda: totals()[known:], "malloc's figures")[0]) // 1024

    def private_kib(self) -> int:
        """The daemon's heap and stacks, as far as they are resident."""
        lines = Path(f"/proc/{self.daemon.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon"))
