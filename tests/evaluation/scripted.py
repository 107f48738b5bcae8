"""A script for `scripted_llm` that plays each of the LLM's parts in an evaluation."""

import json

from agents.evaluation.answers import asking, judging
from tests.inference.llm import completion, facts


def honest_judge(paper):
    is_right = paper.get("reference", "\0") in paper["reply"]
    return {"reason": "Compared.", "verdict": "right" if is_right else "wrong"}


class Parts:
    """`answer` gets the messages, and `judge` the fenced fields. Extraction finds nothing.

    Each gives a reply's content, or a whole answer of the server.
    """

    def __init__(self, server, answer, judge=honest_judge):
        self.answer, self.judge, self.probe = answer, judge, completion("OK")
        self.asked, self.papers = [], []
        server.script = [self._respond]

    def _respond(self, request):
        messages = request["messages"]
        if messages[0]["content"] == asking.PROBE.turns[0].content:
            return self.probe
        if messages[0]["content"] == judging.INSTRUCTIONS:
            lines = [json.loads(x) for x in messages[1]["content"].split("\n") if x[0] == "{"]
            self.papers.append(request)
            reply = self.judge({name: value for line in lines for name, value in line.items()})
        elif "response_format" in request:
            return facts()
        else:
            self.asked.append(messages)
            reply = self.answer(messages)
        return reply if isinstance(reply, tuple) else completion(reply)


def by_question(replies):
    """For each question, what to reply at each call. The last is repeated."""

    def answer(messages):
        for at, message in enumerate(messages):
            if script := replies.get(message["content"].rpartition("\n\n")[2]):
                return script[min((len(messages) - at) // 2, len(script) - 1)]
        raise AssertionError("No question was asked.")

    return answer
