"""What the library does to the process that it lives in."""

import os
import textwrap
from signal import SIGKILL, SIGSTOP

import pytest

from support.package import start_script

# A ring has eight doorbells, so the later of these subscribers are woken by handles alone.
PRELUDE = """
import os, resource, threading, time

def count(what):
    return len(os.listdir(f"/proc/self/{what}"))

def subscribe_many():
    return [framecast.Subscriber("cam") for _ in range(12)]

def assert_frames_come(subscribers):
    for subscriber in subscribers:
        for _ in range(3):
            assert subscriber.next(30)
"""


@pytest.fixture
def daemon(start_daemon):
    return start_daemon("cameras: {cam: {pattern: bars, size: 64x32, fps: 200, on_demand: true}}")


@pytest.fixture
def printed_by(machine, daemon):
    def printed_by(code):
        script = start_script(machine, PRELUDE + textwrap.dedent(code))
        assert script.wait() == 0, script.stderr
        return [int(word) for word in script.stdout.split()]

    return printed_by


def test_subscribers_start_no_thread_and_take_their_descriptors_with_them(printed_by):
    threads_before, descriptors_before, threads, descriptors = printed_by("""
        print(count("task"), count("fd"))
        subscribers = subscribe_many()
        assert_frames_come(subscribers)
        print(count("task"))
        for subscriber in subscribers:
            subscriber.close()
        print(count("fd"))
    """)
    assert (threads, descriptors) == (threads_before, descriptors_before)


def test_a_forked_child_subscribes_for_itself_and_leaves_its_parent_alone(printed_by):
    [child_status] = printed_by("""
        inherited = subscribe_many()
        if os.fork() == 0:
            own = subscribe_many()
            assert_frames_come(own)
            for subscriber in inherited + own:
                subscriber.close()
            os._exit(0)
        print(os.wait()[1])
        assert_frames_come(inherited + subscribe_many())
    """)
    assert child_status == 0


def test_a_child_that_outlives_its_parent_keeps_no_camera_open(machine, daemon):
    parent = start_script(
        machine,
        """
        import os, time
        camera = framecast.Subscriber("cam")
        camera.next()
        child = os.fork()
        if child == 0:
            time.sleep(120)
        print(child)
        os._exit(0)
        """,
    )
    assert parent.wait() == 0
    try:
        daemon.wait_state("cam", "idle")
    finally:
        os.kill(int(parent.stdout), SIGKILL)


def test_a_thread_that_takes_the_last_descriptors_causes_only_errors(printed_by):
    worked, failed = printed_by("""
        resource.setrlimit(resource.RLIMIT_NOFILE, (50, 50))
        outcomes = []

        def take_and_give_back():
            while len(outcomes) < 300 or len(set(outcomes)) < 2:
                taken = []
                try:
                    while True:
                        taken.append(os.dup(0))
                except OSError:
                    time.sleep(0.001)
                for descriptor in taken:
                    os.close(descriptor)
                time.sleep(0.003)

        rival = threading.Thread(target=take_and_give_back)
        rival.start()
        while rival.is_alive():
            try:
                framecast.Subscriber("cam").close()
                outcomes.append(True)
            except framecast.Error:
                outcomes.append(False)
        print(outcomes.count(True), outcomes.count(False))
    """)
    assert worked > 0 and failed > 0


def test_one_that_never_waits_still_gets_frames_after_a_newcomer_has_enlarged_the_ring(daemon):
    poller = daemon.subscribe("cam", hold=1)
    poller.glance()
    daemon.subscribe("cam", mode="ordered", backlog=64)
    frames = 0
    for _ in range(10):
        daemon.wait_converted("cam", 2)
        if frame := poller.try_next(0):
            frames += 1
            poller.release(frame)
    assert frames >= 5  # a busy machine can keep the daemon from answering in time


def test_a_stopped_daemon_is_not_waited_for(daemon):
    daemon.subscribe("cam").glance()
    reader = daemon.subscribe("cam", mode="ordered", backlog=40, hold=1)
    daemon.wait_converted("cam", 40)
    daemon.process.signal(SIGSTOP)
    assert len({reader.glance().sequence for _ in range(39)}) == 39
