"""MCAP files through the `mcap` and `rosbags` packages, which share no code with the product."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from mcap.writer import Writer
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

TYPES = get_typestore(Stores.ROS2_JAZZY)
EPOCH_NS = 1_800_000_000 * 10**9

# A topic, the time at which it was logged, and a message.
Entry = tuple[str, int, Any]


def messages_in(path: Path) -> dict[str, list[Any]]:
    """By topic, as `rosbags` decodes them by the file's own definitions."""
    found: dict[str, list[Any]] = {}
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            found.setdefault(connection.topic, []).append(reader.deserialize(data, connection.msgtype))
    return found


def stamp_of(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


def header(stamp_ns: int) -> Any:
    time = TYPES.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    return TYPES.types["std_msgs/msg/Header"](time, "optical")


def image(
    stamp_ns: int, encoding: str, width: int, height: int, data: bytes, big_endian: bool = False
) -> Any:
    kind = TYPES.types["sensor_msgs/msg/Image"]
    pixels = np.frombuffer(data, np.uint8)
    return kind(header(stamp_ns), height, width, encoding, int(big_endian), len(data) // height, pixels)


def compressed_image(stamp_ns: int, format: str, data: bytes) -> Any:
    return TYPES.types["sensor_msgs/msg/CompressedImage"](
        header(stamp_ns), format, np.frombuffer(data, np.uint8)
    )


def write_mcap(path: Path, entries: Iterable[Entry], little_endian: bool = True, **options: Any) -> Path:
    """The options are those of the `mcap` package's Writer, and `metadata` for every channel."""
    metadata = options.pop("metadata", {})
    with path.open("wb") as file:
        writer = Writer(file, **options)
        writer.start(profile="ros2")
        channels: dict[str, int] = {}
        for topic, time_ns, message in entries:
            name = message.__msgtype__
            if topic not in channels:
                schema = writer.register_schema(name, "ros2msg", TYPES.generate_msgdef(name)[0].encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema, metadata)
            data = bytes(TYPES.serialize_cdr(message, name, little_endian=little_endian))
            writer.add_message(channels[topic], time_ns, data, time_ns)
        writer.finish()
    return path
