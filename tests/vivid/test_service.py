"""The installed unit under real systemd."""

import subprocess
from pathlib import Path

import pytest

from support.machine import BUILD
from support.pictures import VIVID_ERROR, bar_error
from support.programs import Service, write_config

CAMERA = "cameras: {cam: {device: /dev/video0, format: uyvy, size: 720x576}}"

INSTALL = """
    cp -r stage/. /
    systemd-sysusers
    # udev would do this.
    chgrp video /dev/video*
    chmod 660 /dev/video*
    install -D -m 644 framecast.yaml /etc/framecast/framecast.yaml
    systemctl daemon-reload
"""


@pytest.fixture
def service(machine):
    """Installs framecast in the guest, with CAMERA as its configuration."""
    stage = f"DESTDIR={machine.folder / 'stage'}"
    subprocess.run(["env", stage, "cmake", "--install", BUILD, "--prefix", "/usr/local"], check=True)
    write_config(machine, CAMERA)
    machine.run("sh", "-ec", INSTALL)
    machine.socket_dir = Path("/run/framecast")
    yield Service(machine)
    print(machine.run("sh", "-c", "systemctl stop framecast; journalctl -u framecast").stdout)


def unit_properties(machine, *names):
    lines = machine.run("systemctl", "show", "framecast", "-p", ",".join(names)).stdout.splitlines()
    properties = dict(line.split("=", 1) for line in lines)
    return [properties[name] for name in names]


def test_the_unit_starts_serves_and_stops(machine, service):
    machine.plug_in(0, "576i")
    # With Type=notify, `start` returns at READY=1, so the sockets must answer at the first try.
    # An empty FRAMECAST_DIR leaves the client to find the service by itself.
    start = "systemctl start framecast && /usr/local/bin/framecast status"
    assert "cam/rgba" in machine.run("sh", "-c", start, env={"FRAMECAST_DIR": ""}).stdout
    assert unit_properties(machine, "Type", "ActiveState", "User") == ["notify", "active", "framecast"]

    assert bar_error(service.subscribe("cam").next()) <= VIVID_ERROR

    machine.run("systemctl", "stop", "framecast")
    ending = unit_properties(machine, "ActiveState", "Result", "ExecMainStatus", "NRestarts")
    assert ending == ["inactive", "success", "0", "0"]
    assert machine.run("ls", "/run/framecast").stdout.split() == ["lock"]
