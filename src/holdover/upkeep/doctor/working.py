"""Whether the work gets done: the model, the queue, capture, tidying and spending."""

from datetime import timedelta

from holdover.store.jobs import job_kinds
from holdover.store.rounds import Rounds
from holdover.store.vitals import Vitals
from holdover.text.lines import counted
from holdover.upkeep.doctor.findings import Check, fault, note, when
from holdover.upkeep.status import StoreStatus
from holdover.workspace import Workspace

_STUCK, _UNTIDY = timedelta(days=2), timedelta(days=7)
_PROMPTS_WITHOUT_CAPTURE = 300
_NEAR_THE_CAP = 0.9


def model(space: Workspace, state: StoreStatus) -> Check:
    found = []
    if state.model == "missing":
        problem = "The embedding model is not downloaded, so capture and search go by words alone."
        found.append(note(problem, "`holdover work` fetches it."))
    elif state.model == "ready" and not space.embedder():
        from holdover.models import loader

        found.append(fault(loader.last_failure(), "Delete that folder, then run `holdover work`."))
    waiting = f", {counted(state.without_vectors, 'text')} to embed" * bool(state.without_vectors)
    return Check("Model", state.model + waiting, found)


def queue(space: Workspace, state: StoreStatus) -> Check:
    found = [fault(failure, "Nothing is lost. `holdover work` tries again now.") for failure in state.failures]
    vitals = space.store.table(Vitals)
    # Jobs run while the store is used, so one is late only if that has gone on long after it was due.
    used, kinds = vitals.last_change(), job_kinds(space.settings.has_llm)
    if not found and used and (late := vitals.jobs_due_before(used - _STUCK, kinds)):
        found.append(note(f"Waiting for days: {counted(late, 'job')}.", "Run `holdover work`."))
    if state.llm.unread and state.llm.provider == "off":
        problem = f"A language model was to read {counted(state.llm.unread, 'prompt')}, and none is on."
        found.append(note(problem, "`holdover config llm PROVIDER` turns one on."))
    return Check("Queue", counted(state.jobs, "job") if state.jobs else "empty", found)


def capture(space: Workspace) -> Check:
    vitals, found = space.store.table(Vitals), []
    if not space.settings.capture:
        return Check("Capture", "off")
    if (prompts := vitals.prompts_since(last := vitals.last_capture())) >= _PROMPTS_WITHOUT_CAPTURE:
        fix = "If some deserved it, lower capture_threshold, or turn on a language model."
        found.append(note(f"Nothing was captured from the last {prompts:,} prompts.", fix))
    return Check("Capture", f"last {when(last)}" if last else "nothing yet", found)


def tidy(space: Workspace) -> Check:
    from holdover.store.tidyings import Tidyings

    if not space.settings.upkeep:
        return Check("Tidy", "off")
    last, found = next((run.at for run in space.store.table(Tidyings).all()), None), []
    rounds, changed = space.store.table(Rounds), space.store.table(Vitals).last_change()
    if (since := rounds.last("tidy") or rounds.first_activity()) and changed and changed - since > _UNTIDY:
        found.append(note(f"Nothing has been tidied since {when(since)}.", "Run `holdover tidy`."))
    return Check("Tidy", f"last {when(last)}" if last else "not yet", found)


def spend(state: StoreStatus) -> Check:
    llm, found = state.llm, []
    if llm.provider == "off" and not llm.tokens_this_month:
        return Check("Spend", "nothing: no language model is on")
    if llm.provider != "off" and llm.tokens_today >= _NEAR_THE_CAP * llm.daily_cap > 0:
        fix = "What is left waits for tomorrow. `holdover config llm_daily_tokens N` raises the cap."
        found.append(note("Today's tokens are nearly spent.", fix))
    return Check(
        "Spend", f"{llm.tokens_today:,} of {llm.daily_cap:,} tokens today, {llm.tokens_this_month:,} this month", found
    )
