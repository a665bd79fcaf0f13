"""Batched subscriptions, the lean executor and early resizing."""

import time

import numpy as np
import pytest

from abot_core.images import decode_image, resize_image, shrink_message


class TestOneNode:
    @pytest.fixture(scope="class")
    @staticmethod
    def running(stack):
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        from robot_drivers.managed_node import ManagedNode
        from robot_drivers.spin import LeanExecutor

        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.shutdown)
        node, executor = ManagedNode("lean"), LeanExecutor()
        stack.callback(node.destroy_node)
        node.active = True
        executor.add_node(node)

        def until(done):
            deadline = time.monotonic() + 60
            while not done():
                assert time.monotonic() < deadline
                executor.spin_once(0.01)

        return node, until

    def test_a_fast_stream_waits_for_a_tick_and_loses_nothing(self, running):
        from std_msgs.msg import Int32

        from robot_drivers.stream import Stream

        (node, until), got = running, []
        stream = Stream(node, Int32, "numbers", lambda message: got.append(message.data))
        publisher = node.advertise(Int32, "numbers", 64)
        until(publisher.get_subscription_count)

        def send(numbers):
            for number in numbers:
                publisher.publish(Int32(data=number))

        send(range(10))
        until(lambda: len(got) == 10)
        stream.tick()
        send(range(10, 40))
        until(iter([False] * 5 + [True]).__next__)
        assert len(got) == 10
        until(lambda: stream.tick() or len(got) == 40)
        stream.tick()
        send([40])
        until(lambda: got == list(range(41)))

    def test_a_service_is_answered_beside_a_timer_that_is_always_due(self, running):
        from lifecycle_msgs.srv import GetState

        node, until = running
        node.create_timer(1e-6, lambda: None)
        client = node.create_client(GetState, "lean/get_state")
        until(client.service_is_ready)
        until((answer := client.call_async(GetState.Request())).done)
        assert answer.result().current_state.label == "unconfigured"


def test_a_frame_that_is_resized_early_gives_the_same_pixels():
    from robot_drivers.messages import image_message

    message = image_message(
        np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype="u1"), 1, ""
    )
    message.encoding = "bgr8"
    early, late = shrink_message(message, 9, 7), resize_image(decode_image(message), 9, 7)
    assert np.array_equal(resize_image(decode_image(early), 9, 7), late)
