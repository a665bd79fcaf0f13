"""sim_robot: a simulated robot on the topics of its robot file, in real time."""

from functools import partial
from typing import Any

from geometry_msgs.msg import TwistStamped
from trajectory_msgs.msg import JointTrajectory

from abot_core import graph
from abot_core.errors import AbotError
from abot_msgs.msg import Referee
from abot_msgs.srv import ResetScene
from robot_drivers.managed_node import ManagedNode
from robot_drivers.messages import RELIABLE
from robot_drivers.sim_sensors import SimSensors
from robot_drivers.spin import spin


class SimRobot(ManagedNode):
    """Publishes images twice a control step, and joints and odometry at every tick.

    The scene reset and the referee are for whoever runs an experiment. No other node uses them.
    """

    def __init__(self) -> None:
        super().__init__("sim_robot", task="fetch", seed=0)

    def configure(self) -> None:
        """Build the world."""
        # Imported here, so that a missing graphics library is reported like any other refusal.
        from abot_sim.world import World
        from robot_drivers.simulation import Simulation

        self._world = world = World(self.setting("task"))
        self.resources.callback(world.close)
        self._sim = Simulation(world, self.setting("seed"))
        world.render()  # The first one is slow, and may fail.
        robot, self._rendered = world.robot, 0
        self._sensors = SimSensors(world, self.advertise)
        for topic in self._sim.controllers:
            self.listen(JointTrajectory, topic, partial(self._command, topic), RELIABLE)
        if robot.base:
            topic = robot.base.topic
            self.listen(TwistStamped, topic, partial(self._command, topic), RELIABLE)
        self._referee = self.advertise(Referee, graph.SIM_REFEREE, RELIABLE)
        service = self.create_service(ResetScene, graph.SIM_RESET, self._reset)
        self.resources.callback(self.destroy_service, service)
        self.every(self._sim.grid, self._tick)
        self.get_logger().info(f'The instruction for this scene is "{self._sim.instruction}".')

    def _command(self, topic: str, message: Any) -> None:
        try:
            self._sim.accept(topic, message, self.now())
        except AbotError as error:
            warning = f"A command on {topic} is refused: {error}."
            self.get_logger().warning(warning, throttle_duration_sec=1.0)

    def _reset(self, request: Any, response: Any) -> Any:
        if not self._sim.busy(self.now()):
            self._sim.reset(request.seed)
            response.done, response.instruction = True, self._sim.instruction
        return response

    def _tick(self, index: int) -> None:
        new_step = self._sim.run_to(index)
        self._sensors.publish_state(self._sim.grid.stamp(index))
        # Twice a step, since a watchdog needs more than one frame within its timeout.
        phase = index % self._sim.ticks_per_step
        half = index - phase + (phase >= (middle := self._sim.ticks_per_step // 2)) * middle
        if half != self._rendered:
            # A late frame is still the one for this step, and better than the previous step's.
            self._rendered, taken = half, self._sim.grid.stamp(index - phase if new_step else half)
            self._sensors.publish_images(taken)
        if new_step:
            progress = self._world.progress()
            verdict = Referee(seed=self._sim.seed, stages_done=progress.stages_done)
            verdict.success, verdict.failed = progress.success, progress.failed
            self._referee.publish(verdict)


if __name__ == "__main__":
    spin(SimRobot)
