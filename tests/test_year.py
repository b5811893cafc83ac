import year

from holdover import Holdover

FACTS = {
    "The warehouse is in Leeds.": "Where is the warehouse?",
    "Money columns hold integer pence.": "How is money stored?",
    "Text reminders go through Twilio.": "What sends our text messages?",
    "订单表按 user_id 分成 64 张。": "订单是按什么拆表的",
    "I'm allergic to peanuts.": "What am I allergic to?",
    "I prefer short answers.": "How long should your answers be?",
    "崩溃日志上报到 Bugly。": "崩溃日志去哪看",
    "Never commit to main directly.": "Can I push straight to main?",
    "我养了一只叫汤圆的猫。": "我的猫叫什么",
}


def test_after_a_year_the_store_is_as_small_as_sharp_and_as_true():
    prompts = [{"text": text, "wanted": place} for place, text in enumerate(FACTS.values())]
    with Holdover(project="shop", clock=(clock := year.Clock()), backup_days=0) as mem:
        lived = year.live(mem, clock, [{"memories": list(FACTS), "prompts": prompts}], step=14, noise=3, read_every=13)
    first, middle, last = lived.readings
    assert last.active <= 1.1 * middle.active < last.stored / 2
    assert last.hit_at_5 >= first.hit_at_5 > 0.8
    assert (lived.stale_shown, lived.important_gone) == (0, 0)
    assert lived.important >= 3


def test_a_family_of_look_alikes_gives_way_to_a_memory_that_stands_alone_unless_one_is_named(mem):
    for name in "kobi tava moma tako kugu gezo kana nure sage fose".split():  # noqa: SIM905
        mem.remember(f"The search team owns {name}, which is where rankings are configured.", type="fact")
    alone = mem.remember("The leaderboard keeps only the best thousand players.", type="fact")
    signals = {hit.key: hit.signals for hit in mem.recall("Where do rankings come from?", 11)}
    assert signals.pop(alone.id).get("one_of_many", 0) > -0.05
    assert all(each["one_of_many"] < -0.1 for each in signals.values())
    assert "gezo" in mem.recall("Who owns gezo?")[0].content
