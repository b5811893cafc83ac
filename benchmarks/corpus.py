"""Seeded, made-up memories and prompts, and a quick way to fill a store with them."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np

from holdover import Holdover, Turn
from holdover.capture.drafts import draft, new_id
from holdover.store.searchable import Encoded
from holdover.text.terms import term_ids, terms
from holdover.text.vocabulary import topics_in

_PARTS = "billing search inventory checkout mailer scheduler gateway reporting onboarding export audit loyalty".split()  # noqa: SIM905
_PARTS_ZH = ["订单", "支付", "库存", "搜索", "会员", "报表", "消息", "风控", "物流", "优惠券"]
_TOPICS = "retries timeouts logging caching pagination migrations alerts backups permissions translations".split()  # noqa: SIM905
_TOPICS_ZH = ["重试", "超时", "日志", "缓存", "分页", "迁移", "告警", "备份", "权限", "限流"]
_FORMS = [
    ("decision", "We decided that {name} in {part} handles {topic} itself, because the shared layer was too slow."),
    ("preference", "Always describe changes to {topic} in the {part} notes before touching {name}."),
    ("fact", "The {part} team owns {name}, which is where {topic} and {other} are configured."),
    ("todo", "Review the {topic} of {name} before the next {part} release."),
    ("decision", "{part_zh}模块的{topic_zh}统一交给 {name} 处理，因为公共层太慢。"),
    ("fact", "{name} 归{part_zh}组管，{topic_zh}的配置都在里面。"),
]
_QUESTIONS = [
    "Who looks after {topic} for {name}?",
    "Fix the {topic} bug in {part}",
    "{part_zh}的{topic_zh}是怎么定的？",
]
_MOST_EMBEDDED = 2_000
_SESSION_TURNS = 40


def _filled(form: str, rng: random.Random) -> str:
    name = "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(4))
    topic, other = rng.sample(_TOPICS, 2)
    chinese = {"part_zh": rng.choice(_PARTS_ZH), "topic_zh": rng.choice(_TOPICS_ZH)}
    return form.format(name=name, part=rng.choice(_PARTS), topic=topic, other=other, **chinese)


def statements(count: int, seed: int = 1) -> list[tuple[str, str]]:
    rng = random.Random(seed)
    return [(type, _filled(form, rng)) for type, form in rng.choices(_FORMS, k=count)]


def prompts(count: int, seed: int = 2) -> list[str]:
    rng = random.Random(seed)
    return [_filled(form, rng) for form in rng.choices(_QUESTIONS, k=count)]


def fill(memory: Holdover, count: int) -> None:
    """Skips reconciling, and past 2,000 rows blends vectors in place of embedding. Neither changes a read's cost."""
    space, described = memory._space, {}
    with space.store.writing():
        for type, text, at, encoded in _made_up(memory, count):
            if (kind := (type, *sorted(topics := topics_in(text)))) not in described:
                described[kind] = draft(space._replace(model="none"), text, "person", at, type=type).memory
            times = {"created_at": at, "updated_at": at, "said_at": at}
            new = described[kind]._replace(id=new_id(), content=text, **times)
            space.store.memories.add(new, encoded._replace(terms=term_ids(terms(text), topics)))


def fill_history(memory: Holdover, count: int) -> None:
    store = memory._space.store
    with store.writing():
        for number, (_, text, at, encoded) in enumerate(_made_up(memory, count)):
            role, session = ("user", "assistant")[number % 2], str(number // _SESSION_TURNS)
            turn = Turn(str(number), role, text, at, session, memory.project, f"{number:024x}")
            store.turns.add(turn, encoded._replace(terms=term_ids(terms(text))))


def copy(source: Holdover, target: Holdover) -> None:
    """Row for row, so that nothing is embedded twice."""
    old, new = source._store, target._store
    with new.writing():
        for page in old.memories.pages("id"):
            for memory in old.memories.by_ids([memory_id for _, memory_id in page]):
                new.memories.add(memory, old.memories.encoded(memory.id))
        for page in old.turns.pages("key, terms, vector, embedder, more_vectors"):
            for turn, row in zip(old.turns.by_keys([row[1] for row in page]), page, strict=True):
                new.turns.add(turn, Encoded(*row[2:]))


def _made_up(memory: Holdover, count: int) -> Iterator[tuple[str, str, datetime, Encoded]]:
    made, now, rng = statements(count), memory._space.store.now(), random.Random(0)
    embedded = memory._space.embed([text for _, text in made[:_MOST_EMBEDDED]])
    vectors = [np.frombuffer(each.vector, np.int8) // 2 for each in embedded]
    for number, (type, text) in enumerate(made):
        encoded = embedded[number % len(embedded)]
        if number >= len(embedded):
            encoded = encoded._replace(vector=(rng.choice(vectors) + rng.choice(vectors)).tobytes())
        yield type, text, now - timedelta(days=365 * (1 - number / count)), encoded
