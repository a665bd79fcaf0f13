"""The `end_effector` section of a robot file."""

from abot_core.section import Section


class EndEffector(Section):
    """The group whose tool a checkpoint commands."""

    group: str
