"""Usage: tensor_reader.py LIBRARY DEVICE KEEP CAMERA...

Reads each camera in a thread through DLPack, and compares every frame with CAMERA.npy twice: on arrival, and
KEEP frames later, when only the tensor has kept its lease. test_python_gpu.py drives it.
"""

import collections
import importlib
import json
import os
import sys
import threading
import traceback

import numpy as np

import framecast

library, device, keep, *names = sys.argv[1:]
module = importlib.import_module(library)
lock = threading.Lock()
KEYS = ("frames", "wrong", "skipped", "miscounted", "dropped")
counts = {name: dict.fromkeys(KEYS, 0) for name in names}
facts = {name: {"epochs": 0} for name in names}


def upload(pixels):
    return module.from_numpy(pixels).to(device) if library == "torch" else module.asarray(pixels)


def differs(a, b):
    return bool((a != b).any())


def address_of(tensor):
    if library == "torch":
        return tensor.data_ptr()
    return tensor.data.ptr if library == "cupy" else tensor.ctypes.data


def release_after_stream(frame):
    if library == "torch" and device == "cuda":
        frame.release_after(module.cuda.current_stream())
    else:
        frame.release_after(module.cuda.get_current_stream() if library == "cupy" else 0)


def read(name, clip):
    kept = collections.deque()
    last = None
    for frame in framecast.Subscriber(name, device=device, mode="ordered", backlog=32, hold=int(keep) + 3):
        tensor = module.from_dlpack(frame)
        kept.append((tensor, clip[frame.driver_sequence % len(clip)]))
        wrong = differs(*kept[-1])
        if len(kept) > int(keep):
            wrong |= differs(*kept.popleft())
        continued = last is not None and last.epoch == frame.epoch
        if not continued:
            facts[name] = {
                "epochs": facts[name]["epochs"] + 1,
                "device": frame.device,
                "zero_copy": frame.zero_copy,
                "in_place": address_of(tensor) == address_of(module.from_dlpack(frame)),
                "copy_is_right": not differs(module.from_dlpack(frame.copy()), tensor),
            }
        del tensor
        release_after_stream(frame)  # with a KEEP of 0 this ends the lease; otherwise the tensor's end does
        with lock:
            seen = counts[name]
            seen["frames"] += 1
            seen["wrong"] += wrong
            if continued:
                gap = frame.sequence - last.sequence
                seen["skipped"] += frame.skipped
                seen["miscounted"] += gap - 1 != frame.skipped
                seen["dropped"] += frame.driver_sequence - last.driver_sequence - gap
        last = frame


def fail(details):
    traceback.print_exception(details.exc_value)
    os._exit(1)


threading.excepthook = fail
clips = {name: upload(np.load(f"{name}.npy")) for name in names}
for clip in clips.values():
    assert differs(clip[0], clip[1])  # which also loads the kernels before any frame waits
for name, clip in clips.items():
    threading.Thread(target=read, args=(name, clip), daemon=True).start()
for line in sys.stdin:
    with lock:
        reply = json.dumps({"result": {"counts": counts, "facts": facts}})
        if json.loads(line)["do"] == "reset":
            counts = {name: dict.fromkeys(KEYS, 0) for name in names}
    print(reply, flush=True)
