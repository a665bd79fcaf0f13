"""The one transformer: token groups in, a prediction for each noisy group out."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from abot_wam.config import Architecture, ModelConfig
from abot_wam.model.arrangement import HIDDEN, ROUTE, Arrangement, arrange, by_tower
from abot_wam.model.block import Block, Lane, TextKeys, TowerLayer, join, mlp, modulate
from abot_wam.model.cache import KVCache
from abot_wam.model.memory import EventMemory
from abot_wam.model.rope import noise_features
from abot_wam.model.tokens import Group, stream_shapes
from abot_wam.model.visibility import Role, Stream, Tag

_POOLED_EPS = 1e-3


@dataclass(frozen=True)
class Text:
    """The instruction, projected for each tower."""

    keys: dict[str, Tensor]
    """Keys and values in turn, for each layer: (2 layers, B, L, heads, head_dim)."""
    bias: Tensor
    """(B, 1, 1, L)."""
    pooled: dict[str, Tensor]
    """(B, 1, width)."""

    def first(self, batch: int) -> "Text":
        """The text of the first `batch` samples."""
        keys = {tower: stack[:, :batch] for tower, stack in self.keys.items()}
        return Text(keys, self.bias[:batch], {k: v[:batch] for k, v in self.pooled.items()})

    def by_layer(self, layers: int) -> list[dict[str, TextKeys]]:
        """What each layer's towers attend to."""
        parts = {tower: stack.unbind() for tower, stack in self.keys.items()}
        return [
            {tower: TextKeys(p[2 * n], p[2 * n + 1], self.bias) for tower, p in parts.items()}
            for n in range(layers)
        ]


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


class WorldActionModel(nn.Module):
    """Video, latent-action and action towers under joint attention."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.arch = arch = config.architecture
        self.embed, self.head = nn.ModuleDict(), nn.ModuleDict()
        experts: dict[str, list[str]] = {}
        for stream, (features, places) in stream_shapes(config).items():
            (tower, expert), name = ROUTE[stream], stream.name.lower()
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
        self.memory = EventMemory(arch.memory, arch.video.width) if arch.memory else None
        if arch.pooled_text:
            # The mean of the training instructions. Pooled text is the difference from it.
            self.text_centre = nn.Buffer(torch.zeros(config.sizes.text_dim))

    def read_text(self, embeddings: Tensor, counts: Tensor, index: Tensor | None = None) -> Text:
        """Project instructions (U, L, text_dim) for cross-attention, once for all passes.

        `counts` (U, L) is 0 for padding, 1 for a token, and n for a row that stands for n equal
        ones. `index` (B,) picks each sample's instruction; without it, U is the batch. Text that
        joins the sequence is a group instead, and gives no keys here.
        """
        pick, counts = slice(None) if index is None else index, counts.float()
        mean = (embeddings * counts[..., None]).sum(1) / counts.sum(1, keepdim=True)
        text = Text({}, counts.log().clamp_min(HIDDEN)[pick, None, None], {})
        for name, conditioner in self.conditioners.items():
            dtype = conditioner.output_table.dtype
            if conditioner.pooled is not None:
                summary = F.rms_norm(mean - self.text_centre, mean.shape[1:], eps=_POOLED_EPS)
                text.pooled[name] = conditioner.pooled(summary.to(dtype))[pick, None]
            if conditioner.text is not None:
                embedded = conditioner.text(embeddings.to(dtype))
                layers = [block.towers[name].cross for block in self.layers]
                stack = [part for cross in layers if cross for part in cross.project(embedded)]
                text.keys[name] = torch.stack(stack)[:, pick]
        return text

    def events(self, seen: Group) -> Tensor:
        """Each memory bank's candidate (B, K, width), from the video of one history block."""
        assert self.memory is not None
        assert seen.tag[:2] == (Stream.VIDEO, Role.HISTORY), "Only what was seen is remembered."
        return self.memory.events(self.embed["video"](seen))

    def arrange(self, groups: Sequence[Group], cache: KVCache | None = None) -> Arrangement:
        """Work out positions and visibility. With a `cache`, the groups take their place in it."""
        return arrange(groups, self.arch, self.compute_dtype, cache)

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
        if arrangement is None:
            arrangement = self.arrange(groups)
        towers = by_tower(groups)
        hidden, lanes, times = {}, {}, {}
        for name, members in towers.items():
            hidden[name] = join([self.embed[g.tag.stream.name.lower()](g) for g in members])
            lanes[name], times[name] = self._lane(name, members, text, arrangement.rotations[name])
        wanted = [g.tag for g in groups if g.tag.role in (Role.NOISY, Role.DIRECT)]
        for depth, words in enumerate(text.by_layer(self.arch.layers)):
            store = None if arrangement.stores is None else arrangement.stores[depth]
            keys_only = not wanted and depth == self.arch.layers - 1
            hidden = self.blocks[depth](hidden, lanes, words, arrangement.sight, store, keys_only)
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
        experts: dict[str, int] = {}
        for group in groups:
            expert = ROUTE[group.tag.stream][1]
            experts[expert] = experts.get(expert, 0) + len(group)
        lane = Lane(modulation.unflatten(-1, (1, 6, -1)), rotation, experts)
        return lane, time.split(counts, dim=1)

    def _predict(self, stream: Stream, hidden: Tensor, time: Tensor) -> Tensor:
        table = self.conditioners[ROUTE[stream][0]].output_table
        shift, scale = (time[:, :, None, None] + table).unbind(-2)
        with torch.autocast(hidden.device.type, enabled=False):  # bf16 is too coarse for joints.
            output: Tensor = self.head[stream.name.lower()](
                modulate(hidden, shift, scale, self.arch.eps)
            )
        return output.float()
