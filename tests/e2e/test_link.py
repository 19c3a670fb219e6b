"""The daemon's end of a publisher's link: what it accepts, and that a bad publisher hurts only its camera."""

import json
import os
import signal

import cv2
import numpy as np
import pytest

from support.control import Control
from support.link import NOTE, BarePublisher
from support.machine import wait_for
from support.pictures import distance, noise, to_rgba
from support.programs import FRAMECAST, Code, LibraryError, Probe, write_config

YAML = """
memory_limit: 64 MiB
cameras:
  sim: {publisher: true, stall_timeout: 0.2}
  fixed: {publisher: true, size: 64x8, format: uyvy}
  other: {pattern: bars, size: 64x32, fps: 20}
"""
CLIP = noise(6, 64, 8)
MODE = {"format": "uyvy", "size": "64x8"}


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(YAML)


def watch(daemon, **options):
    probe = daemon.subscribe("sim", mode="ordered", backlog=16, **options)
    daemon.status()  # by its answer, the daemon has seen the subscription
    return probe


def test_frames_are_converted_by_the_tags_of_their_offer(machine, daemon):
    assert daemon.wait_reason("sim", "no_publisher")["state"] == "no_signal"
    probe = watch(daemon)
    with BarePublisher(machine, "sim") as publisher:
        answer = publisher.offer(**MODE, matrix="bt2020", range="full", fps="30000/1001")
        assert answer["planes"] == [{"offset": 0, "stride": 128, "row_bytes": 128, "rows": 8}]
        for frame in CLIP:
            publisher.send(frame.tobytes())
    for number, frame in enumerate(probe.take(len(CLIP))):
        assert distance(frame.data, to_rgba(CLIP[number], "bt2020", "full")) <= 1
        assert (frame.driver_sequence, frame.fps_numerator) == (number, 30000)
    daemon.wait_reason("sim", "no_publisher")


def test_the_cpp_publisher_fills_planes_and_dies_without_harm(machine, daemon):
    probe = watch(daemon, format="raw")
    publisher = Probe(machine)
    options = {"format": "nv12", "size": "6x4", "stride": "8"}
    assert publisher.ask("publish", camera="sim", options=options, count=10) == 8 * 6
    assert [frame.data for frame in probe.take(10)] == [
        bytes([10 * n] * 24 + [10 * n + 1] * 12) for n in range(10)
    ]

    with pytest.raises(LibraryError, match="sim has a publisher already") as refusal:
        Probe(machine).ask("publish", camera="sim", options=options, count=1)
    assert refusal.value.code == Code.LIMIT
    publisher.process.stop(signal.SIGKILL)
    Probe(machine).ask("publish", camera="sim", options=options, count=1)
    assert probe.take(1)[0].data[0] == 0


def test_writing_late_changes_no_leased_frame(machine, daemon):
    probe = watch(daemon, format="raw")
    with BarePublisher(machine, "sim") as publisher:
        publisher.offer(**MODE)
        publisher.send(CLIP[0].tobytes())
        held = probe.next()
        publisher.memory[:] = bytes(len(publisher.memory))
        assert probe.pixels(held) == CLIP[0].tobytes()
        with pytest.raises(PermissionError):
            os.ftruncate(publisher.fileno(), 0)


def test_a_publisher_that_stalls_keeps_its_camera(machine, daemon):
    probe = watch(daemon, format="raw")
    with BarePublisher(machine, "sim") as publisher:
        publisher.offer(**MODE)
        for frame in CLIP[:2]:
            publisher.send(frame.tobytes())
            assert probe.take(1)[0].data == frame.tobytes()
            assert daemon.wait_reason("sim", "stalled")["state"] == "no_signal"


def test_a_new_offer_changes_the_mode(machine, daemon):
    probe = watch(daemon, format="raw")
    with BarePublisher(machine, "sim") as publisher:
        for width in (8, 4000, 2):
            publisher.offer(format="gray", size=f"{width}x2")
            publisher.send(b"\7" * 2 * width)
            assert probe.take(1)[0].data == b"\7" * 2 * width


def test_jpegs_are_passed_on_and_broken_ones_are_counted(machine, daemon):
    jpeg = cv2.imencode(".jpg", np.full((16, 32, 3), (0, 0, 255), np.uint8))[1].tobytes()
    raw, rgba = watch(daemon, format="raw"), watch(daemon)
    with BarePublisher(machine, "sim") as publisher:
        publisher.offer(format="mjpeg", size="32x16")
        for data in (b"no JPEG", jpeg[:-30], jpeg):
            publisher.send(data)
    assert raw.take(1)[0].data == jpeg
    assert distance(rgba.take(1)[0].data, np.full((16, 32, 4), (255, 0, 0, 255))) <= 2
    assert daemon.camera("sim")["dropped"]["corrupt"] == 2


