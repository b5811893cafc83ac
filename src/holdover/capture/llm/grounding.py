"""Whether the person really said, or accepted, what a language model writes."""

import re
from collections.abc import Sequence

from holdover.capture.claims import read
from holdover.capture.cues import phrases
from holdover.capture.judge import Verdict, judge
from holdover.capture.proposals import accepts
from holdover.capture.support import GLUE, pieces
from holdover.text.dates import without_dates
from holdover.text.particulars import particulars
from holdover.text.prose import own_sentences, without_quotations
from holdover.text.terms import normalise, terms, weight_of

# In words. A rewording may add a few, and resolving "it" takes one or two from the turns before.
_MOST_BORROWED, _MOST_NEW_SHARE, _LEAST_OWN_SHARE = 2, 0.3, 0.5
_LEAST_KEPT_SHARE = 0.7
_NUMBER = re.compile(r"\d+")
_DENIAL = phrases(r"\b(?:no|not|never|without|cannot|avoid)\b|n't\b", "[不没别无勿]|禁止")
_FRAMING = pieces("decided decision chose agreed prefer always never need should must todo 决定采选需要应该")
_SPOKEN_NUMBER = phrases(
    r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|half|noon)\b|\d ?[ap]m", "[二两三四五六七八九十半]"
)


def is_grounded(content: str, quote: str, said: str, reply_to: str, earlier: str) -> bool:
    """`said` is the cited turn, `reply_to` the assistant's words before it, and `earlier` the person's."""
    sentences = [without_quotations(sentence) for sentence in own_sentences(said)]
    if not (quoted := _bare(quote)) or quoted not in _bare(" ".join(sentences)):
        return False
    supporting = [each for each in sentences if _bare(each) and (quoted in _bare(each) or _bare(each) in quoted)]
    if any(judge(sentence, content) is Verdict.CONFLICT for sentence in supporting):
        return False
    words = pieces(without_dates(content)) - GLUE - _FRAMING
    own = pieces(" ".join(sentences)) | (pieces(reply_to) if accepts(said, reply_to) else set())
    if _SPOKEN_NUMBER.search(quote):  # which may fairly be rewritten in figures
        own |= {word for word in words if word.isdigit()}
    borrowed = (words - own - pieces(earlier)) & pieces(reply_to)
    new = words - own - borrowed - pieces(earlier)
    names = pieces(" ".join(read(without_dates(content)).names))
    return (
        bool(words)
        and weight_of(words & own) >= _LEAST_OWN_SHARE * weight_of(words - borrowed) > 0
        and weight_of(borrowed) <= _MOST_BORROWED
        and weight_of(new) <= max(_MOST_BORROWED, _MOST_NEW_SHARE * weight_of(words))
        and not new & names
    )


def is_faithful(summary: str, statements: Sequence[str]) -> bool:
    """Whether it has their names, numbers and denials, most of each one's words, and next to nothing of its own."""
    said, whole = [pieces(each) - GLUE - _FRAMING for each in statements], " ".join(statements)
    words = pieces(summary) - GLUE - _FRAMING
    new = words - set().union(*said)
    return (
        all(weight_of(own & words) >= _LEAST_KEPT_SHARE * weight_of(own) for own in said)
        and set().union(*map(particulars, statements)) <= set(terms(summary))
        and set(_NUMBER.findall(summary)) == set(_NUMBER.findall(whole))
        and particulars(summary) <= set(terms(whole))
        and len(_DENIAL.findall(summary)) == len(_DENIAL.findall(whole))
        and weight_of(new) <= max(_MOST_BORROWED, _MOST_NEW_SHARE / 2 * weight_of(words))
        and not any(judge(each, summary) is Verdict.CONFLICT for each in statements)
    )


def _bare(text: str) -> str:
    return re.sub(r"\W+", "", normalise(text).casefold())
