"""Video files, pipelines and URLs as cameras, against ffmpeg's files and a real RTSP server on loopback."""

import contextlib
import functools
import http.server
import itertools
import os
import shutil
import signal
import socket
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from support.machine import ROOT, need, wait_for
from support.pictures import BARS
from support.programs import FRAMECAST, FRAMECASTD, MATRIX, ORIGIN, RANGE, Daemon, write_config

pytestmark = pytest.mark.usefixtures("gstreamer")

PASSWORD = "s3cr@t:pa55 word"
LIVE = "videotestsrc is-live=true ! video/x-raw,width=64,height=32,framerate=20/1"


def players_of(daemon):
    tasks = Path(f"/proc/{daemon.process.pid}/task")
    return [int(pid) for task in tasks.iterdir() for pid in (task / "children").read_text().split()]


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(
    ("name", "coding", "matrix", "levels"),
    [
        ("it's a ! clip #1.mp4", "-c:v libx264 -colorspace bt709 -color_range tv", "bt709", "limited"),
        ("clip.mkv", "-c:v libx264 -colorspace smpte170m -color_range pc", "bt601", "full"),
        ("clip.webm", "-c:v libvpx-vp9 -colorspace bt2020nc -color_range tv", "bt2020", "limited"),
    ],
)
def test_a_video_file_gives_ffmpegs_bytes_with_its_own_tags_and_times(
    machine, start_daemon, ffmpeg, name, coding, matrix, levels
):
    made = "made" + Path(name).suffix
    tags = "-color_primaries bt709 -color_trc bt709"
    sources = "-f lavfi -i testsrc2=s=98x50:r=25:d=0.32 -f lavfi -i sine=d=0.32"
    ffmpeg(f"{sources} -pix_fmt yuv420p {coding} {tags} {made}")
    ffmpeg(f"-i {made} -fps_mode passthrough -f rawvideo frames.yuv")
    (machine.folder / made).rename(machine.folder / name)
    daemon = start_daemon(f'cameras: {{clip: {{file: "{name}", loop: false, on_demand: true}}}}')

    frames = daemon.subscribe("clip", format="raw", mode="ordered", backlog=16).take(8)
    assert b"".join(frame.data for frame in frames) == (machine.folder / "frames.yuv").read_bytes()
    first = frames[0]
    assert (first.matrix, first.range, first.matrix_origin) == (
        MATRIX[matrix],
        RANGE[levels],
        ORIGIN["source"],
    )
    assert (first.format, first.fps_numerator, first.fps_denominator) == ("i420", 25, 1)
    steps = np.diff([frame.timestamp_ns for frame in frames])
    assert abs(np.median(steps) - 40e6) < 1e6
    assert daemon.wait_reason("clip", "ended")["decoder"] in ("avdec_h264", "vp9dec")
    wait_for(lambda: players_of(daemon) == [], "the player to end")


def test_a_video_file_loops_in_one_player(start_daemon, ffmpeg):
    ffmpeg("-f lavfi -i testsrc2=s=160x120:r=50:d=0.1 -pix_fmt yuv420p10le -c:v libx264 clip.mp4")
    daemon = start_daemon("cameras: {clip: {file: clip.mp4}}")
    frames = daemon.subscribe("clip", mode="ordered", backlog=32).take(17)
    assert len({frame.data for frame in frames}) == 5
    assert all(a.timestamp_ns < b.timestamp_ns for a, b in itertools.pairwise(frames))
    assert daemon.camera("clip")["reconnects"] == 0


def test_each_fault_has_its_own_reason(machine, start_daemon, ffmpeg):
    ffmpeg("-f lavfi -i sine=d=0.1 sound.wav")
    (machine.folder / "noise.mp4").write_bytes(bytes(range(256)) * 8)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        cases = {
            "gone": ("file: gone.mp4", "absent", "No such file"),
            "noise": ("file: noise.mp4", "bad_file", "cannot be played"),
            "sound": ("file: sound.wav", "bad_file", "no video"),
            "element": ("gstreamer: nosuchsrc ! videoflip", "missing_plugin", "nosuchsrc"),
            "property": ("gstreamer: videotestsrc nosuch=1", "stream_error", "nosuch"),
            "coded": ("gstreamer: videotestsrc ! jpegenc", "stream_error", "must end in raw video"),
            "scheme": (f"url: 'nosuch://{place}/a'", "missing_plugin", "NOSUCH"),
            "rtsp": (f"url: 'rtsp://{place}/a'", "unreachable", place),
            "http": (f"url: 'http://{place}/a'", "unreachable", place),
        }
        daemon = start_daemon("cameras:\n" + "".join(f"  {n}: {{{case[0]}}}\n" for n, case in cases.items()))
        for name, (_, code, cause) in cases.items():
            camera = daemon.wait_state(name, "offline")
            assert (name, camera["reason_code"]) == (name, code), camera["reason"]
            assert cause in camera["reason"]


