"""A model from a folder of the operator's."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from agents.inference import conversion, embedder, layout, manifest, reranker, sources
from agents.inference.errors import InferenceFailed, Trouble
from tests.inference.models import ready, settled
from tests.inference.reference import CONFIG, forward, ids_of, tiny_weights, write_tiny_model

POOLING = "1_Pooling/config.json"
PROMPTS = {"config_sentence_transformers.json": {"prompts": {"query": "ask ", "document": "tell "}}}
TABLE = tiny_weights()["embeddings.word_embeddings.weight"]


def states(text):
    return forward(tiny_weights(), CONFIG, ids_of(text))


def cosine(vector, expected):
    return vector @ expected / np.linalg.norm(expected)


def onnx_lookup():
    """The simplest of encoders: a token's state is its row in the table."""
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "lookup",
        inputs,
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(TABLE, "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()


@pytest.fixture
def converted(settings, tmp_path, own_cache):
    """Does the background process's work in this one, which is quicker."""

    def convert(changes=(), *, name="model", seed=0):
        folder = write_tiny_model(tmp_path / name, changes, seed=seed)
        settings.EMBEDDER = str(folder)
        found = layout.read(folder, "embedder", layout.files_in(folder))
        own_cache.mkdir(exist_ok=True)
        conversion.convert(folder, found, "embedder", sources.configured("embedder").folder)
        return embedder.current()

    return convert


def test_a_folder_is_prepared_in_the_background_and_left_as_it_was(settings, tmp_path, own_cache):
    folder = write_tiny_model(tmp_path / "model", PROMPTS)
    before = sorted(folder.rglob("*"))
    settings.EMBEDDER = str(folder)

    model = ready(embedder)

    assert cosine(model.embed_query("the cat"), states("ask the cat").mean(0)) > 0.999
    assert cosine(model.embed_passages(["the cat"])[0], states("tell the cat").mean(0)) > 0.999
    assert cosine(model.embed_query("the cat"), states("tell the cat").mean(0)) < 0.999
    assert embedder.state().name == str(folder)
    assert sorted(folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda s: s[0]),
        ({"pooling_mode_max_tokens": True}, lambda s: s.max(0)),
        ({"pooling_mode": "lasttoken"}, lambda s: s[-1]),
    ],
    ids=["cls", "max", "last"],
)
def test_the_models_pooling_is_honoured(converted, config, pool):
    model = converted({POOLING: config})

    assert cosine(model.embed_query("the dog barks"), pool(states("the dog barks"))) > 0.999


def test_a_text_is_cut_to_the_models_length_and_lowered_if_it_asks(converted):
    model = converted({"sentence_bert_config.json": {"do_lower_case": True}})

    assert cosine(model.embed_query("CAT " * 99), states("cat " * 14).mean(0)) > 0.999


def test_another_architecture_runs_from_its_onnx_file(converted):
    config = CONFIG | {"model_type": "mpnet"}
    model = converted({"config.json": config, "onnx/model.onnx": onnx_lookup()})

    assert cosine(model.embed_query("the cat"), TABLE[ids_of("the cat")].mean(0)) > 0.99999


def test_the_space_follows_the_content_and_not_the_path(converted, settings):
    first = converted().space
    assert converted(name="copy").space == first
    others = [
        converted(name="weights", seed=1).space,
        converted({POOLING: {"pooling_mode": "cls"}}, name="pooling").space,
        converted(PROMPTS, name="prompts").space,
    ]
    settings.EMBEDDER_PASSAGE_PREFIX = "the "

    assert len({first, *others, embedder.state().space}) == 5


def test_files_that_go_bad_in_the_cache_fail_with_a_reason(converted):
    model = converted()
    (sources.configured("embedder").folder / manifest.GRAPH).write_bytes(b"rubbish")

    with pytest.raises(InferenceFailed, match="damaged"):
        model.embed_query("the cat")


@pytest.mark.parametrize(
    ("changes", "reason", "named"),
    [
        ({"tokenizer.json": None}, Trouble.MISSING_FILE, "tokenizer.json"),
        ({"model.safetensors": None}, Trouble.MISSING_FILE, "model.safetensors"),
        ({POOLING: None}, Trouble.MISSING_FILE, POOLING),
        ({"config.json": b"{"}, Trouble.DAMAGED, "config.json"),
        ({"config.json": CONFIG | {"model_type": "t5"}}, Trouble.UNSUPPORTED, "t5"),
        ({"config.json": CONFIG | {"hidden_act": "relu"}}, Trouble.UNSUPPORTED, "relu"),
        ({"config.json": CONFIG | {"num_hidden_layers": 3}}, Trouble.UNSUPPORTED, "layer.2"),
        ({"modules.json": [{"type": "models.Dense"}]}, Trouble.UNSUPPORTED, "Dense"),
        ({POOLING: {"pooling_mode": "weightedmean"}}, Trouble.UNSUPPORTED, "weightedmean"),
    ],
)
def test_an_unsuitable_folder_is_refused_with_the_cause(converted, changes, reason, named):
    with pytest.raises(InferenceFailed) as caught:
        converted(changes)

    assert caught.value.reason == reason
    assert named in caught.value.problem


def test_an_embedder_is_no_reranker(settings, tmp_path, own_cache):
    settings.RERANKER = str(write_tiny_model(tmp_path / "model"))

    state = settled(reranker)

    assert (state.status, reranker.current()) == ("off", None)
    assert state.problem == "This kind of model is not supported. (BertModel)"


def test_a_missing_folder_is_a_problem_and_off_is_none(settings, tmp_path):
    assert (embedder.state().status, embedder.state().problem) == ("off", "")
    assert (embedder.current(), reranker.current()) == (None, None)

    settings.EMBEDDER = str(tmp_path / "nothing")

    assert embedder.state().status == "off"
    assert embedder.state().problem == Trouble.NO_FOLDER.label
