"""The built programs, as tests drive them."""

import json
import textwrap
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from support.machine import BUILD, PATIENCE, Machine, wait_for

FRAMECASTD = BUILD / "bin/framecastd"
FRAMECAST = BUILD / "bin/framecast"
SAMPLE = BUILD / "bin/framecast-sample"
PROBE = BUILD / "test-bin/probe"

# The numbers of framecast.h are part of its promise, so they are written out again here.
MATRIX = {"bt601": 1, "bt709": 2, "bt2020": 3}
RANGE = {"limited": 1, "full": 2}
ORIGIN = {"config": 1, "source": 2, "default": 3}


class Code(IntEnum):
    INVALID = 3
    NO_DAEMON = 4
    PERMISSION = 5
    NO_STREAM = 6
    LIMIT = 7
    HOLD = 8
    PROTOCOL = 9
    FORKED = 10
    SYSTEM = 11
    CUDA = 12


class LibraryError(Exception):
    """An error that libframecast gave the probe."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = Code(code)


class Frame(SimpleNamespace):
    """A frame that a probe holds. describe() in probe.cpp lists the attributes."""


def flawless(count: int) -> dict[str, int]:
    """What Probe.watch() gives when nothing was lost or damaged."""
    return {"frames": count, "wrong": 0, "skipped": 0, "miscounted": 0, "dropped": 0}


class Probe:
    """A subscriber in a process of its own."""

    def __init__(self, machine: Machine, program: Path = PROBE) -> None:
        self.machine = machine
        self.process = machine.start(program)
        self._read_bytes = 0

    def send(self, command: str, **arguments: object) -> None:
        """Starts a command without waiting for its reply()."""
        self.process.send(json.dumps({"do": command, **arguments}))

    def reply(self, timeout: float = 2 * PATIENCE) -> Any:
        line = wait_for(self._next_line, "the probe's reply", timeout)
        self._read_bytes += len(line)
        reply = json.loads(line)
        if "error" in reply:
            raise LibraryError(reply["error"], reply["message"])
        return reply["result"]

    def _next_line(self) -> bytes | None:
        with self.process.stdout_path.open("rb") as output:
            output.seek(self._read_bytes)
            line = output.readline()
        if line.endswith(b"\n"):
            return line
        self.process.assert_running()
        return None

    def ask(self, command: str, **arguments: object) -> Any:
        self.send(command, **arguments)
        return self.reply()

    def start_subscribing(self, stream: str, **options: object) -> None:
        options = {"dir": self.machine.socket_dir, **options}
        self.send("subscribe", stream=stream, options={key: str(value) for key, value in options.items()})

    def subscribe(self, stream: str, **options: object) -> "Probe":
        self.start_subscribing(stream, **options)
        self.reply()
        return self

    def close(self) -> None:
        """Ends the subscription, but keeps the frames."""
        self.ask("close")

    def try_next(self, timeout: float) -> Frame | None:
        frame = self.ask("next", timeout=timeout)
        return Frame(**frame) if frame else None

    def next(self) -> Frame:
        """A frame, which stays held until release()."""
        frame = self.try_next(PATIENCE)
        assert frame, f"no frame came: {self.state()}"
        return frame

    def release(self, frame: Frame) -> None:
        self.ask("release", id=frame.id)

    def glance(self) -> Frame:
        """The description of a frame that is released at once."""
        frame = self.next()
        self.release(frame)
        return frame

    def take(self, count: int) -> list[Frame]:
        """The next frames, in any format, already released. Each has its unpadded planes as `data`."""
        path = self.process.stdout_path.with_suffix(".pixels")
        frames = [Frame(**frame) for frame in self.ask("take", count=count, timeout=PATIENCE, path=str(path))]
        assert len(frames) == count, f"only {len(frames)} frames came: {self.state()}"
        with path.open("rb") as saved:
            for frame in frames:
                frame.data = saved.read(frame.saved_bytes)
        return frames

    def copy(self, frame: Frame) -> Frame:
        return Frame(**self.ask("copy", id=frame.id))

    def pixels(self, frame: Frame, first_row: int = 0, end_row: int | None = None) -> bytes:
        """Reads rows of a held frame now, without their padding."""
        path = self.process.stdout_path.with_suffix(".pixels")
        end_row = frame.height if end_row is None else end_row
        self.ask("save", id=frame.id, first_row=first_row, end_row=end_row, path=str(path))
        return path.read_bytes()

    def state(self) -> Any:
        return self.ask("state")

    def interrupt(self, after: float = 0) -> None:
        self.ask("interrupt", after=after)

    def readable(self, timeout: float) -> bool:
        return bool(self.ask("poll", timeout=timeout))

    def expect(self, clip: Path) -> "Probe":
        """Makes watch() compare with these RGBA frames instead of reading a pattern's counters."""
        self.ask("expect", path=str(clip))
        return self

    def start_watching(self, count: int, by_fd: bool = False) -> None:
        self.send("watch", count=count, by_fd=by_fd, timeout=PATIENCE)

    def watch(self, count: int, by_fd: bool = False) -> Any:
        """Takes `count` frames, and counts those that were `wrong`, `skipped` by this subscriber,
        `miscounted` (a gap that differs from `skipped`) and `dropped` before they were published."""
        self.start_watching(count, by_fd)
        return self.reply()


