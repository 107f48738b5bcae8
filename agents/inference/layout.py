"""Reads a model folder as sentence-transformers lays it out."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from agents.inference.errors import InferenceFailed, Trouble
from agents.inference.manifest import PIECES, TOKENIZER, Pooling, Recipe
from agents.inference.sources import Role

MOST_TOKENS: dict[Role, int] = {"embedder": 256, "reranker": 384}
SAFETENSORS = "model.safetensors"
SMALL_FILES = (
    "config.json",
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    TOKENIZER,
    PIECES,
)
_ONNX_FILES = ("model.onnx", "onnx/model.onnx")
_OLD_POOLING_NAMES = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}


@dataclass(frozen=True)
class Layout:
    config: dict[str, Any]
    recipe: Recipe
    weights: list[str]  # An ONNX file may keep its tensors in a second one.
    first_position: int


def files_in(folder: Path) -> set[str]:
    paths = [*folder.glob("*"), *folder.glob("*/*")]
    return {path.relative_to(folder).as_posix() for path in paths if path.is_file()}


def read(folder: Path, role: Role, files: Collection[str]) -> Layout:
    """Needs only the small files, so an unsuitable model is refused before its weights come."""
    for name in ("config.json", TOKENIZER):
        if name not in files:
            raise InferenceFailed(Trouble.MISSING_FILE, name)
    config = _json(folder, "config.json", {})
    classifies = any("SequenceClassification" in name for name in config.get("architectures") or ())
    if classifies != (role == "reranker") or (classifies and len(config.get("id2label", "-")) != 1):
        raise InferenceFailed(Trouble.UNSUPPORTED, ", ".join(config.get("architectures") or ()))
    first = config.get("pad_token_id", 1) + 1 if "roberta" in config.get("model_type", "") else 0
    most = min(MOST_TOKENS[role], config.get("max_position_embeddings", 512) - first)
    recipe = _embedding_recipe(folder, most) if role == "embedder" else Recipe(most)
    return Layout(config, recipe, _weights(config, files), first)


def _weights(config: dict[str, Any], files: Collection[str]) -> list[str]:
    buildable = {
        "model_type": ("bert", "xlm-roberta"),
        "hidden_act": ("gelu",),
        "position_embedding_type": ("absolute", None),
    }
    odd = [key for key, known in buildable.items() if config.get(key) not in known]
    if SAFETENSORS in files and not odd:
        return [SAFETENSORS]
    for name in _ONNX_FILES:
        if name in files:
            return [part for part in (name, f"{name}_data", f"{name}.data") if part in files]
    if odd:
        raise InferenceFailed(Trouble.UNSUPPORTED, f"{odd[0]}: {config.get(odd[0])}")
    raise InferenceFailed(Trouble.MISSING_FILE, SAFETENSORS)


def _embedding_recipe(folder: Path, most_tokens: int) -> Recipe:
    pooling: Pooling = "mean"
    for module in _json(folder, "modules.json", []):
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            pooling = _pooling(folder, f"{module['path']}/config.json")
        elif kind not in ("Transformer", "Normalize"):
            raise InferenceFailed(Trouble.UNSUPPORTED, f"modules.json: {kind}")
    prompts = _json(folder, "config_sentence_transformers.json", {}).get("prompts") or {}
    return Recipe(
        most_tokens,
        pooling,
        lower_case=bool(_json(folder, "sentence_bert_config.json", {}).get("do_lower_case")),
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or "",
    )


def _pooling(folder: Path, name: str) -> Pooling:
    if not (folder / name).is_file():
        raise InferenceFailed(Trouble.MISSING_FILE, name)
    config = _json(folder, name, {})
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    chosen = config.get("pooling_mode") or "+".join(flags).replace("pooling_mode_", "")
    if not config.get("include_prompt", True):
        raise InferenceFailed(Trouble.UNSUPPORTED, "include_prompt: false")
    known: Pooling
    for known in get_args(Pooling):
        if known == _OLD_POOLING_NAMES.get(str(chosen), chosen):
            return known
    raise InferenceFailed(Trouble.UNSUPPORTED, f"pooling: {chosen}")


def _json(folder: Path, name: str, default: Any) -> Any:
    try:
        found = json.loads((folder / name).read_bytes())
    except FileNotFoundError:
        return default
    except (OSError, ValueError):
        found = None
    if not isinstance(found, type(default)):
        raise InferenceFailed(Trouble.DAMAGED, name)
    return found
