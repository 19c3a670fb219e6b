"""framecast status and the live-control commands. A stand-in daemon gives the replies that need a fault."""

import json
import os
import re
import select
import signal
import socketserver
import termios
import threading

import pytest

from support.machine import wait_for
from support.package import framecast
from support.programs import FRAMECAST
from web.server import Web

BARS = "cameras: {cam: {pattern: bars, size: 320x64}}"
WATCH = [FRAMECAST, "status", "--watch", "--interval", 0.02]


@pytest.fixture
def stand_in(machine):
    """Answers every request with its `reply`, and keeps the last `request`."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            server.request = json.loads(self.rfile.readline())
            self.request.sendall(json.dumps({"ok": True} | server.reply).encode() + b"\n")

    machine.socket_dir.mkdir()
    with socketserver.UnixStreamServer(str(machine.socket_dir / "control"), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


class Terminal:
    """Runs a program with one of its outputs on a pseudo-terminal."""

    def __init__(self, machine, descriptor, *argv, rows=24, columns=80, kind="xterm"):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.slave, (rows, columns))
        redirect = f'exec "$@" {descriptor}>{os.ttyname(self.slave)}'
        self.process = machine.start("sh", "-c", redirect, "sh", *argv, env={"TERM": kind})
        self.seen = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.master)
        os.close(self.slave)

    def wait_for(self, pattern):
        """All the text so far, once it matches."""

        def matches():
            if select.select([self.master], [], [], 0)[0]:
                self.seen += os.read(self.master, 65536)
            text = self.seen.decode(errors="replace")
            return text if re.search(pattern, text, re.DOTALL) else None

        return wait_for(matches, f"{pattern!r} on the terminal")


def output(**keys):
    sizes = {"width": 1920, "height": 1080, "frames": 5184000, "slots": 5}
    return {"format": "rgba", "requested": False, "reason": "", "subscribers": []} | sizes | keys


def camera(**keys):
    return {
        "state": "streaming",
        "reason": "",
        "source": "/dev/v4l/by-path/platform-tegra-capture-vi-video-index0",
        "format": "uyvy",
        "width": 1920,
        "height": 1080,
        "matrix": "bt709",
        "range": "limited",
        "fps": 59.94,
        "frames": 5184000,
        "dropped": {"driver": 12, "corrupt": 3, "short": 0},
        "latency_us": {"p50": 1090, "p99": 14710, "max": 20000},
        "seconds_in_state": 86400.5,
        "seconds_since_frame": 0.01,
        "picture": "ok",
        "seconds_in_picture": 86400,
        "stuck": False,
        "warnings": [],
        "outputs": {"rgba": output()},
    } | keys


def status_of(**cameras):
    head = {"version": "0.1.0", "backend": "cuda", "memory_plan": "managed-to-registered"}
    return head | {"memory": {"used": 200 << 20, "limit": 8 << 30}, "cameras": cameras}


WELL = {
    "front": camera(warnings=["gain: out of range"]),
    "spare": camera(state="idle", picture=None, seconds_in_picture=None, latency_us=None),
    "wished": camera(outputs={"~1": output(requested=True, reason="crop: too wide")}),
}
CAUSES = {
    "a: picture black for 5 min": camera(picture="black", seconds_in_picture=300.2),
    "b: picture frozen for 7 s": camera(picture="frozen", seconds_in_picture=7),
    "c: stuck in a call to its driver or to CUDA, with no frame for 12 s": camera(
        stuck=True, seconds_since_frame=12
    ),
    r"d: no_signal for 24 h: cable\x0aforged": camera(state="no_signal", reason="cable\nforged"),
    "e: starting for 2 s": camera(state="starting", seconds_in_state=2),
    "f/net: crop: too wide": camera(outputs={"net": output(reason="crop: too wide")}),
}


def test_check_passes_idle_cameras_warnings_drops_and_subscribers_wishes(machine, stand_in):
    stand_in.reply = status_of(**WELL)
    text = machine.run(FRAMECAST, "status", "--check").stdout
    assert text == "ok: 2 cameras streaming, 1 idle; 1 warning in framecast status\n"


def test_each_cause_fails_check_with_one_line(machine, stand_in):
    for line, sick in CAUSES.items():
        stand_in.reply = status_of(**WELL, **{line[0]: sick})
        assert machine.run(FRAMECAST, "status", "--check", status=1).stdout == f"{line}\n"
    stand_in.reply = status_of(**{line[0]: sick for line, sick in CAUSES.items()})
    assert machine.run(FRAMECAST, "status", "--check", status=1).stdout.splitlines() == list(CAUSES)


def test_the_table_tells_every_finding_in_100_columns(machine, stand_in):
    stand_in.reply = status_of(**WELL, **{line[0]: sick for line, sick in CAUSES.items()})
    text = machine.run(FRAMECAST, "status").stdout
    assert {*CAUSES, "front: warning: gain: out of range", "wished/~1: crop: too wide"} < set(
        text.splitlines()
    )
    for row in [
        r"a +streaming +black +59.94 +1.09/14.71 +5184000 +3 corrupt, 12 driver$",
        r"c +stuck ",
        r"spare +idle +- ",
        r"spare: idle for 24 h",
    ]:
        assert re.search(f"^{row}", text, re.MULTILINE), f"{row} is not in\n{text}"
    assert max(map(len, text.splitlines())) <= 100


def test_a_long_wait_for_the_gpu_shows_in_the_table_and_the_metrics(machine, stand_in):
    work = {"p50": 180, "p99": 200, "max": 250}
    stand_in.reply = status_of(
        quick=camera(gpu_work_us=work, gpu_wait_us={"p50": 40, "p99": 2000, "max": 2000}),
        slow=camera(gpu_work_us=work, gpu_wait_us={"p50": 3200, "p99": 6400, "max": 7000}),
    )
    [remark] = [line for line in machine.run(FRAMECAST, "status").stdout.splitlines() if "GPU" in line]
    assert remark.startswith("slow: frames wait 3.20/6.40 ms for the GPU, and use it for 0.18/0.20")
    metrics = Web(machine).metrics()
    assert metrics("camera_gpu_wait_seconds", camera="slow", quantile="0.5") == [0.0032]
    assert metrics("camera_gpu_work_seconds", camera="slow", quantile="1") == [0.00025]


def test_check_follows_a_real_daemon(machine, start_daemon):
    assert re.fullmatch("no daemon .*\n", machine.run(FRAMECAST, "status", "--check", status=1).stdout)
    daemon = start_daemon(BARS)
    daemon.wait_state("cam")
    assert machine.run(FRAMECAST, "status", "--check").stdout == "ok: 1 camera streaming\n"
    daemon.stop()
    start_daemon("cameras: {cam: {device: no-such-device}}").wait_state("cam", "offline")
    text = machine.run(FRAMECAST, "status", "--check", status=1).stdout
    assert re.fullmatch(r"cam: offline for \d+ s: .*no-such-device.*\n", text)


def test_watch_appends_when_piped_and_outlives_the_daemon(machine, start_daemon):
    text, objects = machine.start(*WATCH), machine.start(*WATCH, "--json")

    def both_show(words):
        for watcher in (text, objects):
            old = len(watcher.stdout)
            wait_for(lambda w=watcher, old=old: words in w.stdout[old:], words)

    both_show("no daemon")
    daemon = start_daemon(BARS)
    both_show("streaming")
    daemon.stop()
    both_show("no daemon")
    daemon = start_daemon(BARS)
    both_show("streaming")
    daemon.process.signal(signal.SIGSTOP)
    assert (text.stop(signal.SIGINT), objects.stop()) == (0, 0)
    assert text.stderr == objects.stderr == ""
    assert "\x1b" not in text.stdout
    assert re.match(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d  no daemon", text.stdout)
    lines = [json.loads(line) for line in objects.stdout.splitlines()]
    assert list(lines[0]) == ["error"]
    assert any("cam" in line.get("cameras", {}) for line in lines)


def test_watch_ends_as_soon_as_its_reader_does(machine, stand_in):
    stand_in.reply = status_of(**WELL)
    for interval in ("inf", "0.001"):
        script = f'"$0" status --watch --interval {interval} | head -n 1'
        result = machine.run("bash", "-o", "pipefail", "-c", script, FRAMECAST)
        assert "framecastd" in result.stdout
        assert result.stderr == ""


def test_watch_redraws_in_place_and_never_scrolls(machine, stand_in):
    stand_in.reply = status_of(**WELL)
    with Terminal(machine, 1, *WATCH, rows=12, columns=50) as terminal:
        text = terminal.wait_for(r"(\x1b\[J.*){3}")
        assert terminal.process.stop(signal.SIGINT) == 0
    assert text.count("\x1b[2J") == 1
    screen = text.split("\x1b[J")[1]
    assert screen.startswith("\x1b[H")
    rows = screen.removeprefix("\x1b[H").split("\x1b[K\r\n")[:-1]
    assert (len(rows), max(map(len, rows))) == (11, 49)
    assert re.fullmatch(r"\(\d+ more lines\)", rows[-1])

    with Terminal(machine, 1, *WATCH, kind="dumb") as terminal:
        assert "\x1b" not in terminal.wait_for("framecastd.*framecastd")


def test_record_shows_progress_on_a_terminal_only(machine, start_daemon):
    start_daemon(BARS)
    record = [FRAMECAST, "record", "cam", "--backlog", 64, "-o", "frames", "-n", 12]
    with Terminal(machine, 2, *record) as terminal:
        text = terminal.wait_for("recorded 12 frames.*\n")
        assert terminal.process.wait() == 0
    assert text.startswith("\r1 of 12 frames, 0.1 MiB, 0:00:00; 0 skipped, 0 dropped\x1b[K")
    assert "\r\x1b[Kframecast: " in text
    assert "of 12" not in machine.run(*record).stderr


def control(name, kind, value, **keys):
    limits = {"minimum": 0, "maximum": 255, "step": 1, "default": 0}
    flags = {"read_only": False, "inactive": False, "kept": False}
    return {"name": name, "type": kind, "value": value} | limits | flags | keys


MODES = [{"index": 1, "name": "Manual Mode"}, {"index": 3, "name": "Aperture\x1b[31m"}]
EXPOSURE = control("auto_exposure", "menu", 1, maximum=3, default=3, menu=MODES)


def test_controls_lists_values_ranges_and_menus(machine, stand_in):
    stand_in.reply = {
        "controls": [
            control("gain", "int", 40, step=4, kept=True, inactive=True),
            EXPOSURE,
            control("mask", "bitmask", 1 << 31, maximum=0x80002000),
            control("label", "string", "ab", minimum=2, maximum=4, read_only=True),
            control("press", "button", None),
        ]
    }
    # A camera may have a command's name.
    assert machine.run(FRAMECAST, "controls", "status").stdout.splitlines() == [
        "CONTROL        TYPE     VALUE       DEFAULT     RANGE          NOTES",
        "gain           int      40          0           0 to 255 by 4  inactive, kept",
        "auto_exposure  menu     1           3           0 to 3",
        "  * 1: Manual Mode",
        r"    3: Aperture\x1b[31m",
        "mask           bitmask  0x80000000  0x00000000  0x80002000",
        "label          string   'ab'        -           2 to 4 bytes   read-only",
        "press          button   -           -           -",
    ]
    assert stand_in.request == {"op": "controls", "camera": "status"}
    assert json.loads(machine.run(FRAMECAST, "controls", "cam", "--json").stdout) == stand_in.reply


def test_set_says_when_the_driver_took_another_value_and_only_then(machine, stand_in):
    gain, flip = control("gain", "int", -40), control("flip", "bool", 1)
    for setting, read_back, line, other in [
        ("gain=-040", gain, "gain = -40", False),
        ("gain=-41", gain, "gain = -40", True),
        ("gain=0x28", gain | {"value": 40}, "gain = 40", False),
        ("flip=On", flip, "flip = 1", False),
        ("flip=off", flip, "flip = 1", True),
        ("auto_exposure=1", EXPOSURE, "auto_exposure = 1 (Manual Mode)", False),
        ("auto_exposure=manual", EXPOSURE, "auto_exposure = 1 (Manual Mode)", False),
        ("exposure_auto=aperture", EXPOSURE, "auto_exposure = 1 (Manual Mode)", True),
        ("label=a=b", control("label", "string", "a=b"), "label = 'a=b'", False),
        ("press=1", control("press", "button", None), "press was set", False),
    ]:
        stand_in.reply = {"controls": [read_back]}
        name, value = setting.split("=", 1)
        note = f"; the driver took this instead of {value}" if other else ""
        assert machine.run(FRAMECAST, "set", "cam", setting).stdout == f"{line}{note}\n"
        assert stand_in.request == {
            "op": "set",
            "camera": "cam",
            "controls": [{"name": name, "value": value}],
        }


def test_python_gives_controls_by_name(machine, stand_in):
    stand_in.reply = {"controls": [EXPOSURE]}
    assert framecast.controls("cam", machine.socket_dir) == {"auto_exposure": EXPOSURE}
    read_back = framecast.set_controls("cam", {"auto_exposure": 1, "flip": True}, machine.socket_dir)
    assert read_back == {"auto_exposure": EXPOSURE}
    sent = [(control["name"], control["value"]) for control in stand_in.request["controls"]]
    assert sent == [("auto_exposure", "1"), ("flip", "true")]


def test_reload_and_restart_report_what_a_real_daemon_did(machine, start_daemon):
    daemon = start_daemon("cameras: {a: {pattern: bars, size: 320x64}, b: {device: gone}}")
    daemon.config.write_text(daemon.config.read_text().replace("b: {", "c: {"))
    assert machine.run(FRAMECAST, "reload").stdout == "added: c\nremoved: b\nunchanged: a\n"
    assert json.loads(machine.run(FRAMECAST, "reload", "--json").stdout)["unchanged"] == ["a", "c"]
    daemon.config.write_text("camras: {}")
    assert "camras" in machine.run(FRAMECAST, "reload", status=2).stderr
    assert machine.run(FRAMECAST, "restart", "a").stdout == "a is restarting\n"
    assert "'b'" in machine.run(FRAMECAST, "restart", "b", status=1).stderr
