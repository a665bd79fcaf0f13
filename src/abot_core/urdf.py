"""Reads a user's URDF into pinocchio, with one-line errors."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import coal
import pinocchio as pin

from abot_core.errors import AbotError

MAX_BYTES = 8 * 2**20
MAX_SHAPES = 400
_XACRO = "expand it first, with `xacro FILE > robot.urdf`"


class Urdf:
    """The joints and collision shapes of a URDF. Looks and inertias are not read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        root = _parse(path)
        for link in root.findall("link"):
            link[:] = link.findall("collision")
        self.links = {link.get("name", ""): link for link in root.findall("link")}
        self.joints = {joint.get("name", ""): joint for joint in root.findall("joint")}
        root[:] = [*root.findall("link"), *root.findall("joint")]
        self._text = ElementTree.tostring(root, encoding="unicode")
        with _errors(f"{path} is not a valid URDF"):
            self.model: pin.Model = pin.buildModelFromXML(self._text)
        for name, joint in self.joints.items():
            if joint.get("type") in ("floating", "planar"):
                raise AbotError(
                    f"{path}: joint '{name}' is {joint.get('type')} "
                    "(valid: fixed, revolute, continuous, prismatic)."
                )

    def require_link(self, name: str) -> None:
        """Raise unless the URDF has this link."""
        if name not in self.links:
            raise AbotError(f"{self.path} has no link '{name}' (valid: {', '.join(self.links)}).")

    def solid_parent(self, link: str) -> str | None:
        """The nearest link towards the root that has a collision shape."""
        for joint in self.joints.values():
            if joint.findall("child")[0].get("link") == link:
                parent = joint.findall("parent")[0].attrib["link"]
                return parent if len(self.links[parent]) else self.solid_parent(parent)
        return None

    def shapes(self) -> pin.GeometryModel:
        """The collision shapes, with each mesh replaced by its convex hull."""
        count = sum(map(len, self.links.values()))
        if not 0 < count <= MAX_SHAPES:
            raise AbotError(
                f"{self.path} has {count} <collision> shapes. Checking for self-collision "
                f"needs 1 to {MAX_SHAPES}."
            )
        hint = "package:// is looked up in AMENT_PREFIX_PATH and ROS_PACKAGE_PATH"
        with _errors(f"{self.path} has a collision mesh that cannot be used ({hint})"):
            shapes = pin.buildGeomFromUrdfString(
                self.model, self._text, pin.COLLISION, package_dirs=[str(self.path.parent)]
            )
            for shape in shapes.geometryObjects:
                if isinstance(mesh := shape.geometry, coal.BVHModelBase):
                    mesh.buildConvexHull(False, "QJ")  # Joggled, so that a flat mesh has one.
                    shape.geometry = mesh.convex
                shape.geometry.computeLocalAABB()
        return shapes


def _parse(path: Path) -> ElementTree.Element:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise AbotError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
        root = ElementTree.parse(path).getroot()
    except OSError as error:
        raise AbotError(f"Cannot read the URDF {path}: {error.strerror}.") from error
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        hint = f" If it is xacro, {_XACRO}." if "prefix" in str(error) else ""
        raise AbotError(f"{path} is not valid XML: {error}.{hint}") from error
    for element in root.iter():
        if "xacro" in element.tag or any("${" in value for value in element.attrib.values()):
            raise AbotError(f"{path} is xacro: {_XACRO}.")
    return root


@contextmanager
def _errors(summary: str) -> Iterator[None]:
    """Turn what the C++ parser raises or prints into an AbotError.

    It gives its reasons only on stderr, and carries on without a shape that it cannot read.
    """
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        stderr, raised = os.dup(2), []
        os.dup2(log.fileno(), 2)
        try:
            yield
        except (ValueError, RuntimeError) as error:
            raised.append(str(error).rpartition("message:")[2])
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        log.seek(0)
        if reasons := re.findall(r"^Error: +(.+)", log.read(), re.MULTILINE)[:2] or raised:
            raise AbotError(f"{summary}: {' '.join('; '.join(reasons).split())}")
