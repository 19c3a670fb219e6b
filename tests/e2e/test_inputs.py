"""Files of every input format and field layout, most of them made by ffmpeg."""

from itertools import pairwise

import numpy as np
import pytest

from support.machine import wait_for
from support.pictures import bar_error, distance
from support.programs import MATRIX, ORIGIN, RANGE, Probe

# Ours, then ffmpeg's. It lacks three, which are made by moving bytes.
PIX_FMTS = {
    "uyvy": "uyvy422",
    "yuyv": "yuyv422",
    "yvyu": "yvyu422",
    "vyuy": "uyvy422",
    "nv16": "yuv422p",
    "i422": "yuv422p",
    "i444": "yuv444p",
    "nv12": "nv12",
    "nv21": "nv21",
    "i420": "yuv420p",
    "yv12": "yuv420p",
    "rgb": "rgb24",
    "bgr": "bgr24",
    "gray": "gray",
}
WIDTH, HEIGHT, FRAMES = 168, 100, 6
TESTSRC = f"-f lavfi -i testsrc2=size={WIDTH}x{HEIGHT}:rate=25,trim=end_frame={FRAMES}"
# Chroma is repeated, as framecast does it, and not interpolated.
TO_RGBA = "-sws_flags neighbor+accurate_rnd+full_chroma_int -f rawvideo -pix_fmt rgba"
TOLERANCE = 1
JPEG_TOLERANCE = 3  # two inverse DCTs may differ by 1 in luma and in chroma


def cameras(keys):
    return "cameras:\n" + "".join(f"  {name}: {{{text}}}\n" for name, text in keys.items())


def load(path):
    return np.fromfile(path, np.uint8).reshape(FRAMES, -1)


def worst_error(probe, expected):
    frames = probe.take(FRAMES + 1)
    return max(distance(frame.data, expected[frame.driver_sequence % FRAMES]) for frame in frames)


def rearranged(name, clip):
    if name == "vyuy":
        return clip.reshape(-1, 4)[:, [2, 1, 0, 3]]
    if name not in ("nv16", "yv12"):
        return clip
    luma, (cb, cr) = clip[:, : WIDTH * HEIGHT], np.hsplit(clip[:, WIDTH * HEIGHT :], 2)
    return np.hstack([luma, cr, cb] if name == "yv12" else [luma, np.dstack([cb, cr]).reshape(FRAMES, -1)])


