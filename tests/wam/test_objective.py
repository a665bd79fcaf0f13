"""Training clips, and the losses on them."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from abot_wam.config import Schedule
from abot_wam.model import flow
from abot_wam.model.visibility import Role, Stream
from abot_wam.standardiser import Standardiser
from abot_wam.training.alam import Alam
from abot_wam.training.objective import dream_futures, policy_losses
from abot_wam.training.recipe import load_recipe

RECIPE = load_recipe("smoke")


def losses(checkpoint, clips, objective="teacher_forcing"):
    torch.manual_seed(1)
    return policy_losses(checkpoint, clips, objective, RECIPE)


def gradients(checkpoint, loss):
    checkpoint.zero_grad()
    loss.backward()
    weights = checkpoint.model.named_parameters()
    return {name: w.grad for name, w in weights if w.grad is not None and w.grad.any()}


@pytest.mark.parametrize("objective", ["teacher_forcing", "dream_forcing"])
@pytest.mark.parametrize(("own", "other"), [("base", "arm"), ("arm", "base")])
def test_a_loss_reaches_its_own_head_only(tiny, objective, own, other):
    checkpoint = tiny.checkpoint()
    terms = losses(checkpoint, tiny.clips(checkpoint), objective)
    reached = gradients(checkpoint, terms[own] + terms[f"direct_{own}"])
    assert {name.split(".")[1] for name in reached if name.startswith("head.")} == {own}
    assert f"embed.{other}.linear.weight" in reached  # The two still meet in attention.


def test_base_and_arm_share_a_timestep_and_the_other_stages_do_not(tiny):
    checkpoint, seen = tiny.checkpoint(), {}
    checkpoint.model.register_forward_pre_hook(
        lambda _, inputs: seen.update({g.tag[:2]: g.sigma[0].item() for g in inputs[0]})
    )
    losses(checkpoint, tiny.clips(checkpoint))
    for role in (Role.NOISY, Role.DIRECT):
        assert seen[Stream.BASE, role] == seen[Stream.ARM, role]
    assert len({sigma for sigma in seen.values() if sigma}) == 4


@pytest.mark.parametrize("objective", ["teacher_forcing", "dream_forcing"])
def test_padding_of_a_short_episode_changes_neither_loss_nor_gradients(tiny, objective):
    checkpoint = tiny.checkpoint()
    features = tiny.features(checkpoint, lengths=(5, 40))
    clips = tiny.clips(checkpoint, now=(1, 20), features=features)

    def poison(groups):
        return [replace(g, values=g.values.where(g.valid[..., None], torch.nan)) for g in groups]

    context = [poison(groups) for groups in clips.context]
    other = replace(
        clips, context=context, futures=poison(clips.futures), targets=poison(clips.targets)
    )
    assert other.targets[0].values.isnan().any()
    first, second = (sum(losses(checkpoint, c, objective).values()) for c in (clips, other))
    assert first == second
    torch.testing.assert_close(gradients(checkpoint, first), gradients(checkpoint, second))


def test_dream_forcing_conditions_on_dreams_and_not_on_the_true_future(tiny):
    checkpoint = tiny.checkpoint()
    clips = tiny.clips(checkpoint)
    other = replace(clips, futures=[replace(g, values=-g.values) for g in clips.futures])
    assert losses(checkpoint, clips)["arm"] != losses(checkpoint, other)["arm"]
    assert losses(checkpoint, clips, "dream_forcing") == losses(checkpoint, other, "dream_forcing")
    dreams = dream_futures(checkpoint, clips)
    assert [g.tag for g in dreams] == [g.tag for g in clips.futures]
    assert not any(g.values.requires_grad or g.sigma.any() for g in dreams)


def test_clips_hold_the_right_steps(tiny):
    checkpoint = tiny.checkpoint(dream_steps=(4, 8))
    features = tiny.features(checkpoint)
    for values in (features.video[0], features.motion, features.action):
        values.movedim(0, -1)[:] = torch.arange(80)
    features.expert[29] = False
    clips = tiny.clips(checkpoint, now=(24,), prefix=(2,), features=features)
    groups = [g for block in clips.context for g in block] + clips.futures + clips.targets
    steps = {g.tag: g.values[..., -1][g.valid].unique().tolist() for g in groups}
    assert [steps[Stream.VIDEO, Role.HISTORY, block] for block in (0, 1)] == [[20], [24]]
    for stream in (Stream.LATENT, Stream.BASE, Stream.ARM):
        assert steps[stream, Role.HISTORY, 0] == [16, 17, 18, 19]
        assert steps[stream, Role.HISTORY, 1] == [20, 21, 22, 23]
    assert steps[Stream.ARM, Role.PREFIX, 1] == [24, 25]
    assert steps[Stream.VIDEO, Role.FUTURE, 1] == [28, 32]
    # Nothing from the disturbance at step 29 on is a target.
    assert steps[Stream.VIDEO, Role.NOISY, 1] == [28]
    assert steps[Stream.ARM, Role.NOISY, 1] == [26, 27, 28]


@given(st.sampled_from(["sample", "velocity"]), st.integers(1, 6), st.floats(0.1, 5))
def test_sampling_with_exact_targets_arrives_at_the_clean_values(tiny, prediction, steps, shift):
    checkpoint = tiny.checkpoint(prediction=prediction, layers=1)
    arch, values = checkpoint.model.arch, torch.randn(1, 8, 5)
    clean = checkpoint.tokens.actions(Role.NOISY, 0, values, torch.ones(1, 8).bool())[1]
    noise, levels = torch.randn_like(clean.values), flow.sigmas(Schedule(steps, shift))
    group, target = flow.corrupt(clean, torch.ones(1, 1), noise, arch)
    for step in range(steps):
        group = flow.euler_step(group, target, levels[step], levels[step + 1], arch)
    torch.testing.assert_close(group.values, clean.values, atol=1e-4, rtol=0)


def test_constant_and_rare_channels_stay_bounded_and_invert():
    values = torch.zeros(1000, 3)
    values[:, 0], values[:5, 1], values[:, 2] = 0.7, 0.5, torch.linspace(-1, 1, 1000)
    standard = Standardiser(3)
    standard.fit(values)
    assert standard(values).abs().max() <= 10.001
    torch.testing.assert_close(standard.restore(standard(values)), values)


@pytest.mark.parametrize("name", ["vq", "rec", "perc", "add", "rev"])
def test_each_alam_loss_trains_the_encoder(tiny, name):
    checkpoint = tiny.checkpoint()
    alam = Alam(checkpoint.latent_encoder, dim=4, width=4)
    alam(list(torch.rand(3, 6, 3, 16, 32)), checkpoint.tokenizer.features)[name].backward()
    assert checkpoint.latent_encoder.body[0].weight.grad.abs().sum() > 0


def test_a_camera_keeps_one_shifted_copy_throughout_a_clip(tiny):
    checkpoint = tiny.checkpoint()
    features = tiny.features(checkpoint)
    copies = torch.arange(5.0).view(5, 1, 1, 1, 1, 1).expand(5, *features.video.shape[1:])
    now, features = (24,) * 16, replace(features, video=copies)
    clips = tiny.clips(checkpoint, now, (0,) * 16, features=features)
    first, *others = (groups[0].values for groups in (*clips.context[:2], clips.futures))
    assert all(torch.equal(first, other) for other in others)
    assert len(first.unique()) == 5
