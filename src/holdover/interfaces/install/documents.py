"""Other programs' settings files, read and written back in the style they were found in."""

import json
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from holdover.errors import InputError
from holdover.files import replace_file
from holdover.interfaces.install.json_edit import edited

_BOM = "\ufeff"


class Document:
    def __init__(self, path: Path) -> None:
        self.path, self.existed = path, path.exists()
        self._is_toml = path.suffix == ".toml"
        try:
            self._text = path.read_bytes().decode() if self.existed else ""
            self.data = self._parse()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Nothing was changed.") from error
        except (ValueError, TOMLKitError) as error:
            kind = "TOML" if self._is_toml else "JSON"
            raise InputError(f"{path} is not valid UTF-8 {kind} ({error}). Nothing was changed.") from error

    def child(self, parent: MutableMapping[str, Any], name: str, kind: type) -> Any:
        """The list or table of that name, made if it is missing."""
        if name not in parent:
            parent[name] = kind()
        if not isinstance(parent[name], kind):
            expected = "a list" if kind is list else "an object"
            raise InputError(f"{name!r} in {self.path} should be {expected}. Nothing was changed.")
        return parent[name]

    def save(self) -> None:
        try:
            replace_file(self.path, self._dump().encode(errors="backslashreplace"))
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from error

    def _parse(self) -> MutableMapping[str, Any]:
        text = self._text.removeprefix(_BOM)
        data = tomlkit.parse(text) if self._is_toml else json.loads(text) if text.strip() else {}
        if not isinstance(data, dict):
            raise ValueError("it does not hold an object")
        return data

    def _dump(self) -> str:
        old = self._text.removeprefix(_BOM)
        text = _toml_like(old, self.data) if self._is_toml else edited(old, self.data)
        return _BOM * self._text.startswith(_BOM) + text


def _toml_like(old: str, data: MutableMapping[str, Any]) -> str:
    text = tomlkit.dumps(data).rstrip() + (old[len(old.rstrip()) :] if old else "\n")
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in old else text
