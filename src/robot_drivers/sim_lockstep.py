"""A simulated robot and its expert on simulated time, which runs as fast as the recorder allows."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any

from geometry_msgs.msg import TwistStamped
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool, String, UInt64
from trajectory_msgs.msg import JointTrajectory

from abot_core import graph
from abot_core.errors import AbotError
from abot_core.grid import Grid
from abot_sim.world import World
from robot_drivers import polled
from robot_drivers.messages import LATCHED, RELIABLE, header
from robot_drivers.sim_expert import FIRST_STEP, Rehearsal
from robot_drivers.sim_sensors import SimSensors
from robot_drivers.simulation import Simulation

_PAUSE = 10
"""Steps between two episodes."""


class SimLockstep:
    """Publishes sensors, commands, marks and /clock on `node`, once a control step.

    The robot moves only by the commands that come back on its topics. `wait` spins the node until
    its argument returns true.
    """

    def __init__(
        self, node: Any, world: World, wait: Callable[[Callable[[], object]], None]
    ) -> None:
        self._node, self._world, self._wait, robot = node, world, wait, world.robot
        self._grid, self._step = Grid(robot.rate), FIRST_STEP
        self._publishers: list[Any] = []
        self._sent = 0
        self._answer: int | None = 0
        self._sensors = SimSensors(world, self._advertise)
        kinds = dict.fromkeys((part.topic for part in robot.parts), JointTrajectory)
        kinds |= {robot.base.topic: TwistStamped} if robot.base else {}
        self._commands = {t: self._advertise(kind, t, RELIABLE) for t, kind in kinds.items()}
        self._inputs = {t: polled.subscribe(node, kind, t, RELIABLE) for t, kind in kinds.items()}
        self._episode = self._advertise(String, graph.EPISODE, RELIABLE)
        self._expert = self._advertise(Bool, graph.EXPERT, RELIABLE)
        self._clock = self._advertise(Clock, "/clock", RELIABLE)
        node.create_subscription(UInt64, graph.RECORDED, self._on_answer, LATCHED)

    def connect(self) -> None:
        """Wait until the recorder hears every topic."""
        self._wait(
            lambda: (
                self._node.count_publishers(graph.RECORDED)
                and all(
                    # The robot takes the commands too, and the recorder's ROS time the clock.
                    p.get_subscription_count() > (p.topic_name in (*self._commands, "/clock"))
                    for p in self._publishers
                )
            )
        )

    def perform(self, rehearsal: Rehearsal) -> None:
        """Run one episode, and return when all of it is in the bag."""
        episode, expert = rehearsal.episode, None
        sim = Simulation(self._world, rehearsal.scene, ramped=True)
        sim.run_to(self._step * sim.ticks_per_step)
        self._episode.publish(String(data=episode.instruction))
        for k, messages in enumerate(rehearsal.commands(self._world.robot, self._step)):
            if episode.expert[k] != expert:
                self._expert.publish(Bool(data=(expert := bool(episode.expert[k]))))
            self._publish(messages)
            for topic in messages:
                sim.accept(topic, self._receive(topic), self._grid.stamp(self._step))
            sim.run_to((self._step + 1) * sim.ticks_per_step)
            self._catch_up()
            self._step += 1
        self._episode.publish(String())
        self._publish({})
        self._catch_up()
        self._step += _PAUSE
        if not self._world.progress().success:
            raise AbotError("An episode did not go as it was rehearsed.")

    def _advertise(self, kind: Any, topic: str, qos: Any) -> Any:
        self._publishers.append(publisher := self._node.create_publisher(kind, topic, qos))

        def publish(message: Any) -> None:
            publisher.publish(message)
            self._sent += 1

        return SimpleNamespace(publish=publish)

    def _publish(self, commands: Mapping[str, Any]) -> None:
        self._sensors.publish_state(stamp := self._grid.stamp(self._step))
        self._sensors.publish_images(stamp)
        for topic, message in commands.items():
            self._commands[topic].publish(message)
        self._tell_time()

    def _tell_time(self) -> None:
        self._answer = None
        self._clock.publish(Clock(clock=header(self._grid.stamp(self._step)).stamp))

    def _catch_up(self) -> None:
        """Time stands still until the recorder has everything, even what DDS had to send again."""
        self._wait(lambda: self._answer is not None)
        while self._answer != self._sent:
            self._tell_time()
            self._wait(lambda: self._answer is not None)

    def _receive(self, topic: str) -> Any:
        taken: list[Any] = []

        def arrived() -> object:
            taken.extend(polled.take(self._inputs[topic]))
            return taken

        self._wait(arrived)
        return taken[0][0]

    def _on_answer(self, count: Any) -> None:
        self._answer = count.data
