import json
from pathlib import Path

import pytest
from rosbags.typesys import Stores, get_typestore


def test_tf_has_the_type_hash_of_the_real_package():
    import tf2_msgs

    described = Path(tf2_msgs.__file__).parents[2] / "share/tf2_msgs/msg/TFMessage.json"
    if not described.exists():
        pytest.skip("the real tf2_msgs is installed")
    hashes = {
        t["type_name"]: t["hash_string"] for t in json.loads(described.read_text())["type_hashes"]
    }
    name = "tf2_msgs/msg/TFMessage"
    assert hashes[name] == get_typestore(Stores.ROS2_JAZZY).hash_rihs01(name)
