"""A network of a test's own, which has only loopback. Nothing that DDS sends there can leave it."""

import os
import shutil
from collections.abc import Mapping

from support.machine import Machine, Process, need, wait_for

# ROS's variables of whoever runs the tests.
UNSET = [
    "ROS_DOMAIN_ID",
    "ROS_LOCALHOST_ONLY",
    "ROS_AUTOMATIC_DISCOVERY_RANGE",
    "ROS_STATIC_PEERS",
    "CYCLONEDDS_URI",
]


class Network:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        need(shutil.which("ip") is not None, "ros", "iproute2 is not installed")
        setup = "ip link set lo up multicast on && echo ready && exec sleep infinity"
        is_root = os.geteuid() == 0
        holder = machine.start(
            "unshare", *([] if is_root else ["--map-root-user"]), "--net", "sh", "-c", setup
        )
        wait_for(lambda: holder.stdout or holder.status is not None, "a network namespace")
        need(holder.status is None, "ros", f"no network namespace can be made: {holder.stderr}")
        self.prefix = ["nsenter", f"--target={holder.pid}", "--net"]
        if not is_root:
            self.prefix += ["--user", "--preserve-credentials"]

    def start(self, *argv: object, env: Mapping[str, str] | None = None) -> Process:
        return self.machine.start(*self.prefix, *argv, env=dict.fromkeys(UNSET, "") | dict(env or {}))
