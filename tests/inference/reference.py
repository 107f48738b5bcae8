"""A BERT forward pass at full precision in plain NumPy, and a tiny model to run it on."""

import json
import math

import numpy as np
from safetensors.numpy import save_file

WORDS = ["[UNK]", "[CLS]", "[SEP]", "ask", "tell", "cat", "dog", "sleeps", "barks", "the"]
CONFIG = {
    "architectures": ["BertModel"],
    "model_type": "bert",
    "hidden_act": "gelu",
    "hidden_size": 32,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "layer_norm_eps": 1e-12,
    "max_position_embeddings": 16,
}


def forward(weights, config, ids, first_position=0):
    """The last state of each token."""

    def dense(values, name):
        return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(values, name):
        spread = np.sqrt(values.var(-1, keepdims=True) + config["layer_norm_eps"])
        centred = values - values.mean(-1, keepdims=True)
        return centred / spread * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def heads(values):
        return values.reshape(len(ids), config["num_attention_heads"], -1).swapaxes(0, 1)

    states = norm(
        weights["embeddings.word_embeddings.weight"][ids]
        + weights["embeddings.position_embeddings.weight"][first_position:][: len(ids)]
        + weights["embeddings.token_type_embeddings.weight"][0],
        "embeddings.LayerNorm",
    )
    for number in range(config["num_hidden_layers"]):
        at = f"encoder.layer.{number}"
        query, key, value = (
            heads(dense(states, f"{at}.attention.self.{part}"))
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / math.sqrt(key.shape[-1])
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = (shares / shares.sum(-1, keepdims=True) @ value).swapaxes(0, 1)
        mixed = dense(mixed.reshape(states.shape), f"{at}.attention.output.dense")
        states = norm(states + mixed, f"{at}.attention.output.LayerNorm")
        wide = dense(states, f"{at}.intermediate.dense")
        wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        states = norm(states + dense(wide, f"{at}.output.dense"), f"{at}.output.LayerNorm")
    return states


def ids_of(text):
    return [WORDS.index(word) for word in ["[CLS]", *text.split(), "[SEP]"]]


def tiny_weights(seed=0):
    dice = np.random.default_rng(seed)
    shapes = {
        "embeddings.word_embeddings.weight": (len(WORDS), 32),
        "embeddings.position_embeddings.weight": (16, 32),
        "embeddings.token_type_embeddings.weight": (2, 32),
    }
    norms = ["embeddings.LayerNorm"]
    for at in ("encoder.layer.0", "encoder.layer.1"):
        norms += [f"{at}.attention.output.LayerNorm", f"{at}.output.LayerNorm"]
        square = ("self.query", "self.key", "self.value", "output.dense")
        layers = {f"attention.{name}": (32, 32) for name in square}
        layers |= {"intermediate.dense": (64, 32), "output.dense": (32, 64)}
        for name, shape in layers.items():
            shapes |= {f"{at}.{name}.weight": shape, f"{at}.{name}.bias": shape[0]}
    weights = {name: dice.normal(0, 0.15, shape) for name, shape in shapes.items()}
    for name in norms:
        weights[f"{name}.weight"] = dice.normal(1, 0.1, 32)
        weights[f"{name}.bias"] = dice.normal(0, 0.1, 32)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def write_tiny_model(folder, changes=(), *, seed=0):
    """In the sentence-transformers layout. `changes` gives files other contents, or None."""
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: number for number, word in enumerate(WORDS)},
        },
    }
    files = {
        "config.json": CONFIG,
        "tokenizer.json": tokenizer,
        "modules.json": [{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}],
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
        **dict(changes),
    }
    folder.mkdir()
    save_file(tiny_weights(seed), folder / "model.safetensors")
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
    return folder
