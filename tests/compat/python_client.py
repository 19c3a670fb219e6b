"""Does what c_client.c does, through the Python package. It too uses only what the first release had."""

import json
import sys

import numpy as np

import framecast

PATIENCE = 30


def print_frame(frame):
    keys = ["format", "width", "height", "timestamp_ns", "driver_sequence"]
    facts = {key: getattr(frame, key) for key in keys}
    facts["pixels"] = frame.array.tobytes().hex()
    facts["dtype"] = frame.array.dtype.name
    facts["dlpack_dtype"] = np.from_dlpack(frame).dtype.name
    facts["shape"] = frame.array.shape
    facts["package"] = framecast.__file__
    print(json.dumps(facts))


def print_frame_and_state(stream):
    with framecast.Subscriber(stream) as subscriber:
        print_frame(subscriber.next(PATIENCE))
        print(json.dumps(subscriber.state().name))


def print_whole_set(streams):
    with framecast.Group(streams, tolerance=0.005) as group:
        frames = group.next(PATIENCE)
        while None in frames:
            frames = group.next(PATIENCE)
        for frame in frames:
            print_frame(frame)


if __name__ == "__main__":
    print_frame_and_state(sys.argv[1])
    print_whole_set(sys.argv[1:])
    print(json.dumps(framecast.status()))
