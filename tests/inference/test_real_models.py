"""The default models, and one more from the hub. A cold cache downloads them first."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from agents.inference import background, embedder, local, reranker, vocabulary
from tests.inference.models import ready

QUERY = "Where do I live?"
PASSAGES = [
    "I moved to Kazan last May.",
    "Я живу в Казани.",
    "My flat is on the third floor.",
    "The cat sleeps all day.",
]
# From `reference.forward` on the original weights, with the ids of the models' tokenizer.json.
COSINES = [0.296, 0.459, 0.286, -0.025]
LOGITS = [-3.76, 0.92, -2.83, -6.01]
PARAPHRASES = {
    "Кем я работаю?": "По профессии я врач.",
    "Какая еда мне нравится?": "Обожаю пиццу и пельмени.",
    "Есть ли у меня питомец?": "Дома меня ждёт собака.",
    "Какая у меня машина?": "Недавно купила новый автомобиль.",
    "Which sport do I do?": "По субботам играю в теннис.",
}


def test_the_default_embedder_agrees_with_full_precision(real_embedder):
    vectors = real_embedder.embed_passages(PASSAGES)

    assert (vectors.shape, vectors.dtype) == ((4, 384), np.float32)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert vectors @ real_embedder.embed_query(QUERY) == pytest.approx(COSINES, abs=0.02)
    assert 0 < real_embedder.baseline < 0.1


def test_the_default_space_is_the_same_everywhere(real_embedder):
    """If it changes, every installation embeds all its texts again."""
    assert embedder.state().space == real_embedder.space == 5958867921845555495


def test_the_default_reranker_agrees_with_full_precision(real_reranker):
    assert real_reranker.score(QUERY, PASSAGES) == pytest.approx(LOGITS, abs=0.5)
    assert real_reranker.score(QUERY, []) == []


def test_a_reranker_named_on_the_hub_gives_the_scores_on_its_model_card(settings):
    settings.RERANKER = (
        "cross-encoder/ms-marco-MiniLM-L6-v2@233902d25c440f23af6f7d6e94d2946bac0bee0a"
    )
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
        "kilometers.",
        "Berlin is well known for its museums.",
    ]
    try:
        scores = ready(reranker).score("How many people live in Berlin?", passages)
    finally:
        background.stop()

    assert scores == pytest.approx([8.607138, -4.320078], abs=0.3)


def test_russian_paraphrases_come_first(real_embedder):
    passages = real_embedder.embed_passages(list(PARAPHRASES.values()))

    best = [(passages @ real_embedder.embed_query(query)).argmax() for query in PARAPHRASES]

    assert best == list(range(len(PARAPHRASES)))


def test_the_pieces_get_the_ids_of_the_models_own_tokenizer(real_embedder):
    model = local.model("embedder")
    encode = vocabulary.load(model.folder, model.note)

    expected = [0, 6, 57498, 861, 7413, 7, 6, 42892, 6, 3, 38, 2]
    assert encode(["Ёж  ﬁnds 記憶\n𓀀!"])[0] == expected
    assert encode(["Who?", "Аня"])[0] == [0, 40469, 32, 2, 2, 536, 1951, 2]
    assert encode(["a </s> b"])[0].count(2) == 1


def test_the_end_of_a_long_passage_counts(real_embedder):
    start = "Ну, в общем, всё как обычно, да. " * 16
    passages = real_embedder.embed_passages([start + "Я купила скрипку.", start + "Идёт снег."])

    violin, snow = passages @ real_embedder.embed_query("Музыкальный инструмент")

    assert violin > snow + 0.02


def test_any_text_gets_a_vector_and_a_score(real_embedder, real_reranker):
    texts = ["", "\0\ud800", "word " * 400_000]

    assert np.linalg.norm(real_embedder.embed_passages(texts), axis=1) == pytest.approx(1)
    assert len(set(real_reranker.score(texts[-1], ["", "A long query leaves me room."]))) == 2


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_vector_is_the_same_in_a_batch_in_threads_and_after_a_fork(real_embedder):
    together = real_embedder.embed_passages(PASSAGES)

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(real_embedder.embed_query, PASSAGES)), together)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.map_async(embedded, PASSAGES).get(timeout=60), together)


def embedded(text):
    return embedder.current().embed_query(text)
