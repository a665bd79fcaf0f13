"""Our transformer reproduces the first velocities recorded from the authors' pipeline."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from abot_core.errors import AbotError
from abot_wam.config import Schedule
from abot_wam.model.flow import sigmas
from abot_wam.model.tokens import TokenMaker
from abot_wam.model.transformer import WorldActionModel
from abot_wam.model.visibility import Role
from abot_wam.released import released_config, released_weights

pytestmark = pytest.mark.released
FOLDER = Path(os.environ.get("ABOT_RELEASED_DIR", Path(__file__).parent / "released"))
TRANSFORMER = FOLDER / "checkpoint_step" / "transformer"


class Trace:
    def __init__(self, name):
        self.settings = json.loads((FOLDER / f"{name}.json").read_text())
        self.tensors = load_file(FOLDER / f"{name}.safetensors")
        config = released_config(
            json.loads((TRANSFORMER / "config.json").read_text()), self.settings
        )
        theirs = {k: v for f in TRANSFORMER.glob("*.safetensors") for k, v in load_file(f).items()}
        self.model = WorldActionModel(config).requires_grad_(False)
        self.model.load_state_dict(dict(released_weights(theirs.pop, config)))
        assert not theirs
        self.cameras = len(self.settings["obs_cam_keys"])
        self.tokens = TokenMaker(config, range(self.cameras))

    def first_sigma(self, shift):
        """The first frame is held clean; the others start from noise."""
        start = sigmas(Schedule(1, self.settings[shift]))[0]
        return torch.tensor([[0] + [start] * (self.settings["frame_chunk_size"] - 1)])

    def split_cameras(self, latents):
        return latents.unflatten(-1, (self.cameras, -1)).permute(1, 3, 0, 2, 4)[None]

    def video(self, role, latents):
        return self.tokens.video(role, 0, self.split_cameras(latents), torch.ones(1, 1, 1).bool())[
            0
        ]

    def predict(self, groups, text):
        rows = self.tensors[text][None]
        keys = self.model.read_text(rows, torch.ones(rows.shape[:2]).bool())
        return self.model(groups, keys)[groups[-1].tag]


@pytest.fixture(scope="module", params=["robocasa", "libero"])
def trace(request):
    return Trace(request.param)


@pytest.mark.parametrize(("branch", "text"), [(0, "text"), (1, "text_empty")])
def test_first_video_velocity(trace, branch, text):
    noise = torch.cat([trace.tensors["first_latent"], trace.tensors["0.video_noise"][:, 1:]], dim=1)
    noisy = replace(trace.video(Role.NOISY, noise), sigma=trace.first_sigma("snr_shift"))
    velocity = trace.tokens.latents(trace.predict([noisy], text))
    expected = trace.split_cameras(trace.tensors["0.first_video_velocity"][branch])
    torch.testing.assert_close(velocity, expected, atol=1e-4, rtol=0)


def test_first_action_velocity(trace):
    used = trace.settings["used_action_channel_ids"]
    noise = torch.zeros_like(trace.tensors["0.action_noise"])
    noise[used, 1:] = trace.tensors["0.action_noise"][used, 1:]
    [noisy] = trace.tokens.actions(Role.NOISY, 0, noise.flatten(1).T[None], torch.ones(1, 1).bool())
    dream = trace.video(Role.FUTURE, trace.tensors["0.dream"])
    noisy = replace(noisy, sigma=trace.first_sigma("action_snr_shift"))
    velocity = trace.predict([dream, noisy], "text")
    expected = trace.tensors["0.first_action_velocity"].flatten(1).T[None]
    torch.testing.assert_close(velocity, expected, atol=1e-4, rtol=0)


def test_third_tower_is_refused_by_name():
    with pytest.raises(AbotError, match="enable_m3"):
        released_config({"enable_m3": True}, {})