def test_a_missing_decoder_is_named(monkeypatch, start_daemon, ffmpeg):
    ffmpeg("-f lavfi -i testsrc2=s=64x32:d=0.1 -c:v mpeg4 clip.mp4")
    monkeypatch.setenv("GST_PLUGIN_FEATURE_RANK", "avdec_mpeg4:NONE")
    camera = start_daemon("cameras: {clip: {file: clip.mp4}}").wait_reason("clip", "missing_plugin")
    assert "MPEG-4" in camera["reason"]


def test_without_its_helper_the_daemon_says_what_to_install(machine):
    (machine.folder / "bin").mkdir()
    alone = Path(shutil.copy(FRAMECASTD, machine.folder / "bin"))
    daemon = Daemon(machine, "cameras: {a: {gstreamer: videotestsrc}}", program=alone)
    assert "gstreamer1.0-framecast" in daemon.wait_reason("a", "missing_plugin")["reason"]
    for program in (FRAMECASTD, FRAMECAST):
        assert "libgst" not in machine.run("ldd", program).stdout


def test_a_pipeline_for_opencv_runs_as_it_is_typed(start_daemon):
    daemon = start_daemon(r"""
        cameras:
          a:
            gstreamer: |
              videotestsrc pattern=blue ! \
                video/x-raw, format=(string)BGR, width=(int)66, height=(int)8 ! appsink drop=true
    """)
    (frame,) = daemon.subscribe("a", format="raw").take(1)
    assert (frame.format, frame.data) == ("bgr", b"\xff\0\0" * 66 * 8)


@pytest.mark.parametrize(("fault", "code"), [(signal.SIGKILL, "stream_error"), (signal.SIGSTOP, "stalled")])
def test_a_player_that_dies_or_hangs_is_replaced(start_daemon, fault, code):
    daemon = start_daemon(f"cameras: {{a: {{gstreamer: '{LIVE}', stall_timeout: 1}}}}")
    probe = daemon.subscribe("a")
    probe.glance()
    (player,) = players_of(daemon)
    os.kill(player, fault)
    wait_for(lambda: daemon.camera("a")["reconnects"] >= 1, "a new player")
    assert {"stream_error": "ended with signal 9", "stalled": "has given no frame"}[code] in daemon.log
    assert not is_running(player)
    probe.glance()


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL])
def test_no_player_outlives_the_daemon(start_daemon, end):
    daemon = start_daemon(f"cameras: {{a: {{gstreamer: '{LIVE}'}}}}")
    daemon.wait_state("a")
    (player,) = players_of(daemon)
    os.kill(player, signal.SIGSTOP)
    daemon.process.stop(end)
    wait_for(lambda: not is_running(player), "the player to end")


def test_a_file_is_played_over_http(machine, start_daemon, ffmpeg):
    ffmpeg("-f lavfi -i color=blue:s=64x32:d=0.2 -c:v libx264 clip.mkv")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=machine.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/clip.mkv"
        daemon = start_daemon(f"cameras: {{a: {{url: '{url}', loop: false, on_demand: true}}}}")
        (frame,) = daemon.subscribe("a", format="rgb", mode="ordered", backlog=8).take(1)
        assert np.abs(np.frombuffer(frame.data, np.uint8).reshape(-1, 3) - [0, 0, 255]).max() <= 4
        daemon.wait_reason("a", "ended")
        server.shutdown()


def test_mjpeg_over_http_starts_with_its_first_frames(start_daemon):
    jpeg = cv2.imencode(".jpg", np.full((16, 32, 3), 200, np.uint8))[1].tobytes()
    head = f"--part\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n".encode()

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=part")
            self.end_headers()
            with contextlib.suppress(OSError):
                while True:
                    self.wfile.write(head + jpeg + b"\r\n")
                    time.sleep(0.05)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        daemon = start_daemon(f"cameras: {{a: {{url: 'http://127.0.0.1:{server.server_port}/video'}}}}")
        for frame in daemon.subscribe("a", format="rgb").take(3):
            assert set(frame.data) == {200}
        daemon.stop()
        server.shutdown()