class Service:
    """A client's view of whichever daemon serves the machine's socket folder."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.dir = machine.socket_dir

    def status(self) -> Any:
        return json.loads(self.machine.run(FRAMECAST, "status", "--json", "--dir", self.dir).stdout)

    def camera(self, name: str) -> Any:
        return self.status()["cameras"][name]

    def output(self, camera: str, name: str = "rgba") -> Any:
        return self.camera(camera)["outputs"][name]

    def wait_state(self, name: str, state: str = "streaming") -> Any:
        """Returns the camera's status once it is in `state`."""

        def reached() -> Any:
            camera = self.camera(name)
            return camera if camera["state"] == state else None

        return wait_for(reached, f"{name} to be {state}")

    def wait_reason(self, name: str, code: str) -> Any:
        """The same, for a `reason_code`."""

        def reached() -> Any:
            camera = self.camera(name)
            return camera if camera["reason_code"] == code else None

        return wait_for(reached, f"{name} to have the reason {code}")

    def wait_converted(self, camera: str, count: int) -> None:
        """Returns once `count` more frames have been converted."""
        goal = self.output(camera)["frames"] + count
        wait_for(lambda: self.output(camera)["frames"] >= goal, f"{count} more frames of {camera}")

    def subscribe(self, stream: str, **options: object) -> Probe:
        return Probe(self.machine).subscribe(stream, **options)


class Daemon(Service):
    """A framecastd that answers. It converts on the CPU unless the YAML names a `backend`."""

    def __init__(
        self, machine: Machine, yaml: str, wrapper: Sequence[str] = (), program: Path = FRAMECASTD
    ) -> None:
        super().__init__(machine)
        self.config = write_config(machine, yaml)
        self.process = machine.start(*wrapper, program, "-c", self.config, "--dir", self.dir)
        wait_for(self._answers, "the daemon to answer")

    def _answers(self) -> bool:
        self.process.assert_running()
        client = self.machine.start(FRAMECAST, "status", "--dir", self.dir)
        return client.wait() == 0

    @property
    def log(self) -> str:
        return self.process.stderr

    def stop(self) -> None:
        """Ends it with SIGTERM, which must give exit status 0."""
        assert self.process.stop() == 0, self.process.stdout + self.log


def write_config(machine: Machine, yaml: str) -> Path:
    """Saves YAML, which may be indented, beside the test's other files."""
    text = textwrap.dedent(yaml)
    if not any(line.startswith("backend:") for line in text.splitlines()):
        text += "\nbackend: cpu\n"
    path = machine.folder / "framecast.yaml"
    path.write_text(text)
    return path
