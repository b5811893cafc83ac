"""Every default, and how the settings file, the environment and the caller override it, in that order."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from holdover.errors import SettingsError
from holdover.files import replace_file
from holdover.weights import PRESETS, parsed

# Set for a `claude` that Holdover runs, whose hooks must do nothing.
NESTED = "HOLDOVER_NESTED"
RESERVED = "holdover:"


class Reserved(str):
    """A user that holds what is no one person's, such as `holdover:tokens`. No text that is given can name one."""

    def __new__(cls, name: str) -> Reserved:
        return super().__new__(cls, RESERVED + name.removeprefix(RESERVED))


class Settings(NamedTuple):
    """docs/settings.md describes each."""

    user: str = "default"
    key_command: str = ""
    exclude: tuple[str, ...] = ()
    history: bool = True
    notices: bool = True
    log_level: str = "info"
    lock_seconds: float = 30.0

    database: str = ""
    database_connections: int = 10
    hnsw_rows: int = 10_000

    capture: bool = True
    capture_unattended: bool = False
    capture_threshold: float = 0.5
    confidence: float = 0.8
    candidates: int = 20
    temporary_days: int = 30
    max_turn_characters: int = 50_000
    max_memory_characters: int = 8_000

    llm: str = "off"
    llm_model: str = ""
    llm_url: str = ""
    llm_key_command: str = ""
    llm_command: str = "claude"
    llm_daily_tokens: int = 200_000
    llm_batch_prompts: int = 10
    llm_seconds: float = 120.0

    embedding: bool = True
    embedding_url: str = ""
    embedding_model: str = ""
    embedding_key_command: str = ""
    model_idle_minutes: float = 30.0
    ranking: str = "fitted"
    weights: tuple[str, ...] = ()
    rerank: bool = False
    rerank_items: int = 20
    cached_queries: int = 128
    brief_items: int = 15
    context_items: int = 5
    relevance_floor: float = 0.32
    inject_tokens: int = 3_000
    inject_characters: int = 10_000
    half_life_days: float = 30.0
    warm_days: int = 30
    hot_days: int = 7
    hot_uses: int = 2
    top_up_prompts: int = 20

    upkeep: bool = True
    unused_days: int = 90
    capacity: int = 10_000
    history_days: int = 0
    summaries: bool = True
    backup_days: int = 30

    serve_hosts: tuple[str, ...] = ()
    serve_origins: tuple[str, ...] = ()
    serve_body_bytes: int = 8_000_000
    serve_requests_per_minute: int = 6_000
    serve_open_users: int = 64
    server: str = ""
    server_allow_http: bool = False
    server_seconds: float = 3.0

    @property
    def has_llm(self) -> bool:
        return self.llm != "off"

    @property
    def has_server(self) -> bool:
        return self.server.strip().lower() not in ("", "off")

    @property
    def has_endpoint(self) -> bool:
        return bool(self.embedding and self.embedding_url and self.embedding_model)


_RANGES: dict[str, tuple[float, float]] = {
    "lock_seconds": (0, 3_600),
    "database_connections": (2, 1_000),
    "hnsw_rows": (0, 1_000_000_000),
    "capture_threshold": (0, 1),
    "confidence": (0.01, 0.99),
    "candidates": (1, 200),
    "temporary_days": (1, 36_500),
    "max_turn_characters": (1_000, 1_000_000),
    "max_memory_characters": (100, 50_000),
    "llm_daily_tokens": (0, 1_000_000_000),
    "llm_batch_prompts": (1, 50),
    "llm_seconds": (0.1, 1_800),
    "model_idle_minutes": (0.001, 100_000),
    "brief_items": (0, 200),
    "context_items": (0, 50),
    "relevance_floor": (0, 2),
    "inject_tokens": (200, 10_000),
    "inject_characters": (1_000, 10_000),  # past this Claude Code shows the model only a preview
    "half_life_days": (0.1, 36_500),
    "warm_days": (1, 36_500),
    "hot_days": (1, 36_500),
    "hot_uses": (1, 1_000),
    "top_up_prompts": (0, 10_000),
    "rerank_items": (2, 200),
    "cached_queries": (0, 10_000),
    "unused_days": (1, 36_500),
    "capacity": (0, 100_000_000),
    "history_days": (0, 36_500),
    "backup_days": (0, 3_650),
    "serve_body_bytes": (1_000, 1_000_000_000),
    "serve_requests_per_minute": (1, 100_000_000),
    "serve_open_users": (1, 100_000),
    "server_seconds": (0.05, 4),  # a hook makes two requests, and has ten seconds
}
_CHOICES = {
    "log_level": ("debug", "info", "warning", "error"),
    "llm": ("off", "anthropic", "claude", "openai"),
    "ranking": ("fitted", *PRESETS),
}
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def store_folder(given: str | os.PathLike[str] | None = None) -> Path:
    """With PostgreSQL it holds only the log and the locks."""
    places = (os.fspath(place) for place in (given, os.environ.get("HOLDOVER_HOME"), "~/.holdover") if place)
    return Path(next(place for place in places if not is_database_url(place))).expanduser().absolute()


