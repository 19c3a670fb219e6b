"""Recordings as cameras: framecast's own, and those that the `mcap` and `rosbags` packages write."""

import json
import shutil
import signal
import struct
import sys
import time

import cv2
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType
from rosbags.rosbag2 import StoragePlugin, Writer

from support.bags import EPOCH_NS, TYPES, compressed_image, image, messages_in, write_mcap
from support.machine import wait_for
from support.programs import FRAMECAST, FRAMECASTD, Service, write_config

PERIOD = 20_000_000
RANDOM = np.random.default_rng(3)
PICTURES = [RANDOM.bytes(48) for _ in range(6)]
JPEGS = [cv2.imencode(".jpg", np.full((16, 32, 3), 40 * n, np.uint8))[1].tobytes() for n in range(3)]


def gray_frames(topic="/cam/image_raw", first_ns=EPOCH_NS):
    times = [first_ns + n * PERIOD for n in range(len(PICTURES))]
    return [(topic, ns, image(ns, "mono8", 8, 6, data)) for ns, data in zip(times, PICTURES, strict=True)]


def replay(machine, path, *flags):
    service = Service(machine)
    service.process = machine.start(FRAMECASTD, "--replay", path, *flags)
    wait_for(lambda: service.process.assert_running() or machine.start(FRAMECAST, "status").wait() == 0, "it")
    return service


def played(service, camera, count, format="raw"):
    return service.subscribe(camera, format=format, mode="ordered", backlog=64).take(count)


# The bytes of a 12x6 frame, further keys, and ROS's name for it.
FORMATS = {
    "uyvy": (144, "matrix: bt2020, range: full, field: interlaced_bt, pixel_aspect: 16/15", "yuv422"),
    "yuyv": (6 * 32, "stride: 32", "yuv422_yuy2"),
    "nv12": (108, "", "nv12"),
    "i420": (108, "", "8UC1"),
    "rgb": (216, "range: limited", "rgb8"),
    "depth16": (144, "", "16UC1"),
    "gray16be": (144, "", "mono16"),
    "gray12": (144, "sample_shift: 4", "mono16"),
    "bayer_grbg8": (72, "", "bayer_grbg8"),
    "bayer_gbrg10": (144, "", "bayer_gbrg16"),
    "bayer_rggb10p": (90, "", "8UC1"),
}


@pytest.mark.parametrize(
    "flags", [[], ["--compress", "lz4"], ["--compress", "zstd"]], ids=["plain", "lz4", "zstd"]
)
def test_every_kind_of_camera_replays_with_the_same_bytes_tags_and_times(machine, start_daemon, flags):
    lines = ["cameras:", "  mjpeg: {file: mjpeg, format: mjpeg, fps: 50}"]
    (machine.folder / "mjpeg").write_bytes(JPEGS[1])
    for name, (size, keys, _) in FORMATS.items():
        (machine.folder / name).write_bytes(RANDOM.bytes(size))
        lines.append(
            f"  {name}: {{file: {name}, format: {name}, size: 12x6, fps: 50, deinterlace: weave, {keys}}}"
        )
    daemon = start_daemon("\n".join(lines))
    names = [*FORMATS, "mjpeg"]
    live = {name: played(daemon, name, 1)[0] for name in names}
    converted = {name: played(daemon, name, 1, "rgba")[0].data for name in ("rgb", "gray12", "i420", "mjpeg")}
    machine.run(FRAMECAST, "record", *names, "--format", "raw", "-n", 4, "-o", "run.mcap", *flags)
    daemon.stop()

    topics = messages_in(machine.folder / "run.mcap")
    assert {name: topics[f"/{name}/image_raw"][0].encoding for name in FORMATS} == {
        name: entry[2] for name, entry in FORMATS.items()
    }
    assert topics["/mjpeg/image_raw/compressed"][0].data.tobytes() == JPEGS[1]
    service = replay(machine, "run.mcap")
    assert sorted(service.status()["cameras"]) == sorted(names)
    for name in names:
        recorded = [json.loads(text.data) for text in topics[f"/{name}/frame_info"]]
        times = {info["driver_sequence"]: info["timestamp_ns"] for info in recorded}
        frames = played(service, name, 5)
        for key in ("data", "format", "width", "matrix", "range", "field", "pixel_aspect", "fps_numerator"):
            assert getattr(frames[0], key) == getattr(live[name], key), (name, key)
        # Five frames reach into a second lap, and no further unless some were late.
        laps = {frame.timestamp_ns - times[frame.driver_sequence] for frame in frames}
        assert len(laps) == 2 or service.camera(name)["dropped"]["late"] > 0
    for name, data in converted.items():
        assert played(service, name, 1, "rgba")[0].data == data