LIES = {
    "size": (NOTE.pack(b"NOTE", 0, 1 << 40, 0, 0), "1099511627776 bytes, where 1024 were agreed"),
    "short": (NOTE.pack(b"NOTE", 0, 1023, 0, 0), "1023 bytes"),
    "buffer": (NOTE.pack(b"NOTE", 4, 1024, 0, 0), "buffer 4"),
    "noise": (b"\x1b[2J\n" * 20000, "expected a JSON object"),
    "offer": (json.dumps({"offer": {"size": 1}}).encode(), "must be string"),
    "trouble": (json.dumps({"trouble": "ended"}).encode(), "neither an offer nor a frame"),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_publisher_that_lies_is_sent_away_and_hurts_no_other(machine, daemon, lie):
    message, cause = LIES[lie]
    witness = daemon.subscribe("other", mode="ordered", backlog=64)
    with BarePublisher(machine, "sim") as publisher:
        publisher.offer(**MODE)
        publisher.link.send(message)
        assert publisher.link.recv(64) == b""
    wait_for(lambda: cause in daemon.log, "the cause in the log")
    assert "\x1b" not in daemon.log
    seen = witness.watch(5)
    assert (seen["wrong"], seen["skipped"]) == (0, 0)
    with BarePublisher(machine, "sim") as successor:
        assert successor.offer(**MODE)["ok"]


def test_a_publisher_that_never_reads_is_sent_away(machine, daemon):
    with BarePublisher(machine, "sim") as publisher:
        publisher.offer(**MODE)
        with pytest.raises((BrokenPipeError, ConnectionResetError)):
            list(map(publisher.note, [1024] * 1_000_000))
    assert "buffers that it has not taken back" in wait_for(
        lambda: "sent away" in daemon.log and daemon.log, "a line"
    )


@pytest.mark.parametrize(
    ("camera", "keys", "error", "cause"),
    [
        ("sim", {"size": "64x8"}, "invalid", "option format: is missing"),
        ("sim", {"format": "rgb"}, "invalid", "option size: is missing"),
        ("sim", {**MODE, "fsp": 30}, "invalid", "fps"),
        ("sim", {**MODE, "stride": 100}, "invalid", "at least 128"),
        ("sim", {**MODE, "field": "seq_tb"}, "invalid", "option field"),
        ("sim", {"format": "rgb_planar_f32", "size": "8x8"}, "invalid", "option format"),
        ("sim", {"format": "bayer_rggb8", "size": "7x8"}, "invalid", "is odd"),
        ("sim", {"format": "rgba", "size": "16384x16384"}, "limit", "memory_limit"),
        ("fixed", {**MODE, "size": "32x8"}, "invalid", "size says 64x8"),
        ("fixed", {**MODE, "format": "rgb"}, "invalid", "format says uyvy"),
    ],
)
def test_a_bad_offer_is_refused_with_its_cause(machine, daemon, camera, keys, error, cause):
    with BarePublisher(machine, camera) as publisher:
        answer = publisher.offer(**keys)
    assert answer["error"] == error
    assert cause in answer["message"]


def test_only_a_camera_with_the_key_takes_a_publisher(machine, daemon):
    with Control(machine) as control:
        assert "other is a pattern" in control.ask(op="publish", camera="other")["message"]
        assert control.ask(op="publish", camera="nobody")["error"] == "no_stream"


def test_a_silent_publisher_delays_no_reload(machine, daemon):
    with BarePublisher(machine, "sim") as publisher:
        write_config(machine, "cameras: {other: {pattern: bars, size: 64x32, fps: 20}}")
        assert "removed: sim, fixed" in machine.run(FRAMECAST, "reload").stdout
        assert publisher.link.recv(64) == b""
    daemon.stop()


def test_lent_buffers_count_against_the_memory_limit(machine, daemon):
    before = daemon.status()["memory"]["used"]
    with BarePublisher(machine, "sim") as publisher:
        publisher.offer(format="gray", size="1024x1024")
        rgba_ring = 2 * 4 << 20
        assert daemon.status()["memory"]["used"] - before == len(publisher.memory) + rgba_ring
