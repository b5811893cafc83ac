"""Answers for the scripted language model."""

import json


def given_in(body):
    """What Holdover sent it to read."""
    content = [message for message in body["messages"] if message["role"] == "user"][-1]["content"]
    return json.loads(content if isinstance(content, str) else content[-1]["text"])


def finds_nothing(body):
    return {"verdicts": []} if "statements" in given_in(body) else {"memories": []}


def finds(content, quote, turn=1, **fields):
    memory = {"turn": turn, "quote": quote, "content": content, "type": "fact", "importance": 3, "confidence": 0.85}
    return {"memories": [memory | {"scope": "project", "tags": []} | fields]}


def judges(*questions):
    """Says yes to those questions for every pair, and no to the others."""

    def answer(body):
        if "statements" not in (given := given_in(body)):
            return {"memories": []}
        no = {"same_as": [], "contradicts": [], "unsure": []}
        return {
            "verdicts": [
                {"n": each["n"]} | no | dict.fromkeys(questions, each["compare"]) for each in given["statements"]
            ]
        }

    return answer