def test_converted_rgb_is_not_taken_for_limited_range(machine, start_daemon):
    daemon = start_daemon(
        "cameras: {a: {pattern: bars, size: 64x32, outputs: {half: {size: 32x16, format: bgra}}}}"
    )
    machine.run(FRAMECAST, "record", "a/half", "-n", 1, "-o", "run.mcap")
    daemon.stop()
    (recorded,) = messages_in(machine.folder / "run.mcap")["/a/half/image_raw"]
    assert played(replay(machine, "run.mcap"), "a_half", 1, "bgra")[0].data == recorded.data.tobytes()


def test_cameras_stay_in_step_through_laps_and_a_restart(machine):
    skew = 3_000_000
    entries = sorted(
        gray_frames("/left/image_raw") + gray_frames("/right/image", EPOCH_NS + skew), key=lambda e: e[1]
    )
    service = replay(machine, write_mcap(machine.folder / "rig.mcap", entries))
    lap = 5 * PERIOD + skew + 10**9 // 30

    def phases(camera):
        frames = played(service, camera, 9)
        return {(frame.timestamp_ns - PICTURES.index(frame.data) * PERIOD) % lap for frame in frames}

    (left,) = phases("left")
    assert phases("right") == {(left + skew) % lap}
    machine.run(FRAMECAST, "restart", "right")
    assert phases("right") == {(left + skew) % lap}


WRITERS = {
    "zstd": {"compression": CompressionType.ZSTD},
    "lz4 in small chunks": {"compression": CompressionType.LZ4, "chunk_size": 300},
    "plain": {"compression": CompressionType.NONE},
    "no chunks": {"use_chunking": False},
    "no indexes": {"index_types": IndexType.NONE, "use_summary_offsets": False, "chunk_size": 300},
    "no summary": {"use_statistics": False, "repeat_channels": False, "repeat_schemas": False},
    "big-endian": {"little_endian": False},
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_foreign_file_plays_once_from_its_first_frame(machine, kind):
    chatter = TYPES.types["std_msgs/msg/String"]("hello")
    entries = [entry for frame in gray_frames() for entry in (("/log", frame[1], chatter), frame)]
    service = replay(machine, write_mcap(machine.folder / "a.mcap", entries, **WRITERS[kind]), "--once")
    assert list(service.status()["cameras"]) == ["cam"]
    frames = played(service, "cam", len(PICTURES))
    assert [frame.data for frame in frames] == PICTURES
    assert set(np.diff([frame.timestamp_ns for frame in frames])) == {PERIOD}
    service.wait_reason("cam", "ended")


def write_bag(path, entries, storage):
    with Writer(path, version=9, storage_plugin=storage) as writer:
        connections = {}
        for topic, time_ns, message in entries:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=TYPES)
            writer.write(connections[topic], time_ns, TYPES.serialize_cdr(message, kind))
    return path


def test_a_bags_folder_replays_by_the_stamps_of_capture(machine, start_daemon):
    delays = [5_000_000, 9_000_000, 1_000_000]
    entries = []
    for n, delay in enumerate(delays):
        stamp = EPOCH_NS + n * PERIOD
        entries.append(("/a/image_raw", stamp + delay, image(stamp, "uyvy", 3, 6, PICTURES[n])))
        jpeg = compressed_image(0, "bgr8; jpeg compressed bgr8", JPEGS[n])
        entries.append(("/a/image_raw/compressed", stamp + delay, jpeg))
    write_bag(machine.folder / "bag", entries, StoragePlugin.MCAP)
    daemon = start_daemon("""
        x-once: &once {file: bag, loop: false, on_demand: true}
        cameras:
          raw: {<<: *once, topic: a/image_raw}
          which: {file: bag/bag.mcap}
          typo: {file: bag, topic: /a/image}
    """)
    frames = played(daemon, "raw", 3)
    assert set(np.diff([frame.timestamp_ns for frame in frames])) == {PERIOD}
    assert (frames[0].format, frames[0].width) == ("uyvy", 3)
    assert (
        "set topic to one of /a/image_raw, /a/image_raw/compressed"
        in daemon.wait_reason("which", "bad_file")["reason"]
    )
    assert "has no image topic '/a/image'; it has /a/" in daemon.wait_reason("typo", "bad_file")["reason"]
    daemon.stop()
    service = replay(machine, "bag", "--once")
    assert sorted(service.status()["cameras"]) == ["a", "a_2"]
    assert [frame.data for frame in played(service, "a_2", 3)] == JPEGS


