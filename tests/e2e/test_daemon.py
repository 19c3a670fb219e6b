"""framecastd as a process: its configuration, its folder and its end."""

import re
import signal

import pytest

from support.machine import wait_for
from support.programs import FRAMECASTD, Code, LibraryError, write_config

CAMERA = "cameras: {cam: {pattern: bars, size: 320x64}}"

# Each bad file, and what its message must hold: the place, the key and the remedy.
BAD_FILES = {
    "duplicate": ("cameras:\n  cam:\n    device: a\n    device: b\n", ["bad.yaml:4", "device", "line 3"]),
    "misspelt": ("cameras:\n  cam:\n    device: a\n    widht: 1920\n", ["bad.yaml:4", "widht", "size"]),
    "negative": ("cameras:\n  cam:\n    device: a\n    fps: -1\n", ["bad.yaml:4", "fps", "29.97"]),
    "empty": ("", ["bad.yaml", "cameras"]),
}


@pytest.mark.parametrize("command", [[], ["check"]], ids=["run", "check"])
@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_refused_before_anything_starts(machine, case, command):
    text, words = BAD_FILES[case]
    path = machine.folder / "bad.yaml"
    path.write_text(text)
    message = machine.run(FRAMECASTD, *command, "-c", path, status=2).stderr
    assert [word for word in words if word not in message] == [], message
    assert not machine.socket_dir.exists()


def test_a_missing_file_is_named(machine):
    assert "absent.yaml" in machine.run(FRAMECASTD, "-c", "absent.yaml", status=2).stderr


def test_check_prints_the_memory_and_needs_no_device(machine):
    config = write_config(machine, "cameras: {cam: {device: no-such-device, format: uyvy, size: 1920x1080}}")
    assert re.search(r"\d MiB", machine.run(FRAMECASTD, "check", "-c", config).stdout)
    assert not machine.socket_dir.exists()


def test_a_file_as_people_save_it_works(start_daemon):
    lines = ["\ufeffcameras:", "  cam:", "    pattern: bars", "    format: UYVY", "    size: 320 x 64", ""]
    frame = start_daemon("\r\n".join(lines)).subscribe("cam").next()
    assert (frame.width, frame.height) == (320, 64)


def test_a_pattern_defaults_to_1080p60(start_daemon):
    camera = start_daemon("cameras: {cam: {pattern: bars}}").wait_state("cam")
    assert [camera[key] for key in ("format", "width", "height", "matrix", "range")] == [
        *("uyvy", 1920, 1080),
        *("bt709", "limited"),
    ]


def test_only_a_watched_camera_is_converted(start_daemon):
    daemon = start_daemon(CAMERA)

    def converted_during_ten_frames():
        before = daemon.camera("cam")
        wait_for(lambda: daemon.camera("cam")["frames"] >= before["frames"] + 10, "ten frames")
        return daemon.output("cam")["frames"] - before["outputs"]["rgba"]["frames"]

    assert converted_during_ten_frames() == 0
    assert daemon.output("cam")["frames"] == 0
    probe = daemon.subscribe("cam")
    probe.glance()
    assert converted_during_ten_frames() >= 9
    probe.close()
    wait_for(lambda: converted_during_ten_frames() == 0, "conversion to stop")


def test_frames_that_the_daemon_missed_are_counted(start_daemon):
    daemon = start_daemon(CAMERA)
    probe = daemon.subscribe("cam")
    first = probe.glance()
    daemon.process.signal(signal.SIGSTOP)
    wait_for(lambda: (frame := probe.try_next(1)) is None or probe.release(frame), "a second without frames")
    daemon.process.signal(signal.SIGCONT)
    daemon.wait_converted("cam", 10)
    later = probe.glance()
    missed = (later.driver_sequence - first.driver_sequence) - (later.sequence - first.sequence)
    assert missed >= 30
    assert sum(daemon.camera("cam")["dropped"].values()) >= missed


def test_a_subscriber_past_the_memory_limit_is_refused(start_daemon):
    daemon = start_daemon("memory_limit: 20 MiB\ncameras: {cam: {pattern: bars, size: 640x360}}")
    modest = daemon.subscribe("cam")
    with pytest.raises(LibraryError, match="memory_limit") as caught:
        daemon.subscribe("cam", mode="ordered", backlog=64)
    assert caught.value.code == Code.LIMIT
    assert not modest.next().torn


def test_a_second_daemon_is_refused_and_harms_nothing(machine, start_daemon):
    daemon = start_daemon(CAMERA)
    second = machine.run(FRAMECASTD, "-c", daemon.config, "--dir", daemon.dir, status=1)
    assert str(daemon.dir) in second.stderr
    assert daemon.subscribe("cam").watch(3)["frames"] == 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_a_signal_ends_it_cleanly(start_daemon, number):
    daemon = start_daemon(CAMERA)
    daemon.subscribe("cam").next()
    assert {path.name for path in daemon.dir.iterdir()} == {"control", "frames", "lock"}
    assert daemon.process.stop(number) == 0


def test_the_next_start_works_after_a_kill(start_daemon):
    start_daemon(CAMERA).process.stop(signal.SIGKILL)
    assert not start_daemon(CAMERA).subscribe("cam").next().torn
