"""UMT5, as the released checkpoints read it."""

import html
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from abot_wam.released.parts import load_part, load_tokenizer
from abot_wam.text import hidden_states


def fold_padding(texts: Sequence[Tensor], length: int) -> tuple[Tensor, Tensor]:
    """Rows and counts for `read_text`, from each text's embeddings (tokens, text_dim).

    The released model attends to zero rows up to `length`. They are all alike, so one row that
    counts for all of them gives the same result.
    """
    rows = max(len(text) for text in texts) + 1
    embeddings, counts = (
        torch.zeros(len(texts), rows, texts[0].shape[1]),
        torch.zeros(len(texts), rows),
    )
    for index, text in enumerate(texts):
        embeddings[index, : len(text)], counts[index, : len(text)] = text, 1
        counts[index, len(text)] = length - len(text)
    return embeddings, counts


class Umt5:
    """Embeds instructions on the CPU, so that it takes no memory on the GPU."""

    def __init__(self, folder: Path, max_tokens: int, dtype: torch.dtype) -> None:
        from transformers import UMT5EncoderModel
        from transformers.utils import logging

        logging.disable_progress_bar()
        self._encoder = load_part(UMT5EncoderModel, folder / "text_encoder", dtype=dtype)
        self._tokenizer = load_tokenizer(folder / "tokenizer")
        self._max_tokens = max_tokens

    def __call__(self, instruction: str) -> Tensor:
        """The last hidden states (tokens, text_dim), after Wan's cleaning of the text."""
        import ftfy

        cleaned = " ".join(html.unescape(html.unescape(ftfy.fix_text(instruction))).split())
        return hidden_states(self._tokenizer, self._encoder, cleaned, self._max_tokens)
