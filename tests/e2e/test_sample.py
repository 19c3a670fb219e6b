"""The sample's rendering thread."""

import os
import re
import signal

from support.machine import wait_for
from support.programs import SAMPLE

CAMERA = "cameras: {front: {pattern: bars, size: 320x64}}"


def test_it_draws_the_frames_pixels(machine, start_daemon):
    probe = start_daemon(CAMERA).subscribe("front")
    row = probe.pixels(probe.next(), 33, 34)
    picture = machine.run(SAMPLE, "front", "--show", "-n", 5).stderr.split("\x1b[H")[-1].splitlines()
    assert len(picture) == 18
    drawn = [bytes(map(int, cell)) for cell in re.findall(r"48;2;(\d+);(\d+);(\d+)m", picture[9])]
    assert drawn == [row[4 * x : 4 * x + 3] for x in range(2, 320, 5)]
    assert len(set(drawn)) > 4


def test_a_stuck_renderer_holds_leases_and_does_not_stop_the_reader(machine, start_daemon):
    daemon = start_daemon(CAMERA)
    terminal = machine.folder / "terminal"
    os.mkfifo(terminal)
    sample = machine.start("sh", "-c", 'exec "$0" front --show 2>"$1"', SAMPLE, terminal)
    with terminal.open("rb") as unread:

        def frames_read():
            sample.assert_running()
            return sum(map(int, re.findall(r"(\d+) frames", sample.stdout)))

        wait_for(lambda: frames_read() > 60, "more frames than a pipe has room to draw")
        wait_for(lambda: daemon.output("front")["subscribers"][0]["held"] == 2, "two leases")
        sample.signal(signal.SIGINT)
        unread.read()
    assert sample.wait() == 0
