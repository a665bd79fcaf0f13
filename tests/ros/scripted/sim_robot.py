"""The real sim_robot, with the fault that the topic sim/fault last named.

`camera` and `joints` go silent. `ahead` sends one joint state stamped an hour ahead, and then none.
`loop` stamps everything a minute earlier. `blocked` ignores the arm's commands.
"""

from types import SimpleNamespace

from std_msgs.msg import String

from robot_drivers.messages import RELIABLE
from robot_drivers.sim_robot import SimRobot
from robot_drivers.spin import spin


class FaultySim(SimRobot):
    fault = ""

    def configure(self):
        super().configure()
        self.listen(String, "sim/fault", lambda name: setattr(self, "fault", name.data), RELIABLE)

    def advertise(self, kind, topic, qos):
        publisher = super().advertise(kind, topic, qos)
        source = "camera" if "wrist" in topic else "joints" if "joint_states" in topic else None

        def publish(message):
            if self.fault == source:
                return
            if self.fault == "ahead" and source == "joints":
                message.header.stamp.sec += 3600
                self.fault = "joints"
            elif self.fault == "loop" and source:
                message.header.stamp.sec -= 60
            publisher.publish(message)

        return SimpleNamespace(publish=publish)

    def _command(self, topic, message):
        if self.fault != "blocked" or "arm" not in topic:
            super()._command(topic, message)


if __name__ == "__main__":
    spin(FaultySim)
