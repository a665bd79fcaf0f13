"""`abot doctor`: what is missing or mismatched, on this machine and on the robot."""

from collections.abc import Iterator
from typing import Annotated

from typer import Exit, Option

from abot_cli.doctor.findings import Finding, failure, report
from abot_cli.output import AsJson
from abot_core.errors import AbotError


def doctor(
    robot: Annotated[
        str | None, Option(help="A robot file or a shipped name, to check on the live graph.")
    ] = None,
    checkpoint: Annotated[
        str | None, Option(help="A folder, a Hub id, a shipped name or ws://HOST:PORT.")
    ] = None,
    seconds: Annotated[float, Option(help="How long to listen to the sensors: 1 to 600.")] = 3.0,
    as_json: AsJson = False,
) -> None:
    """Check this machine, and a robot's topics. It sends no command."""
    if not 1 <= seconds <= 600:
        raise AbotError("--seconds must be from 1 to 600.")
    findings: list[Finding] = []
    try:
        for finding in _examine(robot, checkpoint, seconds):
            findings.append(finding)
    except ModuleNotFoundError as error:
        findings.append(failure("remaining checks", f"They need {error.name}. See above."))
    if not report(findings, as_json):
        raise Exit(1)


def _examine(name: str | None, checkpoint: str | None, seconds: float) -> Iterator[Finding]:
    from abot_cli.doctor.machine import check_machine
    from abot_cli.network import join_user_network

    join_user_network()
    yield from check_machine()
    from abot_cli.doctor.files import check_checkpoint, check_robot_file

    robot = (yield from check_robot_file(name)) if name is not None else None
    if checkpoint is not None:
        yield check_checkpoint(checkpoint, robot)
    if robot is None:
        return
    from abot_cli.interfaces import provide_interfaces

    try:
        provide_interfaces()
        from abot_cli.doctor.commands import check_commands, check_emergency_stop
        from abot_cli.doctor.inputs import check_inputs
        from abot_cli.doctor.survey import surveyed

        with surveyed(robot, seconds) as survey:
            yield from check_inputs(survey)
            yield from check_commands(survey)
            yield check_emergency_stop(survey)
    except AbotError as error:
        yield failure("live graph", str(error))
