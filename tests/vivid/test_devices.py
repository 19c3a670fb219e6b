"""`framecastd devices` and `--auto` among the real driver's many kinds of node."""

import json
import re

import pytest

from support.machine import wait_for
from support.programs import FRAMECAST, FRAMECASTD, Daemon, Service

# Two cameras, each with output and metadata nodes. udev would make the links.
NODES = """
    rmmod vivid
    modprobe vivid n_devs=2 node_types=0x60101,0x60101 multiplanar=1,2 num_inputs=2,2 input_types=0xe,0xe
    mkdir -p /dev/v4l/by-path /dev/v4l/by-id
"""


@pytest.fixture
def nodes(machine):
    machine.run("sh", "-ec", NODES)
    names = machine.run("sh", "-c", "grep -H . /sys/class/video4linux/video*/name").stdout
    yield {name: f"/dev/{node}" for node, name in re.findall(r"(video\d+)/name:vivid-(\S+)", names)}
    machine.run("rm", "-r", "/dev/v4l")


def devices_of(service):
    return {name: camera["device"] for name, camera in service.status()["cameras"].items()}


def test_devices_and_auto_find_the_cameras_and_nothing_else(machine, nodes):
    assert {"000-vid-out", "000-meta-cap"} <= set(nodes)
    first, second = nodes["000-vid-cap"], nodes["001-vid-cap"]
    machine.run("sh", "-ec", "ln -s $0 /dev/v4l/by-id/usb-a; ln -s $0 /dev/v4l/by-path/pci-a", second)
    yaml = machine.run(FRAMECASTD, "devices", "--yaml").stdout
    assert [line.strip() for line in yaml.splitlines() if "#" not in line] == [
        "cameras:",
        "cam0:",
        "device: '/dev/v4l/by-path/pci-a'",
        "cam1:",
        "bus_info: 'platform:vivid-000'",
    ]
    daemon = Daemon(machine, yaml)
    for name in ("cam0", "cam1"):
        daemon.wait_state(name)
    assert devices_of(daemon) == {"cam0": second, "cam1": first}

    listing = machine.run(FRAMECASTD, "devices").stdout
    assert f"cam1: vivid ({first}, driver vivid)" in listing
    assert "inputs: 0 (S-Video 0, selected), 1 (HDMI 0)" in listing
    assert "uyvy" in listing
    for camera in daemon.status()["cameras"].values():
        assert (camera["state"], camera["reconnects"]) == ("streaming", 0)
    daemon.stop()

    # The camera that comes later sorts first, and must not take the other's name.
    machine.run("mv", second, "/dev/v4l/away")
    auto = machine.start(FRAMECASTD, "--auto")
    wait_for(lambda: "cam0: streaming" in auto.stderr, "the first camera")
    machine.run("mv", "/dev/v4l/away", second)
    machine.run(FRAMECAST, "reload")
    service = Service(machine)
    service.wait_state("cam1")
    assert devices_of(service) == {"cam0": first, "cam1": second}
    assert auto.stderr.count("cam0: streaming") == 1
    assert auto.stop() == 0

    machine.run("rm", first, second)
    for arguments in (["devices", "--yaml"], ["--auto"]):
        ended = machine.run(FRAMECASTD, *arguments, status=1)
        assert "no camera was found" in ended.stderr
        assert not ended.stdout
    assert "excludes" in machine.run(FRAMECASTD, "--auto", "-c", "a.yaml", status=2).stderr


def test_doctor_tries_the_cameras_that_it_finds_and_leaves_a_busy_one_alone(machine):
    machine.run("rm", "/dev/video2", "/dev/video3")
    holder = machine.start("v4l2-ctl", "-d", 1, "--stream-mmap", "--verbose")
    wait_for(lambda: "dqbuf" in holder.stderr, "another program to stream")
    (machine.folder / "small.yaml").write_text("memory_limit: 8 MiB\ncameras: {test: {pattern: bars}}")
    free, busy = json.loads(machine.run(FRAMECASTD, "doctor", "-c", "small.yaml", "--json").stdout)["cameras"]
    assert (free["driver"], free["chosen"], free["ways"][0]["copies"]) == ("vivid", "own", 0)
    assert free["ways"][0]["median_ms"] > 0
    assert "another program" in busy["error"]
    holder.assert_running()
