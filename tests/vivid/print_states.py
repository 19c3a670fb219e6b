"""Prints each camera state that is published in the socket folder argv[1], as a line of JSON."""

import json
import sys

import zmq

subscriber = zmq.Context().socket(zmq.SUB)
subscriber.subscribe("state/")
subscriber.connect(f"ipc://{sys.argv[1]}/frames")
while True:
    topic, brace, rest = b"".join(subscriber.recv_multipart()).decode().partition("{")
    print(json.dumps({"camera": topic.split("/")[1], **json.loads(brace + rest)}), flush=True)
