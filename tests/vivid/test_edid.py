"""EDIDs on vivid's HDMI input, as v4l2-ctl reads them back and edid-decode judges them."""

import subprocess

import pytest

from support.machine import wait_for
from support.programs import FRAMECAST, Daemon, write_config
from support.scene import TINY, UNCROPPED


def camera_with(edid):
    return f"cameras: {{cam: {{device: /dev/video0, input: 3, edid: {edid}, {TINY}}}}}"


def edid_of(machine):
    return machine.run("v4l2-ctl", "--get-edid=pad=3").stdout


@pytest.fixture
def receiver(machine):
    machine.plug_in(0, "480p", **UNCROPPED)
    return machine


def test_the_built_in_edids_conform_and_ask_for_their_mode(receiver):
    daemon = Daemon(receiver, camera_with("1080p60"))
    for name, mode in [("1080p60", "1920x1080 60"), ("1080p30", "1920x1080 30"), ("720p60", "1280x720 60")]:
        write_config(receiver, camera_with(name))
        receiver.run(FRAMECAST, "reload")
        daemon.wait_state("cam")
        report = subprocess.run(
            ["edid-decode", "--check"], input=edid_of(receiver), capture_output=True, text=True, check=False
        ).stdout
        assert "EDID conformity: PASS" in report, report
        assert f"DTD 1: {mode}.000000 Hz" in " ".join(report.split())


def test_a_saved_edid_is_loaded_again_after_the_driver_reloads(receiver):
    own = edid_of(receiver)
    receiver.run("v4l2-ctl", "--set-edid=pad=3,type=dvid")
    saved = edid_of(receiver)
    assert saved != own
    (receiver.folder / "saved.txt").write_text(saved)
    daemon = Daemon(receiver, camera_with("saved.txt"))
    daemon.wait_state("cam")

    receiver.run("sh", "-c", "echo vivid.0 >/sys/bus/platform/drivers/vivid/unbind")
    daemon.wait_state("cam", "offline")
    receiver.run("sh", "-c", "echo vivid.0 >/sys/bus/platform/drivers/vivid/bind")
    wait_for(lambda: edid_of(receiver) == saved, "the EDID to be loaded again")


def test_a_receiver_without_one_says_so(receiver):
    receiver.run("v4l2-ctl", "--clear-edid=3", "--set-ctrl=dv_timings_signal_mode=1")
    daemon = Daemon(receiver, "cameras: {cam: {device: /dev/video0}}")
    assert "no EDID" in daemon.wait_state("cam", "no_signal")["reason"]
