"""The arm64 build captures from vivid under an arm64 kernel. scripts/test-arm64-guest.sh prepares it."""

import base64
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np

from support.machine import PATIENCE, need
from support.pictures import BARS, VIVID_ERROR

QEMU = "qemu-system-aarch64 -nodefaults -no-reboot -display none -nic none -serial stdio"
BOARD = "-machine virt -cpu cortex-a57 -smp 2 -m 1G"


def test_both_apis_give_the_bars():
    need("FRAMECAST_ARM64_GUEST" in os.environ, "arm64-guest", "run scripts/test.sh arm64-guest")
    work = Path(os.environ["FRAMECAST_ARM64_GUEST"])
    (kernel,) = (work / "root/boot").glob("vmlinuz-*")
    boot = ["-kernel", kernel, "-initrd", work / "initramfs", "-append", "console=ttyAMA0 quiet panic=-1"]
    command = [*QEMU.split(), *BOARD.split(), *boot]
    console = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=5 * PATIENCE, check=True
    ).stdout
    print(console)
    results = {name: base64.b64decode(text) for name, text in re.findall(r"@(\w+) (\S+)", console)}

    assert "converting on the CPU (neon)" in console
    cameras = json.loads(results["status"])["cameras"]
    assert {name: camera["io"] for name, camera in cameras.items()} == {"packed": "mmap", "planar": "userptr"}
    for name in cameras:
        middles = np.frombuffer(results[name], np.uint8).reshape(320, 4)[20::40].astype(int)
        assert np.abs(middles - np.array(BARS)).max() <= VIVID_ERROR
