"""The end-to-end benchmark on tiny pictures: its structure and its checks, never its speeds."""

import json
import os
import sys
from xml.etree import ElementTree

import pytest

from support.machine import BUILD, ROOT, need
from support.programs import FRAMECASTD

DRIVER = ROOT / "bench/e2e"
TINY = ("--size", "128x72", "--fps", 100, "--seconds", 0.3)


@pytest.fixture
def bench(machine):
    need((BUILD / "bench-bin/e2e_subscriber").exists(), "bench", "the benchmarks are not built")

    def run(*rows, build=BUILD, status=0):
        path = machine.folder / "results.json"
        command = (sys.executable, DRIVER, "--build", build, *TINY, "--json", path, "--only", *rows)
        table = machine.run(*command, status=status).stdout
        return json.loads(path.read_text()), table

    return run


def assert_sane(row, readers):
    assert row["outcome"] == "ok"
    latency = row["latency_us"]
    assert 0 < row["publish_us"]["p50"] <= latency["p50"] <= latency["p99"] <= latency["max"]
    assert 0 < row["frames_received"] <= row["frames_expected"] == 30 * readers
    assert 0 < row["daemon_cpu_us"] <= row["total_cpu_us"]
    assert row["first_frame_ms"] > 0


def test_it_measures_the_daemon_and_draws_a_chart(bench, machine):
    report, table = bench("cpu-one-thread", "*pu-floor", "cpu-unwatched", "--backend", "cpu")
    ours, unwatched, floor = report["rows"]
    assert_sane(ours, readers=4)
    assert_sane(floor, readers=1)
    assert ours["pictures_checked"] >= ours["frames_received"]
    assert ours["total_cpu_us"] > ours["daemon_cpu_us"]
    assert ours["conversions_a_frame"] == pytest.approx(1, abs=0.25)
    assert 0 < ours["beyond_rings_bytes"] < ours["resident_bytes"]
    assert ours["ring_bytes"] >= 4 * 128 * 72 * 4
    assert unwatched["conversions_a_frame"] == 0 and "latency_us" not in unwatched
    (ratio,) = report["comparisons"]
    assert ratio["value"] == round(ours["publish_us"]["p50"] / floor["publish_us"]["p50"], 2)
    assert report["options"]["size"] == "128x72" and report["hardware"]["cpus"] >= 1
    assert report["versions"]["framecast"] in machine.run(FRAMECASTD, "--version").stdout
    assert ["cpu-one-thread", f"{ours['latency_us']['p50']:.0f}"] in [
        n.split()[:2] for n in table.split("\n")
    ]

    chart = machine.run(sys.executable, DRIVER, "--chart", machine.folder / "results.json").stdout
    widths = [float(bar.get("width")) for bar in ElementTree.fromstring(chart).findall("{*}rect")]
    times = [row["latency_us"][key] for row in (ours, floor) for key in ("p99", "p50")]
    assert widths == pytest.approx([time * max(widths) / max(times) for time in times], abs=0.1)


@pytest.mark.parametrize("peer", ["zeromq", "gstreamer"])
def test_a_peer_delivers_the_right_pictures(bench, peer):
    (row,) = bench(f"cpu-{peer}")[0]["rows"]
    need(row["outcome"] != "skipped", f"{peer}-peer", row.get("reason"))
    assert_sane(row, readers=4)
    assert row["pictures_checked"] >= row["frames_received"]


def test_the_mjpeg_rows_check_their_frames(bench):
    small, raw, fast = bench("cpu-mjpeg-*")[0]["rows"]
    for row, rate in ((small, 1), (raw, 1), (fast, 3)):
        assert_sane(row, readers=rate)
        assert row["decoder"] == "libjpeg" and row["pictures_checked"] >= row["frames_received"]


def test_wrong_pictures_fail_their_row_and_the_next_still_runs(bench, machine):
    build = machine.folder / "build"
    (build / "bench-bin").mkdir(parents=True)
    for program in ("e2e_subscriber", "e2e_cpu_floor"):
        (build / "bench-bin" / program).symlink_to(BUILD / "bench-bin" / program)
    (build / "bin").mkdir()
    daemon = build / "bin/framecastd"
    daemon.write_text(f'#!/bin/sh\n[ "$1" != -c ] || sed -i s/bt601/bt709/ "$2"\nexec "{FRAMECASTD}" "$@"\n')
    daemon.chmod(0o755)

    report, table = bench("gpu-host", "cpu-host", "cpu-floor", build=build, status=1)
    assert [row["outcome"] for row in report["rows"]] == ["skipped", "failed", "ok"]
    assert "skipped: no GPU: this build has no CUDA" in table
    assert "wrong pictures" in report["rows"][1]["reason"] and "latency_us" not in report["rows"][1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--only cpu-hots", "no row matches"),
        ("--size 65x64", "even width"),
        ("--seconds nan", "must be from"),
    ],
)
def test_bad_options_are_refused(machine, arguments, message):
    assert message in machine.run(sys.executable, DRIVER, *arguments.split(), status=2).stderr


def test_the_benchmark_of_sources_measures_a_publisher_and_its_peer(machine):
    words = ["--build", BUILD, "--seconds", 0.1, "--runs", 1, "--only", "publisher"]
    if "FRAMECAST_SANITIZER" in os.environ:
        pytest.skip("Python cannot load an instrumented library")
    table = machine.run(
        sys.executable, DRIVER / "sources.py", *words, env={"PYTHONPATH": str(BUILD / "python")}
    )
    assert [line.split(",")[0] for line in table.stdout.splitlines()] == ["publisher", "pattern"]
