import json
import sys
from types import SimpleNamespace

import numpy as np

from abot_core.dataset import Dataset
from abot_core.policy import Chunk, Timing
from abot_core.robot import load_robot


class StillPolicy:
    embodiment = load_robot("sim_arm").embodiment
    timing = Timing(horizon=8, stride=8, prefix=0, max_prefix=0)

    def reset(self, instruction, seed):
        pass

    def observe(self, observation, executed):
        assert not any(image.any() for image in observation.images.values())
        self.state = observation.state

    def act(self, committed):
        return Chunk(np.tile(self.state, (8, 1)))


def test_collect_writes_a_dataset_and_never_overwrites_it(abot, tmp_path):
    args = "collect", "--task=pick_place", "--episodes=1", "--workers=1", f"--out={tmp_path}"
    code, _, err = abot(*args)
    assert (code, "1/1" in err) == (0, True)
    code, _, err = abot(*args)
    assert (code, err.count("\n")) == (1, 1)
    assert len(Dataset(tmp_path)) == 1


def test_eval_passes_its_options_on_and_prints_json(abot, monkeypatch):
    def load_policy(*args):
        assert args == ("mine", "direct")
        return StillPolicy()

    monkeypatch.setitem(sys.modules, "abot_wam.policy", SimpleNamespace(load_policy=load_policy))
    options = "--checkpoint mine --task pick_place --episodes 1 --seed 7 --mode direct --workers 1"
    code, out, _ = abot("eval", *options.split(), "--blind", "--json")
    result = json.loads(out)
    assert (code, result["episodes"], result["success_rate"]) == (0, 1, 0)
    assert set(result["stages"].values()) == {0}
    assert result["results"][0]["seed"] == 7
