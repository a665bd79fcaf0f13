"""The one transformer: token groups in, a prediction for each noisy group out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import gcd

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from abot_wam.config import Architecture, ModelConfig
from abot_wam.model.block import Block, Lane, TextKeys, TowerLayer, join, mlp, modulate
from abot_wam.model.cache import KVCache
from abot_wam.model.rope import noise_features, rotations
from abot_wam.model.tokens import Group, stream_shapes
from abot_wam.model.visibility import Role, Stream, Tag, visibility_mask

_ROUTE = {
    Stream.TEXT: ("video", "video"),
    Stream.VIDEO: ("video", "video"),
    Stream.LATENT: ("latent", "latent"),
    Stream.BASE: ("action", "base"),
    Stream.ARM: ("action", "arm"),
    Stream.STATE: ("action", "arm"),
}
"""The tower and the feed-forward expert of each stream."""

_HIDDEN = -1e9
"""Added to a masked score. Finite, so that padding which sees nothing yields no NaN."""

_POOLED_EPS = 1e-3


@dataclass(frozen=True)
class Text:
    """The instruction, projected for each tower."""

    keys: list[dict[str, TextKeys]]
    """One entry for each layer."""
    pooled: dict[str, Tensor]
    """(B, 1, width)."""


@dataclass(frozen=True)
class Arrangement:
    """What a pass needs apart from values and noise levels; denoising steps share one."""

    bias: Tensor
    """(B, 1, queries, keys)."""
    rotations: dict[str, Tensor]
    cache: KVCache | None
    rows: Tensor | None


class Conditioner(nn.Module):
    """One tower's embedding of the noise level and of the text."""

    def __init__(self, width: int, text_dim: int, arch: Architecture) -> None:
        super().__init__()
        self.time = mlp(arch.freq_dim, width, width, nn.SiLU())
        self.modulation = nn.Linear(width, 6 * width)
        self.text = mlp(text_dim, width, width) if arch.text == "cross" else None
        self.pooled = nn.Linear(text_dim, width, bias=False) if arch.pooled_text else None
        self.output_table = nn.Parameter(torch.zeros(2, width))
        nn.init.zeros_(self.modulation.weight)
        nn.init.zeros_(self.modulation.bias)


