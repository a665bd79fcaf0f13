"""Builds the ROS interfaces on first use, and makes them importable here and in children."""

import ctypes
import fcntl
import hashlib
import importlib
import os
import shutil
import sys
import sysconfig
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from abot_cli.processes import spawn, stop
from abot_core.errors import AbotError
from abot_core.resources import ROOT
from abot_core.robot import Robot

_SOURCE = ROOT / "src" / "abot_msgs"
_WHEELS = _SOURCE / "wheels.cmake"
_STAND_INS = _SOURCE / "stand_ins"
SOURCES = {
    "abot_msgs": _SOURCE,
    "tf2_msgs": _STAND_INS / "tf2_msgs",
    "control_msgs": _STAND_INS / "control_msgs",
}
_TOPICS = ("joint_trajectory", "joint_state")


def provide_interfaces(robot: Robot | None = None) -> None:
    """Supply each interface package that the ROS environment lacks.

    control_msgs is left out unless `robot` has a controller that takes an action.
    """
    if find_spec("rclpy") is None:
        raise ModuleNotFoundError(name="rclpy")
    actions = robot and any(part.interface not in _TOPICS for part in robot.parts)
    for package in SOURCES:
        if (actions or package != "control_msgs") and not _installed(package):
            _activate(_build_once(package))


def missing_packages() -> list[str]:
    """The Debian packages that a build needs and this machine lacks."""
    present = {
        "build-essential": all(map(shutil.which, ("cc", "c++", "make"))),
        "cmake": shutil.which("cmake"),
        "python3-dev": Path(sysconfig.get_path("include"), "Python.h").is_file(),
    }
    return [package for package, found in present.items() if not found]


def _installed(package: str) -> bool:
    spec = find_spec(package)
    return spec is not None and spec.origin is not None  # A source folder has no origin.


def _cache_key(package: str) -> str:
    """Changes with the sources, and with anything that the result is compiled against."""
    rclpy = find_spec("rclpy")
    versions = [metadata.version(name) for name in ("numpy", "rclpy")]
    digest = hashlib.sha256(repr((package, sys.version, rclpy and rclpy.origin, versions)).encode())
    files = {*SOURCES[package].glob("*.*"), *SOURCES[package].glob("*/*.*"), _WHEELS}
    for path in sorted(files):
        digest.update(bytes(path.relative_to(_SOURCE)) + b"\0" + path.read_bytes())
    return digest.hexdigest()[:16]


def _build_once(package: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "abot" / "interfaces"
    prefix = cache / _cache_key(package)
    finished = prefix / "finished"
    if finished.exists():
        return prefix
    if absent := " ".join(missing_packages()):
        raise AbotError(f"System packages are missing. Run: sudo apt-get install {absent}")
    print(f"Building the ROS interfaces in {package}. This happens once.", file=sys.stderr)
    cache.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _build(package, prefix)
            finished.touch()
    return prefix


def _build(package: str, prefix: Path) -> None:
    env = dict(os.environ)
    for name in ("AMENT_PREFIX_PATH", "CMAKE_PREFIX_PATH"):
        env[name] = os.pathsep.join(filter(None, [os.environ.get("AMENT_PREFIX_PATH"), sys.prefix]))
    settings = {
        "BUILD_TESTING": "OFF",
        "CMAKE_INSTALL_PREFIX": prefix,
        "CMAKE_INSTALL_RPATH": prefix / "lib",
        "CMAKE_PROJECT_INCLUDE": _WHEELS,
        "PYTHON_INSTALL_DIR": "python",
        "Python3_EXECUTABLE": sys.executable,
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    jobs = str(min(os.cpu_count() or 1, 4))
    log, folder = prefix.with_suffix(".log"), str(prefix / "build")
    with log.open("wb") as output:
        for command in (
            ["cmake", "-S", str(SOURCES[package]), "-B", folder, *options],
            ["cmake", "--build", folder, "--parallel", jobs, "--target", "install"],
        ):
            process = spawn(command, output, env)
            try:
                if process.wait():
                    raise AbotError(f"{package} could not be built. The log is {log}.")
            finally:
                stop([process])
    shutil.rmtree(folder)


def _activate(prefix: Path) -> None:
    for name, folder in {"PYTHONPATH": "python", "LD_LIBRARY_PATH": "lib"}.items():
        os.environ[name] = os.pathsep.join(filter(None, [str(prefix / folder), os.getenv(name)]))
    sys.path.insert(0, str(prefix / "python"))
    importlib.invalidate_caches()
    # This process has read its library path already. ROS opens these by name, and finds them here.
    for library in sorted(prefix.glob("lib/*_typesupport_*_c.so")):
        ctypes.CDLL(str(library))
