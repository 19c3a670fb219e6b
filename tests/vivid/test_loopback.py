"""v4l2loopback, by which other programs pose as cameras."""

import subprocess

from support.machine import ROOT
from support.pictures import distance, noise, save_clip, to_rgba
from support.programs import Daemon


def test_a_loopback_device_streams_once_it_has_a_writer(machine):
    version = machine.run("uname", "-r").stdout.strip()
    built = subprocess.run(
        [ROOT / "tests/vivid/build-loopback", version], check=True, stdout=subprocess.PIPE, text=True
    )
    # The guest may not see a new file outside its folder.
    subprocess.run(["cp", built.stdout.strip(), machine.folder / "loopback.ko"], check=True)
    machine.run("insmod", "loopback.ko", "video_nr=9", "exclusive_caps=1")
    # v4l2-ctl fills whole pages.
    still = noise(1, 64, 32)
    save_clip(machine.folder / "still", still)

    daemon = Daemon(machine, "cameras: {cam: {device: /dev/video9, matrix: bt601, range: limited}}")
    assert "nothing writes to" in daemon.wait_state("cam", "offline")["reason"]
    writer = machine.start(
        "v4l2-ctl",
        "--device=9",
        "--set-fmt-video-out=width=64,height=32,pixelformat=UYVY",
        "--stream-out-mmap=2",
        "--stream-from=still",
        "--stream-loop",
        "--stream-sleep=0",
    )
    for frame in daemon.subscribe("cam").take(3):
        assert distance(frame.data, to_rgba(still[0], "bt601", "limited")) <= 1
    daemon.stop()
    writer.stop()
    machine.run("rmmod", "v4l2loopback")
