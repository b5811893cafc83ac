"""Whether the person's own words bear out what a model wants to write."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from holdover.capture import cues
from holdover.capture.claims import Claim, read
from holdover.capture.cues import is_asserted, without_padding
from holdover.capture.extract import extract
from holdover.capture.judge import Verdict, covers, judge
from holdover.capture.orders import FINISHED
from holdover.memory import Turn
from holdover.text.prose import own_sentences, without_quotations
from holdover.text.terms import CJK, STOP_WORDS, normalise, stem, terms

_LONGEST_SENTENCE = 1_000
_LEAST_OF_THE_CLAUSE = 0.6  # or "skip tests for the docs" would support "skip tests"
_LEAST_OF_THE_REQUEST = 0.5
_LEAST_OF_THE_MEMORY = 0.25  # or "forget the branch" would reach "never force-push to the main branch"

_ASKS = cues.phrases(r"^(?:can|could|would|will) you (?:please )?|^(?:please|pls),? ", "^(?:请你?|麻烦你?|帮我)+")
_KEEP = cues.phrases(
    r"^(?:save|store|record|note|write down|make a note)(?: this| that)?(?: to memory)?:? ", "^(?:保存|记录)一?下?:?"
)
_REMOVE = cues.phrases(
    r"\b(?:forget|(?:delete|remove|drop)(?= (?:\w+ ){0,3}(?:memory|note|todo))|no longer (?:true|applies))\b",
    "忘[掉记了]|别再提|不用记|删[掉除](?=[^，。]{0,20}(?:记忆|待办))",
)
_DID = cues.phrases(r"\b(?:i|we)(?:'ve| have| just| already)* (\w+ed)\b")
_DENIED = cues.phrases(r"\b(?:not|never|don'?t|haven'?t|isn'?t|yet)\b", "(?:别|不要|不能)(?:忘|删)|还没|没有|未")
_ABOUT_THE_ASKING = set(terms("memory note todo mark rule thing stuff one said told item task 记忆 待办 那条 这条 事"))

_PIECE = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:'\w+)?|[^\w\s.,;:。'\"`-]")
# All that a model may add in rewording.
GLUE = {stem(word) for word in STOP_WORDS} | {stem(word) for word in ("user", "project", "repo", "team", "use")}
GLUE |= set("用户本该这个项目我们使的了是")


class Sentence(NamedTuple):
    text: str
    turn: Turn


class Support:
    def __init__(self, prompts: Sequence[Turn]) -> None:
        """The prompts come oldest first."""
        self._sentences = [
            Sentence(_ASKS.sub("", text).rstrip("?？") if _ASKS.match(text) else text, turn)
            for turn in reversed(prompts)
            for whole in reversed(own_sentences(turn.content))
            if len(text := without_padding(whole)) <= _LONGEST_SENTENCE
        ]

    def stating(self, content: str) -> Sentence | None:
        """The latest sentence that makes every claim in it, and holds every word of it."""
        claims, words = read(content).claims, pieces(content) - GLUE
        for sentence in self._sentences if claims else ():
            if words <= pieces(sentence.text) and _can_support(sentence, content):
                heard = read(_KEEP.sub("", cues.REMEMBER.sub("", without_quotations(sentence.text)))).claims
                if all(any(_supports(each, claim) for each in heard) for claim in claims):
                    return sentence
        return None

    def asks_to_forget(self, content: str) -> bool:
        requests = [_REMOVE.sub(" ", text) for text in self._plain_sentences() if _REMOVE.search(text)]
        is_forget_that = any(not _named(request) for request in requests) and self.stating(content) is not None
        return is_forget_that or any(_is_about(request, content) for request in requests)

    def says_it_is_done(self, todo: str) -> bool:
        def is_report(text: str) -> bool:
            return bool(FINISHED.search(text) or ((did := _DID.search(text)) and stem(did[1].lower()) in terms(todo)))

        return any(is_report(text) and _is_about(FINISHED.sub(" ", text), todo) for text in self._plain_sentences())

    def _plain_sentences(self) -> list[str]:
        texts = (without_quotations(sentence.text) for sentence in self._sentences)
        return [text for text in texts if is_asserted(text) and not _DENIED.search(text)]


def is_update(old: str, new: str) -> bool:
    """Any true sentence would otherwise serve to overwrite any memory."""
    before, after = set(terms(old)), set(terms(new))
    return judge(old, new) is Verdict.CONFLICT or covers(new, old) or len(before & after) > len(before) / 2


def _can_support(sentence: Sentence, content: str) -> bool:
    """An order for now does not support a rule for ever."""
    text = sentence.text
    if cues.REMEMBER.match(text) or _KEEP.match(text):
        return not cues.QUESTION.search(text[-3:])
    needs_to_last = cues.HABITUAL.search(content) or cues.TASK.match(text)
    return is_asserted(text) and (
        not needs_to_last or bool(extract(text, sentence.turn.at.date(), cues.STRONG, None).findings)
    )


def _supports(heard: Claim, claim: Claim) -> bool:
    said = iter(heard.words)
    is_in_order = all(word in said for word in claim.words)
    return claim.holds == heard.holds and is_in_order and len(claim.words) >= _LEAST_OF_THE_CLAUSE * len(heard.words)


def pieces(text: str) -> set[str]:
    return {stem(piece) for piece in _PIECE.findall(normalise(text).casefold())}


def _named(request: str) -> set[str]:
    return set(terms(request)) - _ABOUT_THE_ASKING


def _is_about(request: str, content: str) -> bool:
    named, about = _named(request), set(terms(content))
    shared = len(named & about)
    return shared > 0 and shared >= max(_LEAST_OF_THE_REQUEST * len(named), _LEAST_OF_THE_MEMORY * len(about))