def database_url(given: str | os.PathLike[str] | None, settings: Settings) -> str:
    """Empty for SQLite. The `database` setting stands in for the usual folder, and for no other."""
    if given and is_database_url(os.fspath(given)):
        return os.fspath(given).strip()
    if store_folder(given) != store_folder():
        return ""
    return home.strip() if is_database_url(home := os.environ.get("HOLDOVER_HOME", "")) else settings.database


def is_database_url(place: str) -> bool:
    """Any other URL is refused. So is one that `Path` has folded to a single slash, which would become a folder."""
    if place.strip().startswith(("postgresql://", "postgres://")):
        return True
    if "://" in place or place.startswith(("postgresql:", "postgres:")):
        raise SettingsError("A store must be a folder, or a URL given as text that starts with postgresql://.")
    return False


def without_password(url: str) -> str:
    """A database URL as it may be shown. The password may be before the host or among the options."""
    return url and f"postgresql://{url.partition('://')[2].partition('password=')[0].rpartition('@')[2].split('?')[0]}"


def config_folder() -> Path:
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "holdover"
    return Path(os.environ.get("HOLDOVER_CONFIG_DIR") or usual).expanduser().absolute()


def settings_file() -> Path:
    return config_folder() / "config.toml"


def variable_for(name: str) -> str:
    return f"HOLDOVER_{name.upper()}"


def load_settings(overrides: Mapping[str, object] | None = None) -> Settings:
    return Settings(**{name: _checked(name, *given) for name, given in given_settings(overrides).items()})


def given_settings(overrides: Mapping[str, object] | None = None) -> dict[str, tuple[object, str]]:
    """Each setting that is not left at its default, with its value and where that came from."""
    given: dict[str, tuple[object, str]] = {name: (value, str(settings_file())) for name, value in _read_file().items()}
    for name in Settings._fields:
        if value := os.environ.get(variable_for(name)):
            given[name] = (value, variable_for(name))
    return given | {name: (value, "the arguments") for name, value in (overrides or {}).items()}


def save_setting(name: str, text: str | None) -> None:
    """Set one value in the file, or with `None` remove it. Comments and other values stay as they are."""
    import tomlkit

    _read_file()  # names the place if the file is not valid TOML
    document = tomlkit.parse(_file_text())
    if text is not None:
        document[name] = _checked(name, text, "the arguments")
    elif name in document:
        del document[name]
    else:
        require_known(name, "the arguments")
    replace_file(settings_file(), tomlkit.dumps(document).encode())


def _file_text() -> str:
    try:
        return settings_file().read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise SettingsError(f"{settings_file()} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise SettingsError(f"Cannot read {settings_file()}: {error.strerror}.") from error


def _read_file() -> dict[str, Any]:
    if not (text := _file_text()):
        return {}
    import tomllib

    try:
        return {name.lower().replace("-", "_"): value for name, value in tomllib.loads(text).items()}
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{settings_file()} is not valid TOML: {error}.") from error


def require_known(name: str, source: str) -> None:
    if name not in Settings._fields:
        import difflib

        close = difflib.get_close_matches(name, Settings._fields, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else "`holdover config` lists them."
        raise SettingsError(f"Unknown setting {name!r} in {source}. {hint}")


def _checked(name: str, value: object, source: str) -> Any:
    require_known(name, source)
    try:
        return _convert(name, value)
    except ValueError as error:
        shown = "" if name == "database" else f", not {value!r}"  # it may hold a password
        raise SettingsError(f"{name} must be {error}{shown} (from {source}).") from None


def _convert(name: str, value: object) -> object:
    """The value as its setting's type, or a ValueError that says what was expected."""
    kind = type(Settings._field_defaults[name])
    if kind is bool:
        if (switch := _SWITCHES.get(str(value).strip().lower())) is None:
            raise ValueError("true or false")
        return switch
    if name == "weights":
        pairs = [f"{signal}={weight}" for signal, weight in value.items()] if isinstance(value, Mapping) else value
        return tuple(f"{signal}={weight:g}" for signal, weight in parsed(_strings(pairs)).items())
    if kind is tuple:
        return _strings(value)
    if kind is not str:
        return _number(value, kind, *_RANGES[name])
    if not isinstance(value, str):
        raise ValueError("a string")
    if name == "user" and value.startswith(RESERVED) and not isinstance(value, Reserved):
        raise ValueError(f"a name that does not start with {RESERVED!r}")
    if name.endswith("_url") and value and not value.strip().lower().startswith(("http://", "https://")):
        raise ValueError("an address that starts with http:// or https://")
    if name == "database" and value and not is_database_url(value):
        raise ValueError("a URL that starts with postgresql://")
    if name not in _CHOICES:
        return value.strip() if name.startswith(("llm", "embedding", "database")) else value
    if (choice := value.strip().lower()) not in _CHOICES[name]:
        raise ValueError(f"one of {', '.join(_CHOICES[name])}")
    return choice


def _strings(value: object) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ValueError("a list of strings")
    return tuple(item.strip() for item in items if item.strip())


def _number(value: object, kind: type, low: float, high: float) -> object:
    expected = f"{'a whole number' if kind is int else 'a number'} from {low} to {high}"
    try:
        number = kind(str(value))
    except ValueError:
        raise ValueError(expected) from None
    if not low <= number <= high:
        raise ValueError(expected)
    return number
