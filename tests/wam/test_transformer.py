"""What may affect what, and the cache against the training pass."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from abot_core.policy import Timing
from abot_wam.config import Window
from abot_wam.model.arrangement import HIDDEN
from abot_wam.model.attention import attend
from abot_wam.model.cache import KVCache
from abot_wam.model.tiled_attention import PIECES, TILE, attend_tiles, tile
from abot_wam.model.tokens import Past, TokenMaker, text_group
from abot_wam.model.visibility import Role, Stream

ACTIONS = {Stream.BASE, Stream.ARM}
NOISY = (Role.NOISY, Role.DIRECT)
BATCH = 2


def chunk_passes(tokens, chunk, views=None, seed=0):
    """Random groups of one chunk, split into the passes that inference makes."""
    torch.manual_seed(1000 * seed + chunk)
    sizes, arch, count = tokens.config.sizes, tokens.config.architecture, len(tokens.slots)
    timing, channels = arch.timing, sizes.base_dim + sizes.arm_dim
    views = torch.ones(BATCH, count).bool() if views is None else views

    def video(steps):
        return torch.randn(BATCH, len(steps), count, sizes.video_channels, *sizes.video_grid)

    def motion(steps):
        return torch.randn(BATCH, steps, count, sizes.latent_dim)

    def actions(role, valid):
        return tokens.actions(role, chunk, torch.randn(*valid.shape, channels), valid)

    past = Past(
        video(arch.seen_steps),
        torch.randn(BATCH, channels),
        motion(timing.stride),
        torch.randn(BATCH, timing.stride, channels),
        views,
        torch.ones(BATCH).bool(),
        torch.ones(BATCH, timing.stride).bool(),
    )
    committed = torch.arange(timing.horizon) < torch.tensor([[timing.max_prefix], [0]])
    passes = [tokens.history(chunk, past), actions(Role.PREFIX, committed[:, : timing.max_prefix])]
    for role in (Role.NOISY, Role.FUTURE):
        passes.append(tokens.video(role, chunk, video(arch.dream_steps), views[:, None]))
    for role in (Role.NOISY, Role.FUTURE):
        passes.append(tokens.latent_actions(role, chunk, motion(timing.horizon), views[:, None]))
    passes += [actions(role, ~committed) for role in NOISY]
    return [
        [replace(g, sigma=torch.rand(BATCH, 1)) if g.tag.role in NOISY else g for g in groups]
        for groups in passes
        if groups
    ]


def episode(tokens, chunks, **options):
    return [
        g for c in range(chunks) for groups in chunk_passes(tokens, c, **options) for g in groups
    ]


def instruction(model, hidden=0.0):
    """Projected text and text groups for two instructions; the shorter is padded with `hidden`."""
    rows = torch.randn(BATCH, 5, 6, generator=torch.Generator().manual_seed(0))
    valid = torch.arange(5) < torch.tensor([[5], [3]])
    rows[~valid] = hidden
    groups = [text_group(rows, valid)] if model.arch.text == "joint" else []
    return model.read_text(rows, valid), groups


@torch.no_grad()
def predict(model, groups, hidden=0.0):
    text, words = instruction(model, hidden)
    return model(words + groups, text)


def may_depend(output, source, history):
    """Equations 20 to 22 of the paper, with the prefix and the direct tokens."""
    if source.role is Role.HISTORY:
        return output.chunk - history < source.chunk <= output.chunk
    if source.chunk != output.chunk:
        return False
    if source.role is Role.PREFIX:
        return True
    if source.role is Role.FUTURE:
        later = {Stream.LATENT, *ACTIONS} if source.stream is Stream.VIDEO else ACTIONS
        return output.role is Role.NOISY and output.stream in later
    same = source.stream == output.stream or {source.stream, output.stream} == ACTIONS
    return source.role is output.role and same


@pytest.mark.parametrize("text", ["cross", "joint"])
def test_each_prediction_depends_on_exactly_what_it_may_see(tiny, text):
    checkpoint = tiny.checkpoint(text=text, window=Window(history=2))
    groups = episode(checkpoint.tokens, 3)
    before = predict(checkpoint.model, groups)
    for source in groups:
        changed = [replace(g, values=g.values + 1) if g is source else g for g in groups]
        after = predict(checkpoint.model, changed)
        moved = {tag for tag in before if not torch.equal(before[tag], after[tag])}
        assert moved == {tag for tag in before if may_depend(tag, source.tag, 2)}, source.tag


@settings(max_examples=15)
@given(
    window=st.builds(Window, st.integers(1, 3), st.integers(0, 2), st.integers(0, 1)),
    timing=st.sampled_from([Timing(8, 4, 2, 4), Timing(8, 8, 0, 0), Timing(11, 4, 1, 3)]),
    frames=st.sampled_from([((8,), (0,)), ((4, 8), (-2, 0))]),
    text=st.sampled_from(["cross", "joint"]),
    patch=st.sampled_from([(1, 1), (2, 2), (1, 2)]),
    switches=st.fixed_dictionaries(
        {key: st.booleans() for key in ("base", "absolute_positions", "use_state")},
        optional={"latent": st.none()},
    ),
)
@torch.no_grad()
def test_cached_inference_equals_the_training_pass(
    tiny, window, timing, frames, text, patch, switches
):
    steps = {"dream_steps": frames[0], "seen_steps": frames[1]}
    checkpoint = tiny.checkpoint(
        window=window, timing=timing, text=text, patch=patch, **steps, **switches
    )
    model, tokens, chunks = checkpoint.model, checkpoint.tokens, window.blocks + 2
    expected = predict(model, episode(tokens, chunks))
    cache = KVCache(model.arch, tokens.capacity(), BATCH, model.device, torch.float32)
    storage = [store.keys.data_ptr() for store in cache.stores(BATCH)]
    projected, words = instruction(model)
    cached = {}
    for groups in [words] + [p for chunk in range(chunks) for p in chunk_passes(tokens, chunk)]:
        if groups:
            cached |= model(groups, projected, model.arrange(groups, cache))
    torch.testing.assert_close(cached, expected, atol=1e-4, rtol=1e-4)
    assert storage == [store.keys.data_ptr() for store in cache.stores(BATCH)]


@pytest.mark.parametrize("text", ["cross", "joint"])
def test_a_late_chunk_equals_the_same_clip_at_the_start(tiny, text):
    checkpoint = tiny.checkpoint(text=text)
    groups = episode(checkpoint.tokens, 2)
    late = [replace(g, position=g.position + torch.tensor([1e6, 0, 0])) for g in groups]
    early = predict(checkpoint.model, groups)
    torch.testing.assert_close(predict(checkpoint.model, late), early, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("text", ["cross", "joint"])
def test_padded_cameras_and_words_change_nothing(tiny, text):
    checkpoint = tiny.checkpoint(text=text)
    present = torch.tensor([True, False, True, False]).expand(BATCH, 4)
    padded = episode(TokenMaker(checkpoint.model.config, range(4)), 2, views=present)
    real = {g.tag: g.valid[0] | (g.tag.stream not in (Stream.VIDEO, Stream.LATENT)) for g in padded}
    two = [
        replace(small, values=big.values[:, real[big.tag]], sigma=big.sigma)
        for small, big in zip(episode(checkpoint.tokens, 2), padded, strict=True)
    ]
    poisoned = [replace(g, values=g.values.where(g.valid[..., None], torch.nan)) for g in padded]
    outputs = predict(checkpoint.model, poisoned, hidden=50.0)
    for tag, expected in predict(checkpoint.model, two).items():
        torch.testing.assert_close(outputs[tag][:, real[tag]], expected, atol=1e-4, rtol=1e-4)


def test_a_fixed_arm_is_the_same_model_without_the_base(tiny):
    mobile, fixed = (set(tiny.checkpoint(base=base).model.state_dict()) for base in (True, False))
    assert fixed == {name for name in mobile if ".base." not in name} != mobile


def test_video_tokens_turn_back_into_the_same_latents(tiny):
    tokens, latents = tiny.checkpoint().tokens, torch.randn(3, 1, 2, 2, 2, 4)
    [group] = tokens.video(Role.FUTURE, 0, latents, torch.ones(3, 1, 2).bool())
    assert torch.equal(tokens.latents(group.values), latents)


@pytest.mark.parametrize("masked", [False, True])
def test_tiled_attention_over_a_long_history_matches_float32(masked):
    torch.manual_seed(0)
    query, keys, values = (torch.randn(2, count, 2, 32) for count in (150, 1100, 1100))
    bias = torch.where(torch.rand(2, 1, 150, 1100) < 0.5, 0, HIDDEN) if masked else None
    exact = attend(query, keys, values, bias)
    tiled = attend(query.bfloat16(), keys.bfloat16(), values.bfloat16(), bias)
    assert (tiled - exact).norm() < 0.01 * exact.norm()


@pytest.mark.filterwarnings("ignore:flex_attention called without")
def test_pieces_of_a_cache_merge_to_masked_attention():
    torch.manual_seed(0)
    rows = 2 * PIECES * TILE
    query, keys, values = (torch.randn(2, count, 1, 16) for count in (130, rows, rows))
    mask = torch.ones(2, 130, rows, dtype=torch.bool)
    mask[..., :300] = mask[0, 10:, 1000:1700] = mask[1, -1] = False
    tiles = tile(mask)
    mixed = attend_tiles(query, keys, values, tiles)
    expected = attend(query, keys, values, mask.log()[:, None])
    torch.testing.assert_close(mixed, expected.nan_to_num(), atol=1e-5, rtol=0)
    # Piece 0 is hidden. Of piece 1, 44 rows of the first tile are hidden, and the second is whole.
    assert tiles.partial_count[:2, 0, 0].tolist() == tiles.whole_count[:2, 0, 0].tolist() == [0, 1]
    assert (tiles.partial[1, 0, 0, 0], tiles.whole[1, 0, 0, 0]) == (0, 1)


def test_bf16_training_attention_matches_the_fused_kernel(tiny):
    checkpoint = tiny.checkpoint()
    groups = episode(checkpoint.tokens, 1)
    with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
        trained = checkpoint.model(groups, instruction(checkpoint.model)[0])
    for tag, exact in predict(checkpoint.model, groups).items():
        assert (trained[tag] - exact).norm() < 0.05 * exact.norm()
