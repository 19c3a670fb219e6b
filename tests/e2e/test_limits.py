"""Each stated limit, at it and past it; and a daemon that runs out of descriptors or memory."""

import json
import os
import resource
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.control import Control
from support.machine import PATIENCE, wait_for
from support.pictures import noise, save_clip
from support.programs import FRAMECASTD, Code, LibraryError, Probe, write_config

MIB = 1 << 20
CAP = ["prlimit", f"--as={512 * MIB}"]
TINY = "{pattern: bars, size: 64x64, fps: 10}"
CAMERA = f"cameras: {{cam: {TINY}}}"
# `clip` starts offline: its file comes later.
CAMERAS = """
    cameras:
      cam: {pattern: bars, size: 64x64, fps: 30}
      clip: {file: clip.uyvy, format: uyvy, size: 64x32, fps: 30}
      big: {pattern: bars, size: 1280x720, fps: 1}
"""

capped = pytest.mark.skipif(
    "FRAMECAST_SANITIZER" in os.environ, reason="a sanitizer cannot run under a cap on address space"
)


def cameras(count):
    return "cameras:\n" + "".join(f"  c{n}: {TINY}\n" for n in range(count))


def outputs(count):
    members = ", ".join(f"o{n}: {{format: rgba}}" for n in range(count))
    return f"cameras: {{cam: {{pattern: bars, size: 64x64, outputs: {{{members}}}}}}}"


def sized(size):
    return f"cameras: {{cam: {{pattern: bars, size: {size}, fps: 10}}}}"


def padded(size):
    return f"backend: cpu\n{CAMERA}\n#".ljust(size - 1, "x") + "\n"


def nested(depth):
    return "cameras: " + "[" * (depth - 1) + "]" * (depth - 1)


def alias_bomb():
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 13)]
    return "\n".join(["a0: &a0 lol", *rows, CAMERA])


PAST_A_LIMIT = {
    "cameras": (cameras(129), "limit of 128 cameras"),
    "outputs": (outputs(17), "limit of 16 outputs"),
    "width": (sized("16386x64"), "limit of 16384 pixels"),
    "height": (sized("64x16385"), "limit of 16384 pixels"),
    "memory": (sized("16384x16384"), "memory_limit is 128.0 MiB"),
    "file": (padded(MIB + 1), "limit of 1.0 MiB"),
    "depth": (nested(17), "limit of 16 levels"),
    "abyss": (nested(400_000), "limit of 16 levels"),
    "aliases": (alias_bomb(), "fewer aliases"),
}


@capped
@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_within_a_second_of_cpu(machine, case):
    text, words = PAST_A_LIMIT[case]
    config = write_config(machine, text)
    assert words in machine.run(*CAP, "--cpu=1", FRAMECASTD, "-c", config, status=2).stderr


def test_the_deepest_nesting_is_not_what_a_file_is_refused_for(machine):
    message = machine.run(FRAMECASTD, "-c", write_config(machine, nested(16)), status=2).stderr
    assert "cameras" in message
    assert "limit" not in message


@capped
@pytest.mark.parametrize(
    ("text", "stream", "size"),
    [
        (outputs(16), "cam/o15", (64, 64)),
        (sized("16384x64"), "cam", (16384, 64)),
        (sized("64x16384"), "cam", (64, 16384)),
        (padded(MIB), "cam", (64, 64)),
    ],
    ids=["outputs", "width", "height", "file"],
)
def test_a_file_at_a_limit_works(start_daemon, text, stream, size):
    frame = start_daemon(text, CAP).subscribe(stream).next()
    assert (frame.width, frame.height, frame.torn) == (*size, False)


def test_128_cameras_stream(start_daemon):
    daemon = start_daemon(cameras(128))
    wait_for(
        lambda: [camera["state"] for camera in daemon.status()["cameras"].values()] == ["streaming"] * 128,
        "every camera to stream",
    )
    assert not daemon.subscribe("c127").next().torn
    daemon.stop()


@capped
def test_hold_and_backlog_work_up_to_their_limits(machine, start_daemon):
    daemon = start_daemon("cameras: {cam: {pattern: bars, size: 64x64, fps: 200}}", CAP)
    for key, limit in [("hold", 16), ("backlog", 64)]:
        options = {"mode": "ordered", key: limit + 1}
        with pytest.raises(LibraryError, match=f"{key}.*limit of {limit}"):
            daemon.subscribe("cam", **options)
        with Control(machine) as control:
            message = control.ask(op="attach", stream="cam", **options)["message"]
        assert key in message
        assert f"limit of {limit}" in message
    probe = daemon.subscribe("cam", mode="ordered", hold=16, backlog=64)
    assert len({probe.next().sequence for _ in range(16)}) == 16
    assert daemon.output("cam")["slots"] == 1 + 64 + 16


@capped
def test_a_request_works_up_to_its_limit(machine, start_daemon):
    start_daemon(CAMERA, CAP)
    with Control(machine) as control:
        control.socket.sendall(b'{"op": "status"}'.ljust(65537) + b"\n")
        assert "limit of 64.0 KiB" in control.reply()[0]["message"]
        control.socket.sendall(b'{"op": "status"}'.ljust(65536) + b"\n")
        assert control.reply()[0]["ok"]


def attach_until_refused(stack, machine, **request):
    """Returns how many got in, and the refusal. They leave when `stack` closes."""
    for count in range(300):
        control = stack.enter_context(Control(machine))
        control.socket.sendall(json.dumps({"op": "attach", **request}).encode() + b"\n")
        # A plain read discards the descriptors, which the test has no room for.
        with control.socket.makefile("rb") as replies:
            reply = json.loads(replies.readline())
        if not reply["ok"]:
            assert reply["error"] == "limit"
            return count, reply["message"]
    pytest.fail("no one was refused")