def test_raw_clips_agree_with_ffmpeg(machine, start_daemon, ffmpeg):
    kinds = sorted(set(PIX_FMTS.values()))
    ffmpeg(TESTSRC + "".join(f" -f rawvideo -pix_fmt {kind} {kind}.raw" for kind in kinds))
    ffmpeg(
        " ".join(f"-f rawvideo -pix_fmt {kind} -s {WIDTH}x{HEIGHT} -i {kind}.raw" for kind in kinds)
        + "".join(f" -map {i} {TO_RGBA} {kind}.rgba" for i, kind in enumerate(kinds))
    )
    keys = {}
    for name, kind in PIX_FMTS.items():
        clip = rearranged(name, load(machine.folder / f"{kind}.raw"))
        clip.tofile(machine.folder / f"{name}.tight")
        keys[name] = f"file: {name}.tight, format: {name}, size: {WIDTH}x{HEIGHT}, fps: 60"
    # The chroma rows of i420 are half as long, and so is their padding.
    luma, chroma = np.hsplit(load(machine.folder / "yuv420p.raw"), [WIDTH * HEIGHT])
    planes = [
        np.pad(
            plane.reshape(FRAMES, -1, WIDTH // part), ((0, 0), (0, 0), (0, 24 // part)), constant_values=255
        )
        for plane, part in [(luma, 1), (chroma, 2)]
    ]
    np.hstack([plane.reshape(FRAMES, -1) for plane in planes]).tofile(machine.folder / "i420.padded")
    keys["padded"] = keys["i420"].replace("tight", "padded") + f", stride: {WIDTH + 24}"
    start_daemon(cameras(keys))
    probe = Probe(machine)
    errors = {
        name: worst_error(probe.subscribe(name), load(machine.folder / f"{kind}.rgba"))
        for name, kind in {**PIX_FMTS, "padded": "yuv420p"}.items()
    }
    assert max(errors.values()) <= TOLERANCE, errors


def test_y4m_and_mjpeg_agree_with_ffmpeg(machine, start_daemon, ffmpeg):
    files = {f"{kind}.y4m": f"-pix_fmt {kind}" for kind in ("yuv420p", "yuv422p", "yuv444p", "gray")}
    files["full.y4m"] = "-pix_fmt yuvj420p"
    files["dv.y4m"] = "-pix_fmt yuv420p -chroma_sample_location topleft"
    files |= {f"j{kind}.mjpeg": f"-pix_fmt yuvj{kind}p -q:v 3 -f mjpeg" for kind in (420, 422, 444)}
    ffmpeg(TESTSRC + "".join(f" {options} {file}" for file, options in files.items()))
    ffmpeg(
        " ".join(f"-i {file}" for file in files)
        + "".join(f" -map {i} {TO_RGBA} {file}.rgba" for i, file in enumerate(files))
    )
    keys = {file: f"file: {file}, fps: 60" + (", format: mjpeg" if "jpeg" in file else "") for file in files}
    start_daemon(cameras({file.split(".")[0]: text for file, text in keys.items()}))
    probe = Probe(machine)
    for file in files:
        error = worst_error(probe.subscribe(file.split(".")[0]), load(machine.folder / f"{file}.rgba"))
        assert error <= (JPEG_TOLERANCE if "jpeg" in file else TOLERANCE), file


@pytest.mark.parametrize("output", ["rgba", "raw"])
def test_corrupt_jpegs_are_counted_and_never_published(machine, start_daemon, ffmpeg, output):
    ffmpeg(f"{TESTSRC} -pix_fmt yuvj422p %d.jpg")
    jpegs = [(machine.folder / f"{n + 1}.jpg").read_bytes() for n in range(FRAMES)]
    jpegs[1] = jpegs[1][:-500]
    jpegs[2] += bytes(77)
    jpegs[3] = jpegs[3][:-500] + b"\xff\xd9"
    (machine.folder / "clip").write_bytes(b"".join(jpegs))
    daemon = start_daemon("cameras: {cam: {file: clip, format: mjpeg, fps: 60}}")
    probe = daemon.subscribe("cam", mode="ordered", format=output)
    seen = set()

    def seen_all():
        seen.update(frame.driver_sequence % FRAMES for frame in probe.take(8))
        return len(seen) >= 4 and daemon.camera("cam")["dropped"]["corrupt"] >= 4

    wait_for(seen_all, "every good frame")
    assert seen == {0, 2, 4, 5}


def test_a_y4m_header_is_read_and_can_be_overridden(machine, start_daemon):
    header = b"YUV4MPEG2 W4 H4 F30000:1001 Ib A10:11 C444 XYSCSS=444 XCOLORRANGE=FULL XMATRIX=bt2020\n"
    lines = {50: b"FRAME\n", 90: b"FRAME Ibpp XNOTE=1\n"}
    frames = b"".join(line + bytes([luma] * 16 + [128] * 32) for luma, line in lines.items())
    (machine.folder / "a.y4m").write_bytes(header + frames + b"FRAME\ncut")
    daemon = start_daemon("""
        cameras:
          told: {file: a.y4m, deinterlace: weave}
          stated: {file: a.y4m, fps: 50, field: none, range: limited, matrix: bt709, pixel_aspect: 2}
    """)
    for frame in daemon.subscribe("told").take(4):
        assert frame.data[0] == [50, 90][frame.driver_sequence % 2]
        assert (frame.fps_numerator, frame.fps_denominator, frame.field) == (30000, 1001, 2)
        assert (frame.matrix, frame.range) == (MATRIX["bt2020"], RANGE["full"])
        assert (frame.matrix_origin, frame.range_origin) == (ORIGIN["source"], ORIGIN["source"])
        assert frame.pixel_aspect == pytest.approx(10 / 11)
    frame = daemon.subscribe("stated").next()
    assert (frame.fps_numerator, frame.field, frame.pixel_aspect) == (50, 0, 2)
    assert (frame.matrix, frame.range) == (MATRIX["bt709"], RANGE["limited"])
    assert "the last 9 bytes" in daemon.log


def test_a_file_that_cannot_be_played_says_why(machine, start_daemon):
    start, frame = "YUV4MPEG2 W4 H4 F25:1", "\nFRAME\n" + "x" * 24
    cases = {
        "deep": (f"{start} C420p10{frame}", "", "'C420p10' in its header; framecast reads 8-bit"),
        "size": (start + frame, "size: 8x8", "is 4x4, but size says 8x8"),
        "format": (start + frame, "format: uyvy", "holds i420, but format says uyvy"),
        "huge": (f"YUV4MPEG2 W99999999999 H4 F25:1{frame}", "", "1 to 16384"),
        "rate": (f"YUV4MPEG2 W4 H4 F0:0{frame}", "", "state fps"),
        "mixed": (f"{start} Im{frame}", "", "state field"),
        "short": (start + frame[:-1], "", "less than one i420 4x4 frame"),
        "damaged": (start + frame.replace("FRAME", "FLAME"), "", "no FRAME line at byte 22"),
        "empty": ("", "", "does not start with a YUV4MPEG2 line"),
    }
    for name, (text, _, _) in cases.items():
        (machine.folder / f"{name}.y4m").write_text(text)
    (machine.folder / "text").write_text("no picture")
    keys = {name: f"file: {name}.y4m, {more}" for name, (_, more, _) in cases.items()}
    daemon = start_daemon(cameras({**keys, "jpeg": "file: text, format: mjpeg"}))
    for name, (_, _, reason) in cases.items():
        assert reason in daemon.wait_state(name, "offline")["reason"]
    assert "does not start with a whole" in daemon.wait_state("jpeg", "offline")["reason"]


def test_the_pattern_has_pure_bars_in_every_format(machine, start_daemon):
    start_daemon(cameras({name: f"pattern: bars, format: {name}, size: 320x64" for name in PIX_FMTS}))
    probe = Probe(machine)
    for name in PIX_FMTS:
        frame = probe.subscribe(name).glance()
        assert not frame.torn, name
        if name == "gray":
            assert [bar[0] for bar in frame.bars[1]] == [255, 226, 179, 150, 105, 76, 29, 0]
        else:
            assert bar_error(frame) <= 2, (name, frame.bars)


@pytest.mark.parametrize(("io", "length"), [("mmap", 1), ("userptr", 1), ("userptr", 5)])
def test_combing_in_each_field_layout(machine, start_daemon, io, length):
    # nv12 of 16x8. The top field is white; the bottom one is blue, so chroma rows must find their field too.
    top = [np.full((4, 16), 235), np.full((2, 16), 128)]
    bottom = [np.full((4, 16), 41), np.tile([240, 110], (2, 8))]
    colours = np.array([[255, 255, 255, 255], [0, 0, 255, 255]], np.uint8)
    woven = [np.hstack(rows) for rows in zip(top, bottom, strict=True)]
    layouts = {  # the file's planes, and the earlier field
        "interlaced": (woven, 0),
        "interlaced_tb": (woven, 0),
        "interlaced_bt": (woven, 1),
        "seq_tb": ([top[0], bottom[0], top[1], bottom[1]], 0),
        "seq_bt": ([bottom[0], top[0], bottom[1], top[1]], 1),
        "alternate": (top + bottom, 0),
    }
    keys = {}
    for name, (planes, _) in layouts.items():
        (machine.folder / name).write_bytes(b"".join(p.astype(np.uint8).tobytes() for p in planes) * length)
        common = f"file: {name}, format: nv12, size: 16x8, fps: 25, field: {name}, io: {io}"
        keys[f"{name}-weave"] = f"{common}, deinterlace: weave"
        keys[f"{name}-bob"] = f"{common}, deinterlace: bob, field_rate: true"
    start_daemon(cameras(keys))
    probe = Probe(machine)
    for name, (_, earlier) in layouts.items():
        (frame,) = probe.subscribe(f"{name}-weave").take(1)
        assert frame.field == 1 + earlier, name
        assert distance(frame.data, np.tile(np.repeat(colours, 16, axis=0), (4, 1))) <= 1, name
        frames = probe.subscribe(f"{name}-bob", mode="ordered", backlog=16).take(5)
        pairs = [pair for pair in pairwise(frames) if pair[0].driver_sequence == pair[1].driver_sequence]
        assert pairs, name
        for first, second in pairs:
            assert second.timestamp_ns - first.timestamp_ns == 20_000_000, name
            assert distance(first.data, np.tile(colours[earlier], 128)) <= 1, name
            assert distance(second.data, np.tile(colours[1 - earlier], 128)) <= 1, name
