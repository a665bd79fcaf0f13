"""Replays a function's thousands of GPU kernels with one launch."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class _Recording:
    graph: torch.cuda.CUDAGraph
    inputs: dict[int, Tensor]
    """The graph's own copy of each tensor argument, by its place among the leaves."""
    outputs: Any
    loaded: list[Any]
    """The leaves that were last copied in."""


class Graphed(Generic[P, T]):
    """Records `function` once for each set of argument shapes and other values.

    The function must give the same result when it is repeated, and may change only the tensors in
    `kept`, which stay in place. No other argument may be changed in place between calls.
    """

    def __init__(self, function: Callable[P, T], kept: Iterable[Tensor]) -> None:
        self._function, self._kept = function, {id(tensor): tensor for tensor in kept}
        self.recordings: dict[tuple[Any, ...], _Recording] = {}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        """The function's result, in tensors of its own."""
        leaves, structure = pytree.tree_flatten((args, kwargs))
        key = tuple((x.shape, x.dtype) if isinstance(x, Tensor) else x for x in leaves)
        if key not in self.recordings:
            self.recordings[key] = self._record(leaves, structure)
        recording = self.recordings[key]
        for index, tensor in recording.inputs.items():
            if leaves[index] is not recording.loaded[index]:
                tensor.copy_(leaves[index])
        recording.loaded = leaves
        recording.graph.replay()
        result: T = pytree.tree_map_only(Tensor, torch.clone, recording.outputs)
        return result

    def _record(self, leaves: list[Any], structure: pytree.TreeSpec) -> _Recording:
        inputs = {
            index: leaf.clone()
            for index, leaf in enumerate(leaves)
            if isinstance(leaf, Tensor) and leaf.is_cuda and id(leaf) not in self._kept
        }
        fixed = [inputs.get(index, leaf) for index, leaf in enumerate(leaves)]
        args, kwargs = pytree.tree_unflatten(fixed, structure)
        self._function(*args, **kwargs)  # Compiling and tuning cannot be recorded.
        graph = torch.cuda.CUDAGraph()
        # Another thread may be decoding a dream.
        with torch.cuda.graph(graph, capture_error_mode="thread_local"):
            outputs = self._function(*args, **kwargs)
        return _Recording(graph, inputs, outputs, leaves)