def wait_for_room(machine, stream, **options):
    probe = Probe(machine)

    def attached():
        try:
            return probe.subscribe(stream, **options)
        except LibraryError as error:
            if error.code != Code.LIMIT:
                raise
            return None

    assert not wait_for(attached, "room for a subscriber").next().torn


@capped
def test_256_subscriptions_fit_and_no_more(machine, start_daemon):
    start_daemon(CAMERA, CAP)
    with ExitStack() as crowd:
        count, message = attach_until_refused(crowd, machine, stream="cam", hold=1)
        assert count == 256
        assert "limit of 256 subscriptions" in message

    wait_for_room(machine, "cam")


class Bystanders:
    """Two subscribers who were there before the shortage: one of a running camera, one of an absent one."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.ordered = daemon.subscribe("cam", mode="ordered", backlog=64)
        self.waiting = daemon.subscribe("clip", mode="ordered", backlog=40)
        self.first = self.ordered.glance()
        self.ordered.send("follow", timeout=PATIENCE)

    def check_that_the_camera_opens_and_reopens(self):
        for _ in range(2):
            path = save_clip(self.daemon.machine.folder / "clip.uyvy", noise(3, 64, 32))
            self.daemon.wait_state("clip")
            self.daemon.wait_converted("clip", 2)
            os.truncate(path, 0)
            self.daemon.wait_state("clip", "offline")
        assert self.waiting.next().width == 64

    def check_that_nothing_was_lost(self):
        self.ordered.process.send("")
        seen = self.ordered.reply()
        assert seen["frames"] > 0
        assert (seen["skipped"], seen["wrong"], seen["epoch"]) == (0, 0, self.first.epoch)


@pytest.mark.parametrize("stream", ["cam", "clip"], ids=["running", "absent"])
def test_subscribers_cannot_use_up_the_descriptors(machine, start_daemon, stream):
    bystanders = Bystanders(start_daemon(CAMERAS, ["prlimit", "--nofile=400"]))
    with ExitStack() as crowd:
        count, message = attach_until_refused(crowd, machine, stream=stream)
        assert count > 0
        assert "limit of 400 descriptors" in message
        bystanders.check_that_the_camera_opens_and_reopens()
    wait_for_room(machine, "cam")
    bystanders.check_that_nothing_was_lost()


def test_idle_connections_cannot_use_up_the_descriptors(machine, start_daemon):
    bystanders = Bystanders(start_daemon(CAMERAS, ["prlimit", "--nofile=400"]))
    with ExitStack() as crowd:
        for _ in range(400):
            crowd.enter_context(Control(machine))
        bystanders.check_that_the_camera_opens_and_reopens()
    wait_for_room(machine, "cam")
    bystanders.check_that_nothing_was_lost()


def test_stock_zeromq_clients_cannot_use_up_the_descriptors(machine, start_daemon):
    zmq = pytest.importorskip("zmq")
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    daemon = start_daemon(CAMERAS, ["prlimit", "--nofile=400"])
    bystanders = Bystanders(daemon)
    context = zmq.Context()
    try:
        crowd = [context.socket(zmq.SUB) for _ in range(400)]
        for sub in crowd:
            sub.reconnect_ivl = 500
            sub.subscribe("state/cam/")
            sub.connect(f"ipc://{machine.socket_dir}/frames")

        def refusal():
            with Control(machine) as control:
                return control.ask(op="attach", stream="cam").get("message")

        assert "limit of 400 descriptors" in wait_for(refusal, "the crowd to fill the daemon")
        bystanders.check_that_the_camera_opens_and_reopens()
        served = [sub for sub in crowd if sub.poll(0)]
        assert 0 < len(served) < len(crowd)
        for sub in served:
            sub.close(linger=0)
        unserved = [sub for sub in crowd if not sub.closed]
        wait_for(lambda: any(sub.poll(0) for sub in unserved), "a refused client to get its turn")
    finally:
        context.destroy(linger=0)
    wait_for_room(machine, "cam")
    bystanders.check_that_nothing_was_lost()


@capped
@pytest.mark.parametrize(
    ("setting", "words"),
    [("", "memory_limit is 128.0 MiB"), ("    memory_limit: 4 GiB\n", "free some memory")],
    ids=["default", "above the cap"],
)
def test_subscribers_cannot_use_up_the_memory(machine, start_daemon, setting, words):
    daemon = start_daemon(CAMERAS + setting, CAP)
    bystanders = Bystanders(daemon)
    with ExitStack() as crowd:
        count, message = attach_until_refused(crowd, machine, stream="big")
        assert count >= 8
        assert words in message
        attach_until_refused(crowd, machine, stream="cam", hold=16)  # takes the crumbs
        bystanders.check_that_the_camera_opens_and_reopens()
    wait_for_room(machine, "big")
    bystanders.check_that_nothing_was_lost()


@pytest.mark.skipif("FRAMECAST_SANITIZER" in os.environ, reason="UBSan needs descriptors for its own checks")
def test_a_subscriber_that_is_short_of_descriptors_gets_an_error(machine, start_daemon):
    start_daemon(CAMERA).wait_state("cam")
    probe = Probe(machine)
    probe.close()  # once it replies, its libraries are loaded
    in_use = len(list(Path(f"/proc/{probe.process.pid}/fd").iterdir()))
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    errors = []
    for spare in range(4, 40):
        resource.prlimit(probe.process.pid, resource.RLIMIT_NOFILE, (in_use + spare, hard))
        try:
            probe.subscribe("cam")
            break
        except LibraryError as error:
            errors.append(error.code)
    assert set(errors) == {Code.SYSTEM}
    assert not probe.next().torn
