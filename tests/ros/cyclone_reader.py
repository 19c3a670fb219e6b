"""As fastdds_reader.cpp, with PyPI's cyclonedds. With no topic, it prints the writers that come and go."""

import json
import select
import sys
from dataclasses import dataclass
from pathlib import Path

from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.core import Policy, Qos
from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import IdlStruct
from cyclonedds.idl.types import array, float64, int32, sequence, uint8, uint32
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic


@dataclass
class Time(IdlStruct, typename="builtin_interfaces::msg::dds_::Time_"):
    sec: int32
    nanosec: uint32


@dataclass
class Header(IdlStruct, typename="std_msgs::msg::dds_::Header_"):
    stamp: Time
    frame_id: str


@dataclass
class Image(IdlStruct, typename="sensor_msgs::msg::dds_::Image_"):
    header: Header
    height: uint32
    width: uint32
    encoding: str
    is_bigendian: uint8
    step: uint32
    data: sequence[uint8]


@dataclass
class CompressedImage(IdlStruct, typename="sensor_msgs::msg::dds_::CompressedImage_"):
    header: Header
    format: str
    data: sequence[uint8]


@dataclass
class RegionOfInterest(IdlStruct, typename="sensor_msgs::msg::dds_::RegionOfInterest_"):
    x_offset: uint32
    y_offset: uint32
    height: uint32
    width: uint32
    do_rectify: bool


@dataclass
class CameraInfo(IdlStruct, typename="sensor_msgs::msg::dds_::CameraInfo_"):
    header: Header
    height: uint32
    width: uint32
    distortion_model: str
    d: sequence[float64]
    k: array[float64, 9]
    r: array[float64, 9]
    p: array[float64, 12]
    binning_x: uint32
    binning_y: uint32
    roi: RegionOfInterest


TYPES = {kind.__idl_typename__: kind for kind in (Image, CompressedImage, CameraInfo)}
MOST_SAVED_BYTES = 32 << 20


def goes_on():
    return not select.select([sys.stdin], [], [], 0.01)[0]


def print_writers(participant):
    reader = BuiltinDataReader(participant, BuiltinTopicDcpsPublication)
    known = {}
    while goes_on():
        for writer in reader.take(100):
            info = writer.sample_info
            if info.valid_data:
                data = writer.qos[Policy.Userdata].data.decode() if Policy.Userdata in writer.qos else ""
                known[info.instance_handle] = [writer.topic_name, writer.type_name, data]
            if info.instance_state != 16:  # alive
                known.pop(info.instance_handle, None)
            print(json.dumps(sorted(known.values())), flush=True)


def save_messages(participant, reliability, folder, words):
    policy = Policy.Reliability.Reliable(0) if reliability == "reliable" else Policy.Reliability.BestEffort
    qos = Qos(policy, Policy.History.KeepLast(10))
    readers = {
        topic: DataReader(participant, Topic(participant, f"rt{topic}", TYPES[kind]), qos)
        for topic, kind in zip(words[::2], words[1::2], strict=True)
    }
    count = saved_bytes = 0
    while goes_on():
        for topic, reader in readers.items():
            for message in reader.take(10):
                if not message.sample_info.valid_data:
                    continue
                count += 1
                saved_bytes += len(getattr(message, "data", b""))
                path = Path(folder, str(count))
                if saved_bytes <= MOST_SAVED_BYTES:
                    path.write_bytes(message.serialize())
                print(topic, path, flush=True)


def main(domain, reliability="", folder="", *words):
    participant = DomainParticipant(int(domain))
    if words:
        save_messages(participant, reliability, folder, words)
    else:
        print_writers(participant)


if __name__ == "__main__":
    main(*sys.argv[1:])
