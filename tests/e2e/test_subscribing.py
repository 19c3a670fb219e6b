"""libframecast in a process of its own, against the real daemon."""

import signal
import time

import pytest

from support.machine import PATIENCE, wait_for
from support.pictures import distance, noise, save_clip, to_rgba
from support.programs import Code, LibraryError, Probe

CAMERAS = """
    cameras:
      cam: {pattern: bars, size: 320x64, fps: 60}
      unplugged: {device: no-such-device}
"""


@pytest.fixture
def daemon(start_daemon):
    return start_daemon(CAMERAS)


def refusal(call, *arguments, **options):
    with pytest.raises(LibraryError) as caught:
        call(*arguments, **options)
    return caught.value.code, str(caught.value)


@pytest.mark.parametrize("stream", ["cam", "cam/rgba"])
def test_a_frame_describes_itself(daemon, stream):
    before = time.monotonic_ns()
    frame = daemon.subscribe(stream).next()
    assert (frame.format, frame.width, frame.height) == ("rgba", 320, 64)
    assert frame.stride >= 320 * 4
    assert frame.stride % 4 == 0
    assert frame.fps_numerator / frame.fps_denominator == 60
    assert frame.timestamp_ns <= frame.dequeued_ns <= frame.published_ns <= time.monotonic_ns()
    assert frame.published_ns > before
    assert frame.realtime_ns - frame.timestamp_ns == pytest.approx(
        time.time_ns() - time.monotonic_ns(), abs=5e9
    )


@pytest.mark.parametrize("by_fd", [False, True], ids=["next", "fd"])
def test_ordered_gives_every_frame(daemon, by_fd):
    seen = daemon.subscribe("cam", mode="ordered", backlog=64).watch(60, by_fd)
    assert (seen["frames"], seen["skipped"], seen["miscounted"], seen["wrong"]) == (60, 0, 0, 0)


def test_ordered_counts_what_overflows_its_backlog(daemon):
    probe = daemon.subscribe("cam", mode="ordered", backlog=4)
    first = probe.glance()
    daemon.wait_converted("cam", 20)
    later = probe.glance()
    assert later.skipped >= 15
    assert later.sequence == first.sequence + later.skipped + 1


def test_lag_never_builds_up_in_latest_mode(start_daemon):
    daemon = start_daemon("cameras: {cam: {pattern: bars, size: 320x64, fps: 20}}")
    # Its backlog keeps old frames in the ring, which `latest` must pass over.
    daemon.subscribe("cam", mode="ordered", backlog=32)
    probe = daemon.subscribe("cam")
    last = probe.next()
    for pause in [0.2] * 8 + [10]:
        time.sleep(pause)
        probe.release(last)
        # The age is counted in frames, which a loaded machine cannot stretch.
        newest = daemon.output("cam")["frames"]
        frame = probe.next()
        assert frame.sequence >= newest - 1
        assert frame.skipped == frame.sequence - last.sequence - 1
        last = frame
    assert last.skipped > 32


def test_a_held_frame_outlasts_three_laps_of_the_ring(machine, start_daemon):
    clip = noise(101, 64, 32)
    save_clip(machine.folder / "clip.uyvy", clip)
    daemon = start_daemon("cameras: {cam: {file: clip.uyvy, format: uyvy, size: 64x32, fps: 60}}")
    probe = daemon.subscribe("cam")
    frame = probe.next()
    top = probe.pixels(frame, 0, 16)
    daemon.wait_converted("cam", 3 * daemon.output("cam")["slots"])
    bottom = probe.pixels(frame, 16, 32)
    assert distance(top + bottom, to_rgba(clip[frame.driver_sequence % 101], "bt601", "limited")) <= 1


def test_a_stopped_subscriber_with_every_hold_in_use_costs_another_nothing(daemon):
    stuck = daemon.subscribe("cam", hold=4)
    held = [stuck.next() for _ in range(4)]
    before = [stuck.pixels(frame) for frame in held]
    stuck.process.signal(signal.SIGSTOP)
    seen = daemon.subscribe("cam", mode="ordered", backlog=64).watch(90)
    assert (seen["frames"], seen["skipped"], seen["wrong"]) == (90, 0, 0)
    stuck.process.signal(signal.SIGCONT)
    assert [stuck.pixels(frame) for frame in held] == before


