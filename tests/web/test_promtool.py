"""/metrics, as Prometheus's own checker reads it."""

import re
import shutil
import subprocess

from support.machine import ROOT, need, wait_for
from web.server import Web, start_hostile


def test_promtool_accepts_every_metric_and_the_guide_lists_it(machine):
    promtool = shutil.which("promtool") or shutil.which(ROOT / "build/tools/promtool")
    need(promtool is not None, "promtool", "run scripts/setup.sh web")

    def check(text):
        result = subprocess.run([promtool, "check", "metrics"], input=text, capture_output=True)
        return result.returncode, result.stdout + result.stderr

    web = Web(machine)
    assert check(web.get("/metrics").body) == (0, b"")

    daemon = start_hostile(machine)
    daemon.subscribe("clip").glance()
    wait_for(lambda: daemon.camera("clip")["picture"], "the picture check")
    text = web.get("/metrics").body
    assert check(text) == (0, b"")
    assert check(text.replace(b"_total", b""))[0] != 0

    listed = re.findall(r"^\| `(framecast_\w+)` \| (\w+)", (ROOT / "docs/reference/web.md").read_text(), re.M)
    listed = [(name, kind) for name, kind in listed if "_gpu_" not in name]  # this daemon has no GPU
    assert sorted(listed) == sorted(re.findall(r"^# TYPE (\w+) (\w+)", text.decode(), re.M))
