"""Gives running nodes new parameters, which is much quicker than starting a graph."""

from scripted.probe import PATIENCE


class Lifecycle:
    """Drives the nodes `names` through the TaskClient `client`. `active` ones already run."""

    def __init__(self, client, names, active=()):
        from lifecycle_msgs.srv import ChangeState
        from rcl_interfaces.srv import SetParameters

        self._client, self._active = client, set(active)
        create = client.node.create_client
        self._states = {name: create(ChangeState, f"{name}/change_state") for name in names}
        self._settings = {name: create(SetParameters, f"{name}/set_parameters") for name in names}

    def restart(self, nodes):
        """Activate each of the NodeSpecs `nodes`, with its parameters."""
        from rclpy.parameter import Parameter

        names = [node.name for node in nodes]
        self.clean_up(names)
        for node in nodes:
            service = self._settings[node.name]
            values = [Parameter(k, value=v).to_parameter_msg() for k, v in node.parameters.items()]
            (answer,) = self._call([service], parameters=values)
            assert all(result.successful for result in answer.results)
        self._change(names, "CONFIGURE", "ACTIVATE")
        self._active |= set(names)

    def clean_up(self, names):
        self._change(self._active & set(names), "DEACTIVATE", "CLEANUP")
        self._active -= set(names)

    def _change(self, names, *transitions):
        from lifecycle_msgs.msg import Transition

        for name in transitions:
            wanted = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
            answers = self._call([self._states[node] for node in names], transition=wanted)
            assert all(answer.success for answer in answers), name

    def _call(self, services, **fields):
        assert self._client.wait(lambda: all(s.service_is_ready() for s in services), PATIENCE)
        answers = [service.call_async(service.srv_type.Request(**fields)) for service in services]
        assert self._client.wait(lambda: all(answer.done() for answer in answers), PATIENCE)
        return [answer.result() for answer in answers]
