"""Instructions to token embeddings, through a frozen public text encoder."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
from torch import Tensor

from abot_core.errors import AbotError


@cache
def _load(name: str) -> tuple[Any, Any]:
    # Imported here: it takes seconds, and stored instructions do not need it.
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        encoder = AutoModel.from_pretrained(name, dtype=torch.float32)
        return AutoTokenizer.from_pretrained(name), encoder.eval()
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise AbotError(f"Cannot load the text encoder '{name}': {cause}") from error


@torch.no_grad()
def hidden_states(tokenizer: Any, encoder: Any, instruction: str, max_tokens: int) -> Tensor:
    """An encoder's last hidden states (tokens, text_dim). A long text is refused, never cut."""
    tokens = tokenizer(instruction, return_tensors="pt", verbose=False)
    if (count := tokens.input_ids.shape[1]) > max_tokens:
        raise AbotError(f"The instruction has {count} tokens; the limit is {max_tokens}.")
    states: Tensor = encoder(**tokens).last_hidden_state[0]
    return states


class TextEncoder:
    """Looks an instruction up in `stored`, and otherwise runs the encoder called `name`."""

    def __init__(self, name: str, max_tokens: int, stored: Mapping[str, Tensor]) -> None:
        self.name, self.max_tokens, self.stored = name, max_tokens, dict(stored)

    def embed(self, instruction: str) -> Tensor:
        """The encoder's last hidden states, (tokens, text_dim)."""
        if instruction in self.stored:
            return self.stored[instruction]
        return hidden_states(*_load(self.name), instruction, self.max_tokens)