def test_the_hold_limit_is_an_error_until_a_frame_is_released(daemon):
    probe = daemon.subscribe("cam", hold=2)
    first, second = probe.next(), probe.next()
    assert refusal(probe.next)[0] == Code.HOLD
    assert [peer["held"] for peer in daemon.output("cam")["subscribers"]] == [2]

    original = probe.pixels(first)
    copy = probe.copy(first)
    probe.release(first)
    assert probe.next().sequence > second.sequence
    daemon.wait_converted("cam", 3 * daemon.output("cam")["slots"])
    assert probe.pixels(copy) == original


def test_a_frame_outlives_its_subscriber_and_the_daemon(daemon):
    daemon.subscribe("cam")  # keeps the ring turning
    probe = daemon.subscribe("cam")
    frame = probe.next()
    original = probe.pixels(frame)
    probe.close()
    daemon.wait_converted("cam", 3 * daemon.output("cam")["slots"])
    daemon.stop()
    assert probe.pixels(frame) == original


@pytest.mark.parametrize("after", [0, 0.3], ids=["before", "during"])
def test_interrupt_ends_a_wait(daemon, after):
    probe = daemon.subscribe("unplugged")
    probe.interrupt(after)
    assert probe.try_next(timeout=100 * PATIENCE) is None


def test_fd_stays_readable_while_frames_remain(daemon):
    # Sixteen slots, so every buffer comes with the attach: a stopped daemon could send no more.
    daemon.wait_state("cam")
    probe = daemon.subscribe("cam", mode="ordered", backlog=12)
    probe.glance()
    daemon.wait_converted("cam", 10)
    # No new handle can wake the descriptor now.
    daemon.process.signal(signal.SIGSTOP)
    assert probe.watch(8, by_fd=True)["frames"] == 8


def test_fd_goes_quiet_without_frames(daemon):
    probe = daemon.subscribe("unplugged")
    wait_for(lambda: probe.try_next(0) is None and not probe.readable(0.2), "the descriptor to go quiet")


def test_state_tells_why_no_frames_come(daemon):
    daemon.wait_state("unplugged", "offline")
    probe = daemon.subscribe("unplugged")
    assert probe.try_next(0.1) is None
    state = probe.state()
    assert state["name"] == "offline"
    assert state["reason_code"]
    assert "no-such-device" in state["reason"]
    daemon.stop()
    assert probe.state()["name"] == "disconnected"


def test_no_daemon_is_an_error_that_names_the_folder(machine):
    code, message = refusal(Probe(machine).subscribe, "cam")
    assert code == Code.NO_DAEMON
    assert str(machine.socket_dir) in message


@pytest.mark.parametrize("stream", ["side", "cam/side"])
def test_a_wrong_name_lists_the_streams(daemon, stream):
    code, message = refusal(daemon.subscribe, stream)
    assert code == Code.NO_STREAM
    assert "side" in message
    assert "cam/rgba" in message


@pytest.mark.parametrize(
    ("key", "value"), [("mode", "newest"), ("hold", 0), ("hold", "two"), ("wait", "soon"), ("colour", "red")]
)
def test_a_bad_option_is_named(daemon, key, value):
    code, message = refusal(daemon.subscribe, "cam", **{key: value})
    assert code == Code.INVALID
    assert key in message


@pytest.mark.parametrize("wait", ["true", PATIENCE])
def test_wait_outlasts_a_late_daemon(machine, start_daemon, wait):
    probe = Probe(machine)
    probe.start_subscribing("cam", wait=wait)
    time.sleep(0.3)
    start_daemon(CAMERAS)
    probe.reply()
    assert not probe.next().torn


def test_wait_gives_up_after_its_seconds(machine):
    start = time.monotonic()
    assert refusal(Probe(machine).subscribe, "cam", wait=0.5)[0] == Code.NO_DAEMON
    assert time.monotonic() - start >= 0.5


def test_a_subscriber_follows_a_restart_and_a_new_size(daemon, start_daemon):
    probe = daemon.subscribe("cam")
    old = probe.next()
    original = probe.pixels(old)
    daemon.stop()
    start_daemon("cameras: {cam: {pattern: bars, size: 640x48}}")
    new = wait_for(lambda: (frame := probe.glance()).epoch != old.epoch and frame, "the new daemon's frames")
    assert (new.width, new.height, new.torn) == (640, 48, False)
    assert probe.pixels(old) == original
