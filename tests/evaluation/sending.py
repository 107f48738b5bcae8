"""A small suite as a file, and uploading one through the API."""

from functools import partial

from tests.transfer import uploading

# The memory finds the city, the baseline does not, and the cat is no longer stored.
SUITE = """\
name: Small
notice: Model-labelled.
scenarios:
  - id: moved
    steps:
      - say: I now live in Пермь.
      - remember: Has a cat called Barsik
      - retract: Barsik
      - {ask: "Where do I live?", id: city, category: home, evidence: Пермь, accept: Пермь}
      - {ask: "What is my cat called?", id: cat, evidence: Barsik, accept: Barsik}
""".encode()

send = partial(uploading.send, to="evaluations/upload/")
