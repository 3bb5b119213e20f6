"""Turns texts into vectors with a small model on this machine, so that like texts lie close.

Only the model's files are fetched, once. No text is sent anywhere.
"""

import os
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from ladder.errors import UsageError

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS, _LONGEST_TEXT = 256, 3000
_NEEDS = f"It needs {_TOKENIZER} and one of {', '.join(_WEIGHTS)}."


class Embedder:
    def __init__(self, tokenizer: Path, weights: Path) -> None:
        self.identity = [os.path.realpath(weights), weights.stat().st_size, weights.stat().st_mtime]
        rules = Tokenizer.from_file(str(tokenizer))
        rules.padding, rules.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = rules.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more would take twice the CPU for little gain
        self._model = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self.embed = lru_cache(4096)(self._embed)  # a night's rows are each looked at several times

    def _embed(self, text: str) -> NDArray[np.float32]:
        """One at a time, since a quantized model's result would depend on the others in a batch."""
        ids = np.array([self._tokenizer.encode(text[:_LONGEST_TEXT]).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        tokens = self._model.run(None, {x.name: known[x.name] for x in self._model.get_inputs()})[0]
        mean = tokens.reshape(-1, tokens.shape[-1]).mean(axis=0)
        return np.asarray(mean / (np.linalg.norm(mean) or 1), dtype=np.float32)


@cache
def load(name: str) -> Embedder:
    """`name` is a folder's absolute path, or a model on the Hugging Face hub."""
    try:
        tokenizer, weights = _in_a_folder(name) if os.path.isabs(name) else _from_the_hub(name)
        embedder = Embedder(tokenizer, weights)
        embedder.embed("a test")
    except StopIteration:
        raise UsageError(
            f"{name} is not an embedding model that ladder can run. {_NEEDS}"
        ) from None
    except Exception as error:  # the hub and both libraries each have their own
        why = next(iter(str(error).splitlines()), type(error).__name__)
        raise UsageError(
            f"cannot load the model {name}: {why}. Check its name and the network, or use "
            "`learn: words`, which needs no model."
        ) from None
    return embedder


def _in_a_folder(folder: str) -> tuple[Path, Path]:
    return Path(folder, _TOKENIZER), next(filter(Path.is_file, (Path(folder, x) for x in _WEIGHTS)))


def _from_the_hub(name: str) -> tuple[Path, Path]:
    """Once its files are here the hub is not asked again, so a night never waits for it."""
    found = (try_to_load_from_cache(name, file) for file in (_TOKENIZER, *_WEIGHTS))
    tokenizer, *weights = (Path(x) if isinstance(x, str) else None for x in found)
    if tokenizer and any(weights):
        return tokenizer, next(filter(None, weights))
    file = next(filter(list_repo_files(name).__contains__, _WEIGHTS))
    return Path(hf_hub_download(name, _TOKENIZER)), Path(hf_hub_download(name, file))
