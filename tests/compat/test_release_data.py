"""What users keep from a release: configurations, recordings, and programs that read its JSON."""

import csv
import re

import pytest

from support.machine import wait_for
from support.pictures import distance, noise, save_clip, to_rgba
from support.programs import FRAMECASTD
from support.releases import TODAY

CLIP = noise(5, 50, 30)
COLOUR = "matrix: bt2020, range: full"
RAW_KEYS = f"format: uyvy, size: 50x30, fps: 50, {COLOUR}"


def test_its_example_configurations_are_valid(machine, release):
    examples = sorted(release.source.glob("config/examples/*.yaml"))
    assert examples
    for path in [*examples, release.source / "packaging/framecast.yaml"]:
        assert "is valid" in machine.run(FRAMECASTD, "check", "-c", path).stdout


def test_the_configurations_in_its_manual_are_valid(machine, release):
    manual = "".join(page.read_text() for page in release.source.glob("docs/**/*.md"))
    blocks = re.findall(r"^```yaml\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    configurations = [block for block in blocks if re.search("^cameras:", block, re.MULTILINE)]
    assert configurations
    for text in configurations:
        (machine.folder / "manual.yaml").write_text(text)
        assert "is valid" in machine.run(FRAMECASTD, "check", "-c", "manual.yaml").stdout


def record(machine, release, name):
    """Has the release record CLIP, and returns the UYVY pictures that went into the file."""
    save_clip(machine.folder / "clip.uyvy", CLIP)
    daemon = release.start_daemon(machine, f"cameras: {{cam: {{file: clip.uyvy, {RAW_KEYS}}}}}")
    arguments = f"record cam --format raw -n 4 -o {name} --timestamps times.csv"
    release.run(machine, release.build / "bin/framecast", *arguments.split())
    daemon.stop()
    with (machine.folder / "times.csv").open() as times:
        return [CLIP[int(row["driver_sequence"]) % len(CLIP)] for row in csv.DictReader(times)]


def as_stored(uyvy):
    return uyvy.tobytes()


def as_planes(uyvy):
    return uyvy[:, 1::2].tobytes() + uyvy[:, 0::4].tobytes() + uyvy[:, 2::4].tobytes()


@pytest.mark.parametrize(
    ("name", "keys", "bytes_of"),
    [("saved.uyvy", RAW_KEYS, as_stored), ("saved.y4m", "", as_planes)],
    ids=["raw", "y4m"],
)
def test_its_recordings_play_with_the_same_bytes(machine, release, name, keys, bytes_of):
    recorded = record(machine, release, name)
    daemon = TODAY.start_daemon(machine, f"cameras: {{cam: {{file: {name}, {keys}}}}}")
    for frame in daemon.subscribe("cam", format="raw", mode="ordered").take(2 * len(recorded)):
        assert frame.data == bytes_of(recorded[frame.driver_sequence % len(recorded)])
    (frame,) = daemon.subscribe("cam").take(1)
    picture = recorded[frame.driver_sequence % len(recorded)]
    assert distance(frame.data, to_rgba(picture, "bt2020", "full")) <= 1
    assert (frame.fps_numerator, frame.fps_denominator) == (50, 1)


def typed_paths(value, path=""):
    """Every place in a JSON value, alone and with its type. A null promises only that the key is there."""
    paths = {path}
    if value is not None:
        paths.add(f"{path}: {type(value).__name__}")
    if isinstance(value, dict):
        for key, member in value.items():
            paths |= typed_paths(member, f"{path}/{key}")
    if isinstance(value, list):
        for member in value:
            paths |= typed_paths(member, f"{path}[]")
    return paths


def status_of(machine, version):
    """The status with a streaming camera that has a subscriber, an idle one and an offline one."""
    cameras = """
        cameras:
          live: {pattern: bars, size: 64x32, fps: 50}
          idle: {pattern: bars, size: 64x32, on_demand: true}
          gone: {file: absent.uyvy, format: uyvy, size: 64x32}
    """
    daemon = version.start_daemon(machine, cameras)
    probe = daemon.subscribe("live")
    probe.next()
    daemon.wait_state("gone", "offline")
    wait_for(lambda: daemon.camera("live")["picture"], "a verdict on the picture, which is null until then")
    status = daemon.status()
    probe.close()
    daemon.stop()
    return status


def test_every_key_of_its_status_keeps_its_type(machine, release):
    promised = typed_paths(status_of(machine, release))
    assert "/cameras/live/outputs/rgba/subscribers[]/held: int" in promised
    assert promised - typed_paths(status_of(machine, TODAY)) == set()
