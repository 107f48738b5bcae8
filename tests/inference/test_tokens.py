"""Counting tokens and cutting texts to a count."""

import random

import pytest

from agents.inference import tokens

PIECES = [
    "word",
    " ",
    "\n",
    "привет",
    "記憶",
    "🧑‍🚀",
    "e\u0301",
    "1234",
    *',.:;"，。',
    "'s",
    "<|endoftext|>",
    "\ud800",
    "\0",
]


@pytest.mark.parametrize(
    ("text", "cl100k", "o200k"),
    [  # From OpenAI's guide "How to count tokens with tiktoken".
        ("antidisestablishmentarianism", 6, 6),
        ("2 + 2 = 4", 7, 7),
        ("お誕生日おめでとう", 9, 8),
        ("", 0, 0),
    ],
)
def test_counts_are_the_published_ones(text, cl100k, o200k):
    assert tokens.count(text, "cl100k_base") == cl100k
    assert tokens.count(text, "o200k_base") == o200k
    assert tokens.count(text) == max(cl100k, o200k)


def test_a_special_token_is_plain_text():
    assert tokens.count("<|endoftext|>", "cl100k_base") == 7


@pytest.mark.parametrize("stretch", [3, 2_000])
def test_bytes_bound_every_count_and_a_cut_is_a_full_prefix_that_fits(monkeypatch, stretch):
    monkeypatch.setattr(tokens, "_STRETCH_CHARS", stretch)
    dice = random.Random(1)
    for _ in range(300):
        text = "".join(dice.choices(PIECES, k=dice.randrange(40)))
        most, tokenizer = dice.randrange(60), dice.choice(tokens.TOKENIZERS)

        cut = tokens.cut(text, most, tokenizer)

        assert tokens.count(text, tokenizer) <= tokens.count(text, "bytes")
        assert text.startswith(cut)
        assert tokens.count(cut, tokenizer) <= most
        assert cut == text or tokens.count(text[: len(cut) + 1], tokenizer) > most
        assert tokens.cut(text, tokens.count(text, tokenizer), tokenizer) == text


@pytest.mark.parametrize(("character", "count"), [("a", 250_000), (" ", 15_625)])
def test_two_megabytes_of_one_character_are_counted_and_cut(character, count):
    text = character * 2_000_000

    assert tokens.count(text) == count
    assert tokens.count(tokens.cut(text, 100)) == 100


def test_an_unknown_tokenizer_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="auto, o200k_base, cl100k_base, bytes"):
        tokens.count("text", "gpt2")
