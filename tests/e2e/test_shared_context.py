"""The one ZeroMQ context that a process's subscribers share."""

import textwrap

import pytest

from support.package import start_script

# A ring has eight doorbells, so the later of these subscribers are woken by ZeroMQ alone.
PRELUDE = """
import os, time

def count(what):
    return len(os.listdir(f"/proc/self/{what}"))

def subscribe_many():
    return [framecast.Subscriber("cam") for _ in range(12)]

def assert_frames_come(subscribers):
    for subscriber in subscribers:
        for _ in range(3):
            assert subscriber.next(30)

def wait_for_threads(number):
    # A thread that has been joined stays listed for a moment.
    while count("task") != number:
        time.sleep(0.01)
"""


@pytest.fixture
def printed_by(machine, start_daemon):
    start_daemon("cameras: {cam: {pattern: bars, size: 64x32, fps: 200}}")

    def printed_by(code):
        script = start_script(machine, PRELUDE + textwrap.dedent(code))
        assert script.wait() == 0, script.stderr
        return [int(word) for word in script.stdout.split()]

    return printed_by


def test_more_subscribers_start_no_more_threads(printed_by):
    with_one, with_many = printed_by("""
        first = framecast.Subscriber("cam")
        print(count("task"))
        others = subscribe_many()
        print(count("task"))
        first.close()
        assert_frames_come(others)
    """)
    assert with_many == with_one


def test_the_last_subscriber_takes_the_threads_and_descriptors_with_it(printed_by):
    before, *after = printed_by("""
        threads = count("task")
        print(count("fd"))
        for _ in range(2):
            subscribers = subscribe_many()
            assert_frames_come(subscribers)
            for subscriber in subscribers:
                subscriber.close()
            print(count("fd"))
            wait_for_threads(threads)
    """)
    assert after == [before, before]


def test_a_forked_child_starts_its_own_and_leaves_its_parents_alone(printed_by):
    alone, subscribed, child_status = printed_by("""
        inherited = subscribe_many()
        if os.fork() == 0:
            print(count("task"))
            own = subscribe_many()
            print(count("task"))
            assert_frames_come(own)
            for subscriber in inherited + own:
                subscriber.close()
            os._exit(0)
        print(os.wait()[1])
        assert_frames_come(inherited + subscribe_many())
    """)
    assert subscribed > alone
    assert child_status == 0