def test_a_sqlite_bag_is_refused_with_a_command_that_converts_it(machine):
    write_bag(machine.folder / "BAG", gray_frames(), StoragePlugin.SQLITE3)
    config = write_config(machine, "cameras: {a: {file: BAG/BAG.db3, topic: /cam/image_raw}}")
    refusals = [
        machine.run(FRAMECASTD, *words, status=2).stderr for words in (["--replay", "BAG"], ["-c", config])
    ]
    (command,) = {refusal.split("`")[1] for refusal in refusals}
    program, *words = command.split()
    machine.run(shutil.which(program, path=f"{sys.prefix}/bin"), *words)
    assert played(replay(machine, "NEW", "--once"), "cam", 1)[0].data == PICTURES[0]


def test_a_new_size_and_a_short_frame_do_not_end_the_replay(machine):
    entries = gray_frames()[:2]
    short = image(0, "mono8", 8, 6, PICTURES[2])
    short.data = short.data[:40]
    entries.append(("/cam/image_raw", EPOCH_NS + 2 * PERIOD, short))
    entries.append(("/cam/image_raw", EPOCH_NS + 3 * PERIOD, image(0, "rgb8", 4, 4, PICTURES[3])))
    service = replay(machine, write_mcap(machine.folder / "a.mcap", entries), "--once")
    probe = service.subscribe("cam", format="raw", mode="ordered", backlog=8)
    camera = service.wait_reason("cam", "ended")
    assert (camera["frames"], camera["dropped"]["short"], camera["format"]) == (3, 1, "rgb")
    wait_for(lambda: probe.take(1)[0].data == PICTURES[3], "the frame of the new size")


@pytest.mark.parametrize("tail", [b"", bytes(4096)], ids=["cut", "zeros"])
def test_a_file_that_was_cut_off_replays_up_to_the_cut(machine, start_daemon, tail):
    daemon = start_daemon("cameras: {a: {pattern: bars, size: 64x32, fps: 100}}")
    machine.run(FRAMECAST, "record", "a", "--format", "raw", "-n", 5, "-o", "run.mcap")
    daemon.stop()
    recorded = [
        message.data.tobytes() for message in messages_in(machine.folder / "run.mcap")["/a/image_raw"]
    ]
    whole = (machine.folder / "run.mcap").read_bytes()
    end = whole.index(recorded[3]) + (len(recorded[3]) if tail else 100)
    (machine.folder / "run.mcap").write_bytes(whole[:end] + tail)
    service = replay(machine, "run.mcap", "--once")
    expected = recorded[: 4 if tail else 3]
    assert [frame.data for frame in played(service, "a", len(expected))] == expected
    assert service.wait_reason("a", "ended")["frames"] == len(expected)


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.NONE])
def test_zeros_in_place_of_the_last_chunks_end_are_part_of_the_cut(machine, compression):
    path = write_mcap(
        machine.folder / "a.mcap", gray_frames(), chunk_size=1, enable_crcs=False, compression=compression
    )
    with path.open("rb") as file:
        last = make_reader(file).get_summary().chunk_indexes[-1]
    path.write_bytes(path.read_bytes()[: last.chunk_start_offset + last.chunk_length - 20] + bytes(4096))
    service = replay(machine, path, "--once")
    assert [frame.data for frame in played(service, "cam", 5)] == PICTURES[:5]
    assert service.wait_reason("cam", "ended")["frames"] == 5


def test_damage_in_the_middle_costs_only_its_own_frames(machine):
    entries = gray_frames()
    for number in (0, 2):
        entries[number][2].width = 0
    path = write_mcap(machine.folder / "a.mcap", entries, chunk_size=1, compression=CompressionType.NONE)
    path.write_bytes(path.read_bytes().replace(PICTURES[4], bytes(48)))
    service = replay(machine, path, "--once")
    assert [frame.data for frame in played(service, "cam", 3)] == PICTURES[1::2]
    assert service.wait_reason("cam", "ended")["dropped"]["corrupt"] == 3


def test_a_file_that_cannot_be_read_on_is_not_played_twice(machine):
    path = write_mcap(machine.folder / "a.mcap", gray_frames(), chunk_size=1)
    with path.open("r+b") as file:
        file.seek(make_reader(file).get_summary().chunk_indexes[3].chunk_start_offset + 25)
        file.write(struct.pack("<Q", 1 << 40))
    service = replay(machine, path, "--once")
    played(service, "cam", 3)
    camera = service.wait_reason("cam", "ended")
    assert (camera["frames"], "past the limit" in camera["reason"]) == (3, True)