@pytest.mark.parametrize("name", ["gap.mp4", "gap.mkv"])
def test_a_pause_in_a_file_is_no_stall(start_daemon, ffmpeg, name):
    pause = r"-vf setpts=PTS+gte(N\,2)*2.5/TB -fps_mode vfr"
    ffmpeg(f"-f lavfi -i testsrc2=s=64x32:r=25:d=0.16 {pause} -bf 0 {name}")
    daemon = start_daemon(f"cameras: {{clip: {{file: {name}, loop: false, stall_timeout: 1}}}}")
    camera = daemon.wait_reason("clip", "ended")
    assert (camera["frames"], camera["reconnects"]) == (4, 0)


def test_a_still_picture_is_not_repeated_as_fast_as_it_decodes(machine, start_daemon):
    cv2.imwrite(str(machine.folder / "still.png"), np.zeros((8, 8, 3), np.uint8))
    frames = (
        start_daemon("cameras: {a: {file: still.png}}").subscribe("a", mode="ordered", backlog=64).take(11)
    )
    assert frames[-1].dequeued_ns - frames[0].dequeued_ns > 0.1e9


class RtspServer:
    """examples/serve_rtsp.py, with the daemon's camera `front` as the IP camera."""

    def __init__(self, machine):
        self.machine = machine
        probe = "import gi; gi.require_version('GstRtspServer', '1.0')"
        need(
            machine.start("/usr/bin/python3", "-c", probe).wait() == 0,
            "gstreamer",
            "its RTSP server is missing",
        )
        self.port = 0
        self.start()

    def start(self):
        program = ROOT / "examples/serve_rtsp.py"
        login = {"RTSP_LOGIN": f"admin:{PASSWORD}"}
        self.process = self.machine.start(program, "front", "--port", self.port, env=login)
        url = wait_for(lambda: self.process.assert_running() or self.process.stdout, "the server")
        self.port = int(url.split(":")[2].split("/")[0])


def test_an_ip_camera_with_a_password_is_followed_through_a_restart(machine, start_daemon):
    server = RtspServer(machine)
    place = f"127.0.0.1:{server.port}"
    wrong = "Wr0ngPa55"
    daemon = start_daemon(f"""
        log_level: trace
        cameras:
          front: {{pattern: bars, size: 320x180, fps: 30, matrix: bt709}}
          door: {{url: "RTSP://admin:{PASSWORD}@{place}/front"}}
          wrong: {{url: "rtsp://admin:{wrong}@{place}/front"}}
          path: {{url: "rtsp://admin:{PASSWORD}@{place}/nosuch?token={wrong}"}}
          piped: {{gstreamer: "rtspsrc location=rtsp://{place}/front user-id=a user-pw={wrong} ! decodebin"}}
    """)
    probe = daemon.subscribe("door")
    frame = probe.glance()
    assert (frame.width, frame.height, frame.matrix) == (320, 180, MATRIX["bt709"])
    assert np.abs(np.array(frame.bars) - BARS).max() <= 6
    assert daemon.camera("door")["source"] == f"rtsp://{place}"
    for name, code in (("wrong", "unauthorized"), ("path", "absent"), ("piped", "unauthorized")):
        daemon.wait_reason(name, code)

    shown = [machine.run(FRAMECAST, "status", *flag).stdout for flag in ([], ["--json"])]
    shown.append(machine.run(FRAMECASTD, "check", "-c", daemon.config).stdout)
    for player, part in itertools.product(players_of(daemon), ("cmdline", "environ")):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            shown.append(Path(f"/proc/{player}/{part}").read_text())

    server.process.stop(signal.SIGKILL)
    daemon.wait_reason("door", "unreachable")
    server.start()
    wait_for(lambda: daemon.camera("door")["reconnects"] >= 1, "the camera to return")
    probe.glance()
    for text, secret in itertools.product([*shown, daemon.log], ("s3cr", "pa55", wrong)):
        assert secret not in text


def test_gstreamers_own_words_keep_no_password(machine, start_daemon):
    daemon = start_daemon("""
        cameras:
          a: {gstreamer: "videotestsrc pattern=http://admin:Hunter2@127.0.0.1/x"}
          b: {gstreamer: "rtspsrc user-pw=Hunter2!Hunter3 ! decodebin"}
    """)
    assert "***" in daemon.wait_state("a", "offline")["reason"]
    daemon.wait_state("b", "offline")
    assert "Hunter" not in daemon.log + str(daemon.status())


def test_a_reload_with_only_a_new_password_reopens_the_camera(machine, start_daemon):
    start_daemon("cameras: {a: {url: 'nosuch://u:one@127.0.0.1/x'}}")
    write_config(machine, "cameras: {a: {url: 'nosuch://u:two@127.0.0.1/x'}}")
    assert "changed: a" in machine.run(FRAMECAST, "reload").stdout.splitlines()
