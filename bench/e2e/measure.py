"""Runs one row."""

from __future__ import annotations

import json
import socket
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Dict

from clip import Clip
from designs import Commands
from processes import START_SECONDS, Crew, Process, run_to_its_end, stop
from rows import MOST_FPS, FailedError, Row, Settings, SkippedError
from samples import check_pictures, read_samples, summarise, within

# Between the window and anything that could disturb it, and for its last frames to arrive.
QUIET_SECONDS = 0.25
CAMERA_FACTS = ("decoder", "decoder_threads", "gpu_wait_us", "gpu_work_us")

Json = Dict[str, Any]


@dataclass(frozen=True)
class Window:
    begin_ns: int
    end_ns: int
    cpu_ns: list[float]  # of each process


def ask_status(folder: Path) -> Json:
    with socket.socket(socket.AF_UNIX) as control:
        control.settimeout(START_SECONDS)
        control.connect(str(folder / "control"))
        control.sendall(b'{"op": "status"}\n')
        with control.makefile("rb") as replies:
            reply = replies.readline()
    if not reply:
        raise ConnectionResetError("the daemon hung up")
    status: Json = json.loads(reply)
    return status


def is_capturing(folder: Path) -> bool:
    try:
        return all(camera["frames"] > 0 for camera in ask_status(folder)["cameras"].values())
    except (FileNotFoundError, ConnectionError):
        return False


def watch(processes: list[Process], length_ns: int) -> Window:
    """Does nothing during the window, and reads the CPU clocks at its two ends."""
    time.sleep(QUIET_SECONDS)
    before = [(process.cpu_ns(), time.monotonic_ns()) for process in processes]
    begin_ns = time.monotonic_ns()
    time.sleep(length_ns / 1e9)
    after = [(process.cpu_ns(), time.monotonic_ns()) for process in processes]
    time.sleep(QUIET_SECONDS)
    # A sleep overshoots, so each clock's gain is scaled to the window's length.
    cpu_ns = [(b[0] - a[0]) * length_ns / (b[1] - a[1]) for a, b in zip(before, after)]
    return Window(begin_ns, begin_ns + length_ns, cpu_ns)


def totals_of(status: Json) -> tuple[int, int, int]:
    """Frames captured, converted and dropped."""
    cameras = status["cameras"].values()
    outputs = [output for camera in cameras for output in camera["outputs"].values()]
    return (
        sum(camera["frames"] for camera in cameras),
        sum(output["frames"] for output in outputs),
        sum(sum(camera["dropped"].values()) for camera in cameras) + sum(o["dropped"] for o in outputs),
    )


def daemon_figures(row: Row, before: Json, after: Json, resident: int, shared: int) -> Json:
    captured, converted, dropped = (b - a for a, b in zip(totals_of(before), totals_of(after)))
    if captured == 0:
        raise FailedError("the daemon captured nothing in the window")
    if row.subscribers == 0 and converted != 0:
        raise FailedError(f"the daemon converted {converted} frames that nobody watched")
    # Of the rings that status counts, some may be only promised, or lie in the GPU's own memory.
    rings = after["memory"]["used"]
    camera = after["cameras"]["cam0"]
    if row.driver_way not in ("", camera.get("capture_way")):
        raise SkippedError(f"it does not capture by the way {row.driver_way}: {camera['capture_reason']}")
    return {
        "memory_plan": after["memory_plan"],
        "capture": {0: "direct", 1: "copy"}.get(camera.get("capture_copies"), "-"),
        **{key: camera[key] for key in CAMERA_FACTS if camera.get(key)},
        "camera_drops": dropped,
        "conversions_a_frame": round(converted / captured, 3),
        "ring_bytes": rings,
        "beyond_rings_bytes": resident - min(rings, shared),
    }


def start_busy_processes(crew: Crew, commands: Commands) -> list[Process]:
    indices = range(commands.row.busy)
    busy = [crew.start(f"busy process {index}", commands.busy_process(index)) for index in indices]
    crew.wait_for(lambda: all((crew.folder / f"busy{index}.ready").exists() for index in indices), "load")
    return busy


def measure(row: Row, settings: Settings, clip: Clip) -> Json:
    """Raises SkippedError, FailedError or OSError."""
    settings = replace(settings, fps=min(settings.fps * row.speed, MOST_FPS))
    periods = max(1, round((settings.seconds or row.seconds) * settings.fps))
    ours = row.design == "framecast"
    # Not $TMPDIR, which can be too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="fc-bench-", dir="/tmp") as name, Crew(Path(name)) as crew:
        folder = crew.folder
        if row.jpeg:
            clip = Clip(folder / "clip.mjpeg", folder / "probes")
        commands = Commands(row, settings, clip, folder)
        if row.jpeg:
            run_to_its_end("the JPEG encoder", commands.jpeg_encoder(), folder / "encoder.log")
        producer = crew.start("framecastd" if ours else f"the {row.design} peer", commands.producer())
        if row.design == "gstreamer":
            crew.wait_for((folder / "cam0").exists, "socket")
        subscribers = [
            crew.start(f"subscriber {index}", commands.subscriber(index))
            for index in range(row.cameras * row.subscribers)
        ]
        paths = [folder / f"samples{index}" for index in range(row.readers)]
        crew.wait_for(lambda: all(path.with_suffix(".ready").exists() for path in paths), "frames")
        if ours:
            crew.wait_for(lambda: is_capturing(folder), "capture")

        busy = start_busy_processes(crew, commands)

        before = ask_status(folder) if ours else {}
        window = watch([producer, *subscribers], periods * 10**9 // settings.fps)
        crew.check_running()
        after = ask_status(folder) if ours else {}
        resident, shared = producer.resident(clip.pictures)
        stop(busy + subscribers)
        stop([producer])
        readers = [read_samples(path) for path in paths]

    result: Json = {"seconds": round(periods / settings.fps, 3), "resident_bytes": resident}
    if ours:
        result.update(daemon_figures(row, before, after, resident, shared))
    frames = periods * row.cameras
    if readers:
        if not row.times_itself:
            result["pictures_checked"] = check_pictures(readers)
        first_ns = min(samples[0].received_ns for samples in readers)
        result["first_frame_ms"] = round((first_ns - producer.started_ns) / 1e6, 1)
        readers = within(readers, window.begin_ns, window.end_ns)
        result.update(summarise(readers), frames_expected=periods * len(readers))
        # Only frames that reached someone, or dropping them would look thrifty.
        frames = len({(i % row.cameras, s.sequence) for i, samples in enumerate(readers) for s in samples})
    result["daemon_cpu_us"] = round(window.cpu_ns[0] / frames / 1000, 1)
    result["total_cpu_us"] = round(sum(window.cpu_ns) / frames / 1000, 1)
    return result
