"""Clients, libraries and daemons of a release and of today, in the mixtures that an upgrade leaves."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import pytest

from support.pictures import distance, noise, save_clip, to_rgba
from support.releases import TODAY

WIDTH, HEIGHT, FRAMES = 50, 30, 5
CLIPS = {"left": noise(FRAMES, WIDTH, HEIGHT, seed=1), "right": noise(FRAMES, WIDTH, HEIGHT, seed=2)}
CAMERAS = f"""
    x-clip: &clip
      format: uyvy
      size: {WIDTH}x{HEIGHT}
      fps: 25
      phase: 0
      matrix: bt709
      range: limited
      outputs:
        rgba: {{format: rgba}}
        raw: {{format: raw}}
        f16: {{format: rgb_planar_f16}}
        f32: {{format: rgb_planar_f32}}
    cameras:
      left: {{<<: *clip, file: left.uyvy}}
      right: {{<<: *clip, file: right.uyvy}}
"""
TOLERANCE_NS = 5_000_000

# Whose client, library and daemon run together.
MIXTURES = {
    "old-client": ("release", "today", "today"),
    "old-client-and-library": ("release", "release", "today"),
    "old-client-and-daemon": ("release", "today", "release"),
    "old-daemon": ("today", "today", "release"),
}


class Mixture:
    """A running daemon, and the clients to try on it."""

    def __init__(self, machine, clients, library, daemon):
        self.machine = machine
        self.clients = clients
        self.library = library
        self.daemon = daemon
        for name, clip in CLIPS.items():
            save_clip(machine.folder / f"{name}.uyvy", clip)
        service = daemon.start_daemon(machine, CAMERAS)
        for name in CLIPS:
            service.wait_state(name)

    def run(self, program, *arguments):
        """`program` is absolute, or relative to the clients' build."""
        path = self.clients.build / program
        return self.clients.run(self.machine, path, *arguments, library=self.library)

    def report(self, language, *streams):
        """The five lines that c_client.c describes."""
        command = {
            "c": ["test-bin/c_client"],
            "c++": ["test-bin/cpp_client"],
            "python": [sys.executable, Path(__file__).with_name("python_client.py")],
        }[language]
        return [json.loads(line) for line in self.run(*command, *streams).stdout.splitlines()]


@pytest.fixture(params=MIXTURES)
def mixture(request, machine, release):
    versions = {"release": release, "today": TODAY}
    return Mixture(machine, *(versions[name] for name in MIXTURES[request.param]))


def uyvy_of(camera, frame):
    return CLIPS[camera][int(frame["driver_sequence"]) % FRAMES]


def rgba_of(camera, frame):
    return to_rgba(uyvy_of(camera, frame), "bt709", "limited")


@pytest.mark.parametrize("language", ["c", "c++", "python"])
def test_a_program_gets_frames_sets_and_the_status(mixture, language):
    single, state, left, right, status = mixture.report(language, "left", "right/raw")
    for frame in (single, left):
        assert (frame["format"], frame["width"], frame["height"]) == ("rgba", WIDTH, HEIGHT)
        assert distance(bytes.fromhex(frame["pixels"]), rgba_of("left", frame)) <= 1
    assert right["format"] == "uyvy"
    assert bytes.fromhex(right["pixels"]) == uyvy_of("right", right).tobytes()
    assert abs(left["timestamp_ns"] - right["timestamp_ns"]) <= TOLERANCE_NS
    assert state == "streaming"
    assert status["cameras"].keys() == CLIPS.keys()


def test_struct_size_counts_only_what_every_part_knows(machine, mixture):
    def size_in(version):
        client = version.run(machine, version.build / "test-bin/c_client", "left", "right")
        return json.loads(client.stdout.splitlines()[0])["sizeof"]

    frame, *_ = mixture.report("c", "left", "right")
    assert frame["struct_size"] == min(map(size_in, [mixture.clients, mixture.library, mixture.daemon]))


def test_python_gives_each_format_its_type(mixture):
    _, _, half, single, _ = mixture.report("python", "left/f16", "right/f32")
    assert Path(half["package"]).is_relative_to(mixture.clients.build / "python")
    for camera, frame, dtype in [("left", half, "float16"), ("right", single, "float32")]:
        assert frame["dtype"] == frame["dlpack_dtype"] == dtype
        assert frame["shape"] == [3, HEIGHT, WIDTH]
        planes = np.frombuffer(bytes.fromhex(frame["pixels"]), dtype).reshape(frame["shape"])
        expected = np.moveaxis(rgba_of(camera, frame)[..., :3], -1, 0)
        assert np.abs(255 * planes.astype(np.float64) - expected).max() <= 1


def test_the_command_records_a_requested_output(machine, mixture):
    arguments = "record left --format bgr --flip vertical -n 3 -o frames --timestamps times.csv"
    mixture.run("bin/framecast", *arguments.split())
    with (machine.folder / "times.csv").open() as times:
        pictures = np.array([rgba_of("left", row) for row in csv.DictReader(times)])
    assert len(pictures) == 3
    flipped_bgr = pictures[:, ::-1, :, 2::-1]
    assert distance((machine.folder / "frames").read_bytes(), flipped_bgr) <= 1


def test_the_command_shows_the_status_and_reloads(mixture):
    shown = mixture.run("bin/framecast", "status").stdout
    assert all(word in shown for word in ["left", "right", "streaming", f"{WIDTH}x{HEIGHT}"])
    reloaded = json.loads(mixture.run("bin/framecast", "reload", "--json").stdout)
    assert reloaded["unchanged"] == list(CLIPS)


def test_the_sample_reads_frames(mixture):
    printed = mixture.run("bin/framecast-sample", "left", "-n", 3).stdout
    assert f"left: {WIDTH}x{HEIGHT} rgba" in printed
    assert "left in all: 3 frames" in printed
