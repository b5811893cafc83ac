from support.sessions import contents, said

from holdover import Holdover


def kinds(mem):
    return [review.kind for review in mem.reviews(spot_checks=True)]


def test_spot_checks_are_few_and_an_answered_one_does_not_return(mem, clock):
    for number in range(40):
        mem.remember(f"Ticket {number} is postponed")
    assert (mem.reviews(), kinds(mem)) == ([], ["recent"] * 20)
    clock.advance(days=8)
    sample = mem.reviews(spot_checks=True)
    assert (kinds(mem), mem.reviews(spot_checks=True)) == (["sample"] * 5, sample)
    mem.resolve(sample[0].id, accept=True)
    mem.resolve(sample[1].id, accept=False)
    assert (mem.get(sample[0].id).confidence, mem.get(sample[1].id).reason) == (0.95, "forgotten")
    assert not {sample[0].id, sample[1].id} & {review.id for review in mem.reviews(spot_checks=True)}


def test_a_borderline_capture_is_usable_and_comes_first(clock):
    with Holdover(project="shop", clock=clock, capture_threshold=0.3) as mem:
        mem.observe(said("We use pnpm here.", "Let's use vite for now."))
        assert len(mem.memories()) == 2
        assert kinds(mem) == ["borderline", "recent"]


def test_every_kind_takes_one_key(machine):
    with Holdover(project=machine.home) as mem:
        mem.remember("We use Foobar for search")
        mem.remember("We use Bazqux for search")
        mem.remember("I'm allergic to peanuts.", tags=["snacks"])
        mem.as_model(None).remember("The scanners speak FTP.")
    assert [each["kind"] for each in machine.json("review")] == ["conflict", "sensitive", "model_remember", "tag"]
    assert [each["kind"] for each in machine.json("review", "--all")][4:] == ["recent"]
    assert len(machine.json("review", "--kind", "tag")) == 1
    shown = machine.in_terminal("review", answers=[("q quit", key) for key in "yyny"])
    assert "5 of 5" not in shown  # its memory was replaced by the first answer
    assert machine.contents() == ["I'm allergic to peanuts.", "We use Bazqux for search"]
    assert machine.json("review", "--all") == []


def test_a_script_can_answer_a_pair_either_way(machine):
    with Holdover(project=machine.home) as mem:
        mem.remember("We use Foobar for search")
        mem.remember("We use Bazqux for search")
        mem.remember("I'm allergic to peanuts.")
        pair, sensitive = mem.reviews()
        assert "not about" in machine.error("review", "--merge", sensitive.id)
        machine.ok("review", "--merge", pair.id)
        assert contents(mem.recall("Foobar Bazqux"))[0] == "We use Foobar for search. We use Bazqux for search"
