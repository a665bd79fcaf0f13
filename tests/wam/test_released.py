"""Imported checkpoints against episodes that were recorded from the authors' pipeline."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch._dynamo.testing import CompileCounter
from websockets.sync.client import connect

from abot_core.errors import AbotError
from abot_core.policy import Observation
from abot_core.wire import pack, unpack
from abot_wam.config import Schedule
from abot_wam.hardware import Hardware
from abot_wam.loading import load_checkpoint
from abot_wam.model.flow import sigmas
from abot_wam.model.visibility import Role, Stream
from abot_wam.policy import WorldActionPolicy
from abot_wam.released.importer import import_checkpoint, read_settings
from abot_wam.server.hosting import serving

pytestmark = pytest.mark.released
FOLDER = Path(os.environ.get("ABOT_RELEASED_DIR", Path(__file__).parent / "released"))
EXACT = Hardware("cpu", "float32")


def import_as(preset, out, root=FOLDER):
    settings = read_settings(preset, None, str(FOLDER / f"{preset}.json"))
    return import_checkpoint(str(root), preset, settings, out)


class Trace:
    def __init__(self, name, folder):
        self.settings = json.loads((FOLDER / f"{name}.json").read_text())
        self.tensors = load_file(FOLDER / f"{name}.safetensors")
        assert import_as(name, folder) == []
        self.checkpoint = load_checkpoint(folder, EXACT)
        self.keys, self.used = (
            self.settings["obs_cam_keys"],
            self.settings["used_action_channel_ids"],
        )

    def by_camera(self, latents):
        """(channels, frames, rows, cameras side by side) to our layout."""
        return latents.unflatten(-1, (len(self.keys), -1)).permute(1, 3, 0, 2, 4)

    def video(self, role, latents):
        valid = torch.ones(1, 1, 1).bool()
        return self.checkpoint.tokens.video(role, 0, self.by_camera(latents)[None], valid)[0]

    def noise(self, group):
        chunk = group.tag.chunk
        if group.tag.stream is Stream.VIDEO:
            return self.video(Role.NOISY, self.tensors[f"{chunk}.video_noise"]).values
        return self.tensors[f"{chunk}.action_noise"][self.used].flatten(1).T[None]

    def policy(self, **options):
        return WorldActionPolicy(self.checkpoint, noise=lambda _: self.noise, **options)

    def play(self, policy):
        """Yield each chunk, given the recorded images and executed actions."""
        names, lead = [view.name for view in policy.embodiment.views], policy.timing.lead

        def observe(images, executed):
            policy.observe(Observation(dict(zip(names, images.numpy(), strict=True)), []), executed)

        policy.reset(self.settings["prompt"])
        observe(self.tensors["first_images"], None)
        policy.skipped = self.tensors["0.executed"][:, 0].T.numpy()
        for chunk in range(self.settings["chunks"]):
            yield policy.act([])
            executed = self.tensors[f"{chunk}.executed"].flatten(1).T[0 if chunk else lead :]
            for step, action in enumerate(executed.numpy()):
                frame = self.tensors[f"{chunk}.key_frames"][step // (lead // 4)]
                observe(frame if (step + 1) % (lead // 4) == 0 else 0 * frame, action)

    def check(self, policy):
        for index, chunk in enumerate(self.play(policy)):
            expected = (
                self.tensors[f"{index}.action"].flatten(1).T[0 if index else policy.timing.lead :]
            )
            np.testing.assert_allclose(chunk.actions, expected, atol=1e-3, rtol=0)
            dream = self.by_camera(self.tensors[f"{index}.dream"])
            torch.testing.assert_close(chunk.dream.latents, dream, atol=1e-3, rtol=0)
        assert index + 1 > self.settings["attn_window"] // 2

    def first_velocity(self, groups, shift, text):
        start = sigmas(Schedule(1, self.settings[shift]))[0]
        sigma = torch.tensor([[0] + [start] * (self.settings["frame_chunk_size"] - 1)])
        rows, model = self.tensors[text][None], self.checkpoint.model
        groups[-1] = replace(groups[-1], sigma=sigma)
        return model(groups, model.read_text(rows, torch.ones(rows.shape[:2])))[groups[-1].tag]


@pytest.fixture(scope="module", params=["robocasa", "libero"])
def trace(request, tmp_path_factory):
    return Trace(request.param, tmp_path_factory.mktemp(request.param))


@pytest.mark.parametrize(("branch", "text"), [(0, "text"), (1, "text_empty")])
def test_first_video_velocity(trace, branch, text):
    noise = torch.cat([trace.tensors["first_latent"], trace.tensors["0.video_noise"][:, 1:]], dim=1)
    velocity = trace.first_velocity([trace.video(Role.NOISY, noise)], "snr_shift", text)
    expected = trace.video(Role.NOISY, trace.tensors["0.first_video_velocity"][branch]).values
    torch.testing.assert_close(velocity, expected, atol=1e-4, rtol=0)


def test_first_action_velocity(trace):
    noise = trace.tensors["0.action_noise"][trace.used]
    noise[:, 0] = 0
    valid = torch.ones(1, 1).bool()
    noisy = trace.checkpoint.tokens.actions(Role.NOISY, 0, noise.flatten(1).T[None], valid)
    dream = trace.video(Role.FUTURE, trace.tensors["0.dream"])
    velocity = trace.first_velocity([dream, *noisy], "action_snr_shift", "text")
    expected = trace.tensors["0.first_action_velocity"][trace.used].flatten(1).T[None]
    torch.testing.assert_close(velocity, expected, atol=1e-4, rtol=0)


def test_every_chunk_matches_from_raw_images_and_prompt(trace):
    policy = trace.policy()
    trace.check(policy)
    trace.check(policy)


def test_every_chunk_matches_through_the_server(trace):
    def named(images):
        return dict(zip(trace.keys, images.numpy(), strict=True))

    with serving(trace.policy) as url, connect(url, proxy=None) as socket:

        def ask(**request):
            socket.send(pack(request))
            return unpack(socket.recv())

        socket.recv()
        ask(reset=True, prompt=trace.settings["prompt"])
        for chunk in range(trace.settings["chunks"]):
            action = ask(obs=named(trace.tensors["first_images"]))["action"]
            np.testing.assert_allclose(action, trace.tensors[f"{chunk}.action"], atol=1e-3, rtol=0)
            frames = [named(images) for images in trace.tensors[f"{chunk}.key_frames"]]
            ask(compute_kv_cache=True, obs=frames, state=trace.tensors[f"{chunk}.executed"].numpy())


def test_no_pass_is_wasted_and_no_denoising_step_needs_a_mask(trace):
    passes, policy = [], trace.policy()

    def record(_, inputs):
        group, masked = inputs[0][0], inputs[2].sight.bias is not None
        passes.append((group.tag.stream, group.tag.role, len(group.values), masked))

    with trace.checkpoint.model.register_forward_pre_hook(record):
        chunks = len(list(trace.play(policy)))
    assert passes == chunks * (
        [(Stream.VIDEO, Role.NOISY, 2, False)] * trace.settings["num_inference_steps"]
        + [(Stream.VIDEO, Role.FUTURE, 1, False)]
        + [(Stream.ARM, Role.NOISY, 1, False)] * trace.settings["action_num_inference_steps"]
        + [(Stream.VIDEO, Role.HISTORY, 2, True)]
    )


def test_each_kind_of_pass_is_one_graph_however_the_history_grows(trace):
    torch.compiler.reset()
    counter, policy = CompileCounter(), trace.policy()
    policy.planner.compile(torch.compile(backend=counter, fullgraph=True, dynamic=False))
    trace.check(policy)
    assert counter.frame_count == 4  # Video step, dream, action step and history.


def test_dreams_decode_to_one_image_for_each_latent_frame(trace):
    chunks, settings = trace.play(trace.policy()), trace.settings
    first, second = next(chunks).dream, next(chunks).dream
    frames, steps = settings["frame_chunk_size"], settings["action_per_frame"]
    assert first.steps == tuple(steps * frame for frame in range(frames))
    assert second.steps == tuple(steps * (frame + 1) for frame in range(frames))
    shapes = [images.shape for images in second.decode().values()]
    assert shapes == [(frames, settings["height"], settings["width"], 3)] * len(trace.keys)


def test_direct_mode_is_refused(trace):
    with pytest.raises(AbotError, match="not trained for the mode 'direct'"):
        trace.policy(mode="direct")


@pytest.fixture
def root(tmp_path):
    """A copy of the released checkpoint that a test may damage."""
    for part in ("checkpoint_step", "base_checkpoint"):
        shutil.copytree(FOLDER / part, tmp_path / "root" / part, copy_function=shutil.copyfile)
    for folder in (tmp_path / "root").glob("**/"):
        folder.chmod(0o755)
    return tmp_path / "root"


def edit(folder, change):
    file = min(folder.glob("*.safetensors"))
    tensors = {name: tensor.clone() for name, tensor in load_file(file).items()}
    name = max(tensors)
    change(tensors, name)
    save_file(tensors, file)
    return name


@pytest.mark.parametrize(
    "part", ["checkpoint_step/transformer", "base_checkpoint/vae", "base_checkpoint/text_encoder"]
)
@pytest.mark.parametrize(
    ("change", "fault"),
    [(dict.pop, "is missing"), (lambda t, name: t.update({name: t[name][None]}), "has the shape")],
)
def test_a_missing_or_misshapen_tensor_is_named(root, part, change, fault):
    name = edit(root / part, change)
    with pytest.raises(AbotError, match=f"{name} {fault}"):
        import_as("robocasa", root.parent / "out", root)
    assert list(root.parent.iterdir()) == [root]


def test_extra_tensors_are_listed_and_no_folder_is_overwritten(root):
    edit(root / "checkpoint_step/transformer", lambda t, _: t.update(spare=torch.ones(1)))
    assert import_as("robocasa", root.parent / "out", root) == ["spare"]
    with pytest.raises(AbotError, match="not empty"):
        import_as("robocasa", root.parent / "out", root)


def test_a_third_tower_is_refused_by_name(root):
    file = root / "checkpoint_step/transformer/config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"enable_m3": True}))
    with pytest.raises(AbotError, match="enable_m3"):
        import_as("robocasa", root.parent / "out", root)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("libero", None, None), "--stats: libero_10"),
        (("libero", "goal", None), "libero_goal"),
        (("robocase", None, None), "robocasa, libero"),
        (("robocasa", None, '{"hieght": 32}'), "hieght"),
        (("robocasa", None, '{"height": 40}'), "multiples of 32"),
        (("robocasa", None, '{"guidance_scale": 0.5}'), "at least 1"),
        (("robocasa", None, '{"norm_stat": {"q01": [1], "q99": [0]}}'), "not be above q99"),
    ],
)
def test_faults_in_the_settings_are_named(arguments, message):
    with pytest.raises(AbotError, match=message):
        read_settings(*arguments)


@torch.no_grad()
def test_plain_wan_weights_give_what_diffusers_gives(root):
    from diffusers import WanTransformer3DModel

    config = json.loads((root / "checkpoint_step/transformer/config.json").read_text())
    channels, text_dim = config["in_channels"], config["text_dim"]
    torch.manual_seed(0)
    theirs = WanTransformer3DModel(
        num_attention_heads=2,
        attention_head_dim=32,
        in_channels=channels,
        out_channels=channels,
        text_dim=text_dim,
        freq_dim=16,
        ffn_dim=48,
        num_layers=2,
    )
    for weight in theirs.parameters():
        weight += 0.05 * torch.randn_like(weight)
    theirs.save_pretrained(root / "base_checkpoint/transformer")
    assert import_as("libero", root.parent / "out", root / "base_checkpoint") == []
    ours = load_checkpoint(root.parent / "out", EXACT)

    arch, grid, views = ours.model.arch, ours.model.config.sizes.video_grid, len(ours.tokens.slots)
    latents = torch.randn(1, len(arch.dream_steps), views, channels, *grid)
    text = torch.randn(1, 7, text_dim)
    [group] = ours.tokens.video(Role.NOISY, 0, latents, torch.ones(1, 1, 1).bool())
    group = replace(group, sigma=torch.tensor([[0.5]]))
    output = ours.model([group], ours.model.read_text(text, torch.ones(1, 7)))[group.tag]

    def side_by_side(video):
        return video.permute(0, 3, 1, 4, 2, 5).flatten(-2)

    expected = theirs(side_by_side(latents), torch.tensor([500.0]), text).sample
    torch.testing.assert_close(
        side_by_side(ours.tokens.latents(output)), expected, atol=1e-4, rtol=0
    )
    with pytest.raises(AbotError, match="untrained"):
        WorldActionPolicy(ours)
