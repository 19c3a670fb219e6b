"""framecast record to .mp4, as ffmpeg reads it."""

import itertools
import json
import signal
import time

import numpy as np
import pytest

from support.link import BarePublisher
from support.machine import wait_for
from support.pictures import BARS
from support.programs import FRAMECAST

pytestmark = pytest.mark.usefixtures("gstreamer", "ffmpeg")


def probed(machine, name, entries):
    return json.loads(
        machine.run("ffprobe", "-v", "error", "-show_entries", entries, "-of", "json", name).stdout
    )


@pytest.mark.parametrize(
    ("matrix", "levels", "flags", "tags"),
    [
        ("bt709", "limited", [], ("bt709", "tv")),
        ("bt601", "full", ["--format", "raw"], ("smpte170m", "pc")),
        ("bt2020", "limited", ["--format", "i420"], ("bt2020nc", "tv")),
    ],
)
def test_the_file_is_h264_with_the_cameras_colours(
    machine, start_daemon, ffmpeg, matrix, levels, flags, tags
):
    start_daemon(f"cameras: {{front: {{pattern: bars, size: 320x180, matrix: {matrix}, range: {levels}}}}}")
    (machine.folder / "Front.MP4").write_bytes(bytes(1 << 20))
    machine.run(FRAMECAST, "record", "front", "-n", 10, "-o", "Front.MP4", "--backlog", 64, *flags)
    (stream,) = probed(machine, "Front.MP4", "stream")["streams"]
    assert (stream["codec_name"], stream["color_space"], stream["color_range"]) == ("h264", *tags)
    ffmpeg(
        "-i Front.MP4 -fps_mode passthrough -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24 out.rgb"
    )
    frames = np.fromfile(machine.folder / "out.rgb", np.uint8).reshape(10, 180, 320, 3).astype(int)
    assert np.abs(frames[:, 90, 20::40] - np.array(BARS)[:, :3]).max() <= 4


def test_frames_keep_their_uneven_times(machine, start_daemon):
    daemon = start_daemon("cameras: {sim: {publisher: true}}")
    recorder = machine.start(FRAMECAST, "record", "sim", "-n", 5, "-o", "a.mp4", "--timestamps", "a.csv")
    wait_for(lambda: any(output["subscribers"] for output in daemon.camera("sim")["outputs"].values()), "it")
    with BarePublisher(machine, "sim") as publisher:
        publisher.offer(format="gray", size="32x32")
        for pause in itertools.cycle([0.01, 0.1, 0.03]):
            if recorder.status is not None:
                break
            publisher.send(bytes(1024))
            time.sleep(pause)
    assert recorder.status == 0
    captured = np.loadtxt(machine.folder / "a.csv", delimiter=",", skiprows=1, usecols=5) / 1e9
    shown = [float(packet["pts_time"]) for packet in probed(machine, "a.mp4", "packet=pts_time")["packets"]]
    assert np.abs(shown - (captured - captured[0])).max() < 1e-4


def test_the_file_of_a_killed_recorder_plays(machine, start_daemon, ffmpeg):
    start_daemon("cameras: {front: {pattern: bars, size: 320x180, fps: 30}}")
    recorder = machine.start(FRAMECAST, "record", "front", "-o", "a.mp4")
    path = machine.folder / "a.mp4"
    wait_for(lambda: path.exists() and path.read_bytes().count(b"moof") >= 2, "two fragments")
    recorder.stop(signal.SIGKILL)
    ffmpeg("-i a.mp4 -fps_mode passthrough -pix_fmt gray -f rawvideo out.gray")
    assert (machine.folder / "out.gray").stat().st_size >= 320 * 180


def test_a_new_size_ends_the_file_with_every_frame_before_it(machine, start_daemon):
    daemon = start_daemon("cameras: {front: {pattern: bars, size: 64x32, fps: 30}}")
    recorder = machine.start(FRAMECAST, "record", "front", "-o", "a.mp4")
    path = machine.folder / "a.mp4"
    wait_for(lambda: path.exists() and path.stat().st_size, "the file to begin")
    daemon.config.write_text(daemon.config.read_text().replace("64x32", "32x32"))
    machine.run(FRAMECAST, "reload")
    assert recorder.wait() == 1
    assert f"recorded {len(probed(machine, 'a.mp4', 'packet=pts_time')['packets'])} frames" in recorder.stderr


def test_a_full_disk_is_reported(machine, start_daemon):
    start_daemon("cameras: {front: {pattern: bars, size: 320x180}}")
    (machine.folder / "full.mp4").symlink_to("/dev/full")
    assert "No space left" in machine.run(FRAMECAST, "record", "front", "-o", "full.mp4", status=1).stderr


def test_a_missing_encoder_costs_no_existing_file(machine, tmp_path):
    (machine.folder / "a.mp4").write_text("old")
    bare = {"GST_PLUGIN_SYSTEM_PATH": str(tmp_path), "GST_REGISTRY": str(tmp_path / "registry")}
    refusal = machine.run(FRAMECAST, "record", "front", "-o", "a.mp4", env=bare, status=1).stderr
    assert "x264enc; install gstreamer1.0-plugins-ugly" in refusal
    assert (machine.folder / "a.mp4").read_text() == "old"