def test_a_message_from_long_before_the_pictures_is_not_waited_for(machine):
    early = ("/tf_static", 0, TYPES.types["std_msgs/msg/String"]("hello"))
    service = replay(machine, write_mcap(machine.folder / "a.mcap", [early, *gray_frames()]), "--once")
    assert played(service, "cam", 1)[0].data == PICTURES[0]


def test_every_frame_that_a_stopped_daemon_misses_is_counted(machine):
    service = replay(machine, write_mcap(machine.folder / "a.mcap", gray_frames()))
    lap = 5 * PERIOD + 10**9 // 30
    probe = service.subscribe("cam", format="raw", mode="ordered", backlog=64)
    first = probe.take(1)[0]
    service.process.signal(signal.SIGSTOP)
    time.sleep(1.2)
    service.process.signal(signal.SIGCONT)
    last = probe.take(40)[-1]
    laps, rest = divmod(last.timestamp_ns - first.timestamp_ns + PICTURES.index(first.data) * PERIOD, lap)
    due = laps * len(PICTURES) + rest // PERIOD - PICTURES.index(first.data)
    assert service.camera("cam")["dropped"]["late"] == due - (last.sequence - first.sequence) > 0


def patched_chunk(path, offset, value):
    """Sets a field of the first chunk, by its offset in the record."""
    data = bytearray(path.read_bytes())
    (header_length,) = struct.unpack_from("<Q", data, 9)
    chunk = 8 + 9 + header_length
    assert data[chunk] == 6
    data[chunk + offset : chunk + offset + len(value)] = value
    path.write_bytes(data)


DAMAGE = {
    "huge record": (1, struct.pack("<Q", 1 << 62), "claims 4611686018427387904 bytes, past the limit of 256"),
    "huge chunk": (25, struct.pack("<Q", 1 << 40), "inflates to 1099511627776 bytes, past the limit of 256"),
    "chunk that lies": (25, struct.pack("<Q", 100), "does not inflate to the 100 bytes"),
    "checksum": (33, b"oops", "fails its checksum"),
    "compression": (41, b"gz\np", r"has a chunk in 'gz\x0ap'"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_named_and_hurts_no_other_camera(machine, start_daemon, damage):
    offset, value, cause = DAMAGE[damage]
    patched_chunk(write_mcap(machine.folder / "a.mcap", gray_frames()), offset, value)
    daemon = start_daemon("cameras: {a: {file: a.mcap}, b: {pattern: bars, size: 64x32}}")
    assert cause in daemon.wait_reason("a", "bad_file")["reason"]
    daemon.subscribe("b").glance()


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (image(0, "32FC1", 2, 6, PICTURES[0]), "images in '32FC1'"),
        (image(0, "rgb8", 8, 6, PICTURES[0]), "stride: 8 is less than a row"),
        (image(0, "mono8", 1 << 31, 6, PICTURES[0]), "size: "),
        (compressed_image(0, "16UC1; compressedDepth png", b"x"), "reads only JPEG"),
        (compressed_image(0, "jpeg", b"x"), "do not even tell their size"),
    ],
    ids=["float", "step", "width", "png", "jpeg"],
)
def test_images_that_no_camera_gives_are_named(machine, message, cause):
    service = replay(machine, write_mcap(machine.folder / "a.mcap", [("/cam", EPOCH_NS, message)]))
    assert cause in service.wait_reason("cam", "bad_file")["reason"]


def test_a_file_that_cannot_be_replayed_is_refused_at_the_start(machine):
    folder = machine.folder
    write_mcap(folder / "later.mcap", gray_frames(), metadata={"framecast_version": "2"})
    write_mcap(folder / "talk.mcap", [("/log", EPOCH_NS, TYPES.types["std_msgs/msg/String"]("hello"))])
    (folder / "empty.mcap").touch()
    (folder / "a.mcap.zstd").write_bytes(b"\x28\xb5\x2f\xfd" * 4)
    causes = {
        "later.mcap": "version '2' of framecast's format",
        "talk.mcap": "no topic of ROS 2's types Image or CompressedImage",
        "empty.mcap": "is not an MCAP file",
        "a.mcap.zstd": "unzstd",
        "gone.mcap": "No such file",
        ".": "is a folder with 3 MCAP files",
    }
    for name, cause in causes.items():
        assert cause in machine.run(FRAMECASTD, "--replay", name, status=2).stderr


def test_a_file_that_is_cut_as_it_plays_is_reported(machine):
    path = write_mcap(machine.folder / "a.mcap", gray_frames())
    service = replay(machine, path)
    service.wait_state("cam")
    whole = path.read_bytes()
    path.write_bytes(b"")
    service.wait_reason("cam", "bad_file")
    path.write_bytes(whole)
    service.wait_state("cam")
