"""Messages and bags as other people's recorders write them. Nothing here needs ROS."""

import sqlite3
from contextlib import closing

import cv2
import numpy as np
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from abot_core.bags.message_types import typestore
from abot_core.robot import load_robot

MS, SECOND = 10**6, 10**9
START = 1_700_000_000 * SECOND
STORE = typestore("std_msgs/msg/String", "")
ROBOT = load_robot("sim_mobile")
ROBOT = ROBOT.model_copy(
    update={"cameras": tuple(c.model_copy(update={"height": 8, "width": 8}) for c in ROBOT.cameras)}
)
JOINTS = [joint.name for joint in ROBOT.joints]
SCENE, WRIST = (camera.topic for camera in ROBOT.cameras)
ARM, GRIPPER = (part.topic for part in ROBOT.parts)


def make(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def header(stamp):
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp, SECOND)), "")


def image(stamp, pixels, encoding="rgb8"):
    """`pixels` is RGB (height, width, 3), or one colour."""
    rgb = np.array(pixels, np.uint8)
    rgb = np.tile(rgb, (16, 16, 1)) if rgb.ndim == 1 else rgb
    if encoding in ("jpeg", "png"):
        data = cv2.imencode(f".{encoding}", rgb[..., ::-1])[1]
        text = f"rgb8; {encoding} compressed bgr8"
        return make("sensor_msgs/CompressedImage", header(stamp), text, data)
    data = (rgb if encoding == "rgb8" else rgb[..., ::-1]).ravel()
    size = *rgb.shape[:2], encoding, 0, 3 * rgb.shape[1]
    return make("sensor_msgs/Image", header(stamp), *size, data)


def joint_state(stamp, positions, names=JOINTS):
    values = np.broadcast_to(positions, len(names)).astype(float)
    unknown = np.full(len(names), np.nan)
    return make("sensor_msgs/JointState", header(stamp), names, values, unknown, np.zeros(0))


def twist(speed, turn, stamp=None):
    vectors = (make("geometry_msgs/Vector3", *xyz) for xyz in ((speed, 0, 0), (0, 0, turn)))
    plain = make("geometry_msgs/Twist", *vectors)
    return plain if stamp is None else make("geometry_msgs/TwistStamped", header(stamp), plain)


def odometry(stamp, speed, turn):
    origin = make("geometry_msgs/Point", 0, 0, 0), make("geometry_msgs/Quaternion", 0, 0, 0, 1)
    pose = make(
        "geometry_msgs/PoseWithCovariance", make("geometry_msgs/Pose", *origin), np.zeros(36)
    )
    moving = make("geometry_msgs/TwistWithCovariance", twist(speed, turn), np.zeros(36))
    return make("nav_msgs/Odometry", header(stamp), "", pose, moving)


def trajectory(stamp, names, points):
    """Each point is (ms, position) or (ms, position, velocity), the same for all joints."""
    rows = []
    for ms, *values in points:
        arrays = [np.full(len(names), float(v)) for v in values] + [np.zeros(0)] * (4 - len(values))
        offset = make("builtin_interfaces/Duration", *divmod(ms * MS, SECOND))
        rows.append(make("trajectory_msgs/JointTrajectoryPoint", *arrays, offset))
    return make("trajectory_msgs/JointTrajectory", header(stamp), names, rows)


def at(ms, topic, message):
    """A log entry. Text and truth values become String and Bool."""
    if isinstance(message, str | bool):
        message = make("std_msgs/String" if isinstance(message, str) else "std_msgs/Bool", message)
    return topic, START + int(ms * MS), message


def sensors(milliseconds, every=50, encoding="rgb8"):
    """A log of all sensors. The state is the time in seconds, and the grey level counts frames."""
    log = []
    for count, ms in enumerate(range(0, milliseconds + 1, every)):
        stamp, grey = START + ms * MS, [count * 5 % 255] * 3
        log += [at(ms, topic, image(stamp, grey, encoding)) for topic in (SCENE, WRIST)]
        log.append(at(ms, "/joint_states", joint_state(stamp, ms / 1000)))
        log.append(at(ms, "/odom", odometry(stamp, ms / 1000, ms / 1000)))
    return log


def write_bag(path, log, storage="mcap", compression="none"):
    """A Jazzy bag, with metadata 9 and message definitions."""
    writer, topics = Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()]), {}
    writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        for topic, time, message in sorted(log, key=lambda entry: entry[1]):
            kind = message.__msgtype__
            if topic not in topics:
                topics[topic] = writer.add_connection(topic, kind, typestore=STORE)
            writer.write(topics[topic], time, STORE.serialize_cdr(message, kind))
    return path


def fill_humble(database, log):
    """Humble's tables, which have no message definitions."""
    database.executescript(
        "CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);"
        "INSERT INTO schema VALUES (3, 'humble');"
        "CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,"
        " serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL);"
        "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL,"
        " timestamp INTEGER NOT NULL, data BLOB NOT NULL);"
        "CREATE INDEX timestamp_idx ON messages (timestamp ASC);"
    )
    topics = {}
    for topic, time, message in log:
        kind, key = message.__msgtype__, topics.setdefault(topic, len(topics) + 1)
        database.execute("REPLACE INTO topics VALUES (?, ?, ?, 'cdr', '')", (key, topic, kind))
        row = key, time, bytes(STORE.serialize_cdr(message, kind))
        database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", row)
    database.commit()


def write_humble(path, log, files=1):
    """A Humble bag in so many SQLite files, with metadata 5."""
    path.mkdir()
    log, names = sorted(log, key=lambda entry: entry[1]), [f"bag_{n}.db3" for n in range(files)]
    for n, name in enumerate(names):
        with closing(sqlite3.connect(path / name)) as database:
            database.execute("PRAGMA synchronous = OFF")
            fill_humble(database, log[n * len(log) // files : (n + 1) * len(log) // files])
    (path / "metadata.yaml").write_text(
        "rosbag2_bagfile_information:\n  version: 5\n  storage_identifier: sqlite3\n"
        f"  relative_file_paths: [{', '.join(names)}]\n"
    )
    return path
