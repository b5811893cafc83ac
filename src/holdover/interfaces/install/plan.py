"""Works out every change before making any, so that one bad file leaves all of them untouched."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from holdover.interfaces.install.clients import SERVER, Client, Entry, entries, is_our_hook, with_their_additions
from holdover.interfaces.install.documents import Document
from holdover.settings import config_folder

_WHOLE_FILE = ""


class Change(NamedTuple):
    client: Client
    file: str
    what: str


def install(clients: Iterable[Client], *, dry_run: bool = False) -> list[Change]:
    document_at, receipt = cache(Document), _receipt()
    changed = []
    for entry in (entry for client in clients for entry in entries(client)):
        document = document_at(entry.file)
        found = _ours(document, entry)
        entry = with_their_additions(entry, found[0]) if found else entry
        if found != [entry.value]:
            if not found:
                made = receipt.data.setdefault(str(entry.file), [])
                made += [place for place in _missing(document, entry) if place not in made]
            _remove(document, entry)
            _add(document, entry)
            changed.append(entry)
    if changed and not dry_run:
        receipt.save()
        for file in dict.fromkeys(entry.file for entry in changed):
            document_at(file).save()
    return list(map(_described, changed))


def uninstall(clients: Iterable[Client], *, dry_run: bool = False) -> list[Change]:
    document_at, receipt = cache(Document), _receipt()
    changed = []
    for entry in (entry for client in clients for entry in entries(client) if _mentions_us(entry.file)):
        if _ours(document := document_at(entry.file), entry):
            _remove(document, entry)
            _prune(document, entry, receipt.data.get(str(entry.file)))
            changed.append(entry)
    if changed and not dry_run:
        for file in dict.fromkeys(entry.file for entry in changed):
            made_the_file = _WHOLE_FILE in receipt.data.pop(str(file), [])
            _save(document_at(file), keep_if_empty=not made_the_file)
        _save(receipt, keep_if_empty=False)
    return list(map(_described, changed))


def installed_clients() -> list[Client]:
    def is_installed(entry: Entry) -> bool:
        return _mentions_us(entry.file) and bool(_ours(document_at(entry.file), entry))

    document_at = cache(Document)
    return [client for client in get_args(Client) if all(map(is_installed, entries(client)))]


def _receipt() -> Document:
    """For each file, the sections that installing made, so that uninstalling takes away those and no others."""
    return Document(config_folder() / "installed.json")


def _mentions_us(file: Path) -> bool:
    """A client's file that we were never in is not parsed, so that a fault in it is not our error."""
    return file.is_file() and SERVER.encode() in file.read_bytes()


def _missing(document: Document, entry: Entry) -> list[str]:
    section = document.data.get(entry.section)
    absent = {_WHOLE_FILE: not document.existed, entry.section: section is None}
    absent[entry.name] = entry.is_hook and not (isinstance(section, dict) and entry.name in section)
    return [place for place, is_absent in absent.items() if is_absent]


def _ours(document: Document, entry: Entry) -> list[Any]:
    if entry.is_hook:
        return [hook for group in _groups(document, entry) for hook in group["hooks"] if is_our_hook(hook)]
    section = document.data.get(entry.section)
    return [section[entry.name]] if isinstance(section, dict) and entry.name in section else []


def _groups(document: Document, entry: Entry) -> list[dict[str, Any]]:
    section = document.data.get(entry.section)
    groups = section.get(entry.name) if isinstance(section, dict) else None
    groups = groups if isinstance(groups, list) else []
    return [group for group in groups if isinstance(group, dict) and isinstance(group.get("hooks"), list)]


def _add(document: Document, entry: Entry) -> None:
    section = document.child(document.data, entry.section, dict)
    if entry.is_hook:
        document.child(section, entry.name, list).append({"hooks": [entry.value]})
    else:
        section[entry.name] = entry.value


def _remove(document: Document, entry: Entry) -> None:
    if not entry.is_hook:
        if _ours(document, entry):
            del document.data[entry.section][entry.name]
        return
    for group in _groups(document, entry):
        if others := [hook for hook in group["hooks"] if not is_our_hook(hook)]:
            group["hooks"] = others
        elif group["hooks"]:
            document.data[entry.section][entry.name].remove(group)


def _prune(document: Document, entry: Entry, made: list[str] | None) -> None:
    for parent, name in [(document.data[entry.section], entry.name), (document.data, entry.section)]:
        if name in parent and not parent[name] and (made is None or name in made):
            del parent[name]


def _save(document: Document, *, keep_if_empty: bool) -> None:
    if document.data or keep_if_empty:
        document.save()
    else:
        document.path.unlink(missing_ok=True)


def _described(entry: Entry) -> Change:
    return Change(entry.client, str(entry.file), f"{entry.name} hook" if entry.is_hook else "MCP server")