class Embedder(nn.Module):
    """One stream's input projection, with its absolute positions if the model has them."""

    def __init__(self, features: int, places: int, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(features, width)
        self.place = nn.Parameter(0.5 * torch.randn(places, width)) if places else None
        self.role = nn.Parameter(0.3 * torch.randn(len(Role), width)) if places else None

    def forward(self, group: Group) -> Tensor:
        """Embed to (B, N, width). The values of padding are never read."""
        values = torch.where(group.valid[..., None], group.values, 0).to(self.linear.weight.dtype)
        hidden: Tensor = self.linear(values).to(values.dtype)
        if self.place is None or self.role is None:
            return hidden
        return hidden + (self.place[group.place] + self.role[group.tag.role])


def _by_tower(groups: Sequence[Group]) -> dict[str, list[Group]]:
    ordered = sorted(groups, key=lambda group: group.tag.stream)
    return {k: list(v) for k, v in groupby(ordered, lambda group: _ROUTE[group.tag.stream][0])}


class WorldActionModel(nn.Module):
    """Video, latent-action and action towers under joint attention."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.arch = arch = config.architecture
        self.embed, self.head = nn.ModuleDict(), nn.ModuleDict()
        experts: dict[str, list[str]] = {}
        for stream, (features, places) in stream_shapes(config).items():
            (tower, expert), name = _ROUTE[stream], stream.name.lower()
            width = getattr(arch, tower).width
            self.embed[name] = Embedder(features, places * arch.absolute_positions, width)
            if name == expert:
                experts.setdefault(tower, []).append(expert)
                self.head[name] = nn.Linear(width, features)
        self.conditioners = {
            tower: Conditioner(getattr(arch, tower).width, config.sizes.text_dim, arch)
            for tower in experts
        }
        self.condition = nn.ModuleDict(self.conditioners)
        self.layers = [
            Block({t: TowerLayer(getattr(arch, t), names, arch) for t, names in experts.items()})
            for _ in range(arch.layers)
        ]
        self.blocks = nn.ModuleList(self.layers)
        centre = torch.zeros(config.sizes.text_dim)
        self.text_centre = nn.Buffer(centre, persistent=arch.pooled_text)
        """The mean of the training instructions. Pooled text is their difference from it."""

    def read_text(self, embeddings: Tensor, valid: Tensor, index: Tensor | None = None) -> Text:
        """Project instructions (U, L, text_dim) for cross-attention, once for all passes.

        `valid` (U, L) marks real tokens. `index` (B,) picks each sample's instruction; without it,
        U is the batch. Text that joins the sequence is a group instead, and gives no keys here.
        """
        pick = slice(None) if index is None else index
        bias = torch.where(valid, 0.0, _HIDDEN)[pick, None, None]
        mean = (embeddings * valid[..., None]).sum(1) / valid.sum(1, keepdim=True)
        summary = F.rms_norm(mean - self.text_centre, mean.shape[1:], eps=_POOLED_EPS)
        text = Text([{} for _ in self.layers], {})
        for name, conditioner in self.conditioners.items():
            if conditioner.pooled:
                text.pooled[name] = conditioner.pooled(summary)[pick, None]
            if conditioner.text is None:
                continue
            embedded = conditioner.text(embeddings)
            for projected, block in zip(text.keys, self.layers, strict=True):
                if cross := block.towers[name].cross:
                    keys, values = cross.project(embedded)
                    projected[name] = TextKeys(keys[pick], values[pick], bias)
        return text

    def arrange(self, groups: Sequence[Group], cache: KVCache | None = None) -> Arrangement:
        """Work out positions and visibility. With a `cache`, the groups take their place in it."""
        towers = _by_tower(groups)
        ordered = [group for members in towers.values() for group in members]
        runs = [(group.tag, len(group)) for group in ordered]
        rows = cache.claim(ordered) if cache else None
        valid = cache.valid if cache else join([group.valid for group in ordered])
        mask = visibility_mask(runs, cache.runs() if cache else runs, self.arch.window)
        bias = torch.where(mask.to(valid.device) & valid[:, None, None], 0.0, _HIDDEN)
        turns = {
            name: rotations(torch.cat([group.position for group in members]), self.arch.head_dim)
            for name, members in towers.items()
        }
        turns = {name: rotation.to(valid.device) for name, rotation in turns.items()}
        return Arrangement(bias.to(self.compute_dtype), turns, cache, rows)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.conditioners["video"].output_table.device

    @property
    def compute_dtype(self) -> torch.dtype:
        """The dtype of keys and values: that of autocast if it is on, else that of the weights."""
        if torch.is_autocast_enabled(self.device.type):
            return torch.get_autocast_dtype(self.device.type)
        return self.conditioners["video"].output_table.dtype

    def forward(
        self, groups: Sequence[Group], text: Text, arrangement: Arrangement | None = None
    ) -> dict[Tag, Tensor]:
        """Predict (B, N, features) for each noisy or direct group."""
        arrangement = arrangement or self.arrange(groups)
        cache, rows = arrangement.cache, arrangement.rows
        towers = _by_tower(groups)
        hidden, lanes, times = {}, {}, {}
        for name, members in towers.items():
            hidden[name] = join([self.embed[g.tag.stream.name.lower()](g) for g in members])
            lanes[name], times[name] = self._lane(name, members, text, arrangement.rotations[name])
        wanted = {g.tag for g in groups if g.tag.role in (Role.NOISY, Role.DIRECT)}
        for depth, block in enumerate(self.layers):
            store = (cache.layers[depth], rows) if cache else None
            keys_only = not wanted and depth == len(self.layers) - 1
            hidden = block(
                hidden, lanes, text.keys[depth], None if keys_only else arrangement.bias, store
            )
        outputs = {}
        for name in hidden:
            parts = hidden[name].split([len(group) for group in towers[name]], dim=1)
            for group, part, time in zip(towers[name], parts, times[name], strict=True):
                if group.tag in wanted:
                    outputs[group.tag] = self._predict(group.tag.stream, part, time)
        return outputs

    def _lane(
        self, tower: str, groups: Sequence[Group], text: Text, rotation: Tensor
    ) -> tuple[Lane, Sequence[Tensor]]:
        """The tower's lane, and each group's time embedding (B, R, width)."""
        conditioner, counts = self.conditioners[tower], [g.sigma.shape[1] for g in groups]
        features = noise_features(join([group.sigma for group in groups]), self.arch.freq_dim)
        time = conditioner.time(features.to(conditioner.output_table.dtype))
        time = time + text.pooled.get(tower, 0)
        modulation = conditioner.modulation(F.silu(time))
        # Time is embedded once for each noise level, then spread over runs of one common length.
        lengths = [len(g) // n for g, n in zip(groups, counts, strict=True) for _ in range(n)]
        if (unit := gcd(*lengths)) != max(lengths):
            levels = zip(modulation.split(1, dim=1), lengths, strict=True)
            modulation = join([level.expand(-1, length // unit, -1) for level, length in levels])
        experts = Counter[str]()
        for group in groups:
            experts[_ROUTE[group.tag.stream][1]] += len(group)
        lane = Lane(modulation.unflatten(-1, (1, 6, -1)), rotation, dict(experts))
        return lane, time.split(counts, dim=1)

    def _predict(self, stream: Stream, hidden: Tensor, time: Tensor) -> Tensor:
        table = self.conditioners[_ROUTE[stream][0]].output_table
        shift, scale = (time[:, :, None, None] + table).unbind(-2)
        with torch.autocast(hidden.device.type, enabled=False):  # bf16 is too coarse for joints.
            output: Tensor = self.head[stream.name.lower()](
                modulate(hidden, shift, scale, self.arch.eps)
            )
        return output.float()
