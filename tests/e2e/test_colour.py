"""The pixels that a subscriber gets from file and pattern cameras."""

import numpy as np
import pytest

from support.pictures import COLOUR_SPACES, bar_error, distance, noise, save_clip, to_rgba
from support.programs import MATRIX, ORIGIN, RANGE


@pytest.fixture
def show(machine, start_daemon):
    """Serves a UYVY clip with further camera keys, and returns a frame and its pixels."""

    def serve(clip, keys="", stride=0):
        save_clip(machine.folder / "clip.uyvy", clip, stride)
        size = f"{clip.shape[2] // 2}x{clip.shape[1]}"
        daemon = start_daemon(
            f"cameras: {{cam: {{file: clip.uyvy, format: uyvy, size: {size}, fps: 30, {keys}}}}}"
        )
        probe = daemon.subscribe("cam")
        frame = probe.next()
        pixels = probe.pixels(frame)
        daemon.stop()
        return frame, pixels

    return serve


def flat(uyvy, rows=4):
    return np.tile(np.array(uyvy, np.uint8), (1, rows, 32))


@pytest.mark.parametrize(
    ("rows", "keys", "matrix", "origin", "red"),
    [
        (720, "", "bt709", "default", [255, 1, 0, 255]),
        (576, "", "bt601", "default", [233, 0, 2, 255]),
        (576, "matrix: bt709", "bt709", "config", [255, 1, 0, 255]),
        (720, "matrix: bt601", "bt601", "config", [233, 0, 2, 255]),
    ],
)
def test_matrix_follows_the_height_unless_stated(show, rows, keys, matrix, origin, red):
    frame, pixels = show(flat([102, 63, 240, 63], rows), keys)
    assert list(pixels[:4]) == red
    assert distance(pixels, np.tile(red, 64 * rows)) == 0
    assert (frame.matrix, frame.matrix_origin) == (MATRIX[matrix], ORIGIN[origin])


@pytest.mark.parametrize(
    ("keys", "levels", "origin", "black", "white"),
    [
        ("", "limited", "default", 0, 255),
        ("range: limited", "limited", "config", 0, 255),
        ("range: full", "full", "config", 16, 235),
    ],
)
def test_range_is_limited_unless_stated(show, keys, levels, origin, black, white):
    frame, pixels = show(flat([128, 16, 128, 235]), keys)
    assert list(pixels[:8]) == [black, black, black, 255, white, white, white, 255]
    assert (frame.range, frame.range_origin) == (RANGE[levels], ORIGIN[origin])


@pytest.mark.parametrize(("matrix", "levels"), COLOUR_SPACES)
def test_noise_is_within_one_of_the_standard(show, matrix, levels):
    clip = noise(3, 322, 41)
    frame, pixels = show(clip, f"matrix: {matrix}, range: {levels}")
    assert distance(pixels, to_rgba(clip[frame.driver_sequence % 3], matrix, levels)) <= 1


@pytest.mark.parametrize("io", ["mmap", "userptr"])
def test_padded_rows_change_nothing(show, io):
    clip = noise(1, 720, 576)
    _, tight = show(clip, f"io: {io}")
    _, padded = show(clip, f"io: {io}, stride: 1472", stride=1472)
    assert distance(padded, np.frombuffer(tight, np.uint8)) == 0
    assert distance(padded, to_rgba(clip, "bt601", "limited")) <= 1


@pytest.mark.parametrize(("matrix", "levels"), COLOUR_SPACES)
def test_the_pattern_has_pure_bars_and_its_counter(start_daemon, matrix, levels):
    daemon = start_daemon(
        f"cameras: {{cam: {{pattern: bars, size: 320x64, matrix: {matrix}, range: {levels}}}}}"
    )
    frame = daemon.subscribe("cam").next()
    assert bar_error(frame) <= 2, frame.bars
    assert not frame.torn


def test_the_probe_notices_wrong_frames(machine, start_daemon):
    save_clip(machine.folder / "clip.uyvy", flat([128, 235, 128, 235]))
    daemon = start_daemon("cameras: {cam: {file: clip.uyvy, format: uyvy, size: 64x4, fps: 60}}")
    probe = daemon.subscribe("cam")
    assert probe.watch(3)["wrong"] == 3  # white is no counter
    expected = machine.folder / "expected"
    for last_byte, wrong in [(255, 0), (254, 3)]:
        expected.write_bytes(bytes([255] * (64 * 4 * 4 - 1) + [last_byte]))
        assert probe.expect(expected).watch(3)["wrong"] == wrong
