"""Removes secrets and `<private>` spans. Every repeat in a pattern is bounded or possessive, so time is linear."""

import itertools
import re

REDACTED = "[redacted]"
PRIVATE = "[private]"

_PRIVATE_TAG = re.compile(r"<\s{0,5}(/?)\s{0,5}private(?:\s[^<>]{0,200})?>", re.I)
_PRIVATE_KEY = re.compile(
    r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.*?(?:END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{0,5}|\Z)"
    r"|PuTTY-User-Key-File-.*?(?:Private-MAC: \w++|\Z)",
    re.S,
)

# Secrets that their issuer marks as such.
_ISSUED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        sk-(?:ant-[\w-]{8,}+|(?=[\w-]{0,200}[\dA-Z])[\w-]{16,}+|[a-z]{20,}+) | [sr]k_(?:live|test)_\w{10,}+
      | gh[pousr]_\w{16,}+ | github_pat_\w{20,}+ | gl(?:pat|rt|dt)-[\w-]{16,}+ | whsec_\w{16,}+
      | (?:xox[a-z]|xapp)-[\w-]{10,}+ | (?:AKIA|ASIA|LTAI|AKID)[A-Za-z0-9]{12,}+
      | AIza[\w-]{30,}+ | ya29\.[\w.-]{20,}+ | GOCSPX-[\w-]{20,}+ | SG\.[\w-]{16,100}+\.[\w-]{16,}+
      | (?:npm|hf|hov|gsk|r8|shpat|dop_v1|lin_api|sbp|ntn)_[A-Za-z0-9]{24,}+
      | (?:pypi|xai|pplx)-(?=[\w-]{0,40}\d)[\w-]{32,}+
      | hv[sb]\.[\w-]{20,}+ | AGE-SECRET-KEY-\w{20,}+ | \d{8,10}:AA[\w-]{30,}+
      | (?<![\w-])eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+
    )""",
    re.X | re.A,
)

_QUOTED = r"""\"(?:[^"\\\n]|\\.){1,500}"|'[^'\n]{1,500}'|`[^`\n]{1,500}`|“[^”\n]{1,500}”|「[^」\n]{1,500}」"""
_NOT_THE_NEXT_PAIR = r"(?![&;,][A-Za-z_]{2,30}=)"
_VALUE = rf"(?P<secret>{_QUOTED}|(?:{_NOT_THE_NEXT_PAIR}[^\s，。；、！？）])++)"
_ASCII_VALUE = rf"(?P<secret>{_QUOTED}|(?:{_NOT_THE_NEXT_PAIR}[!-~])++)"
_PASSWORD = (
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|pw|(?-i:PIN)|pin code|(?<=my )pin)(?![a-z])"
    r"|(?<=[_.-])pass(?![a-z])|密码|口令)"
)
_TOKEN = (
    r"(?:secret|token|credentials?|(?:api|access|secret|private|auth|license|encryption|signing|master|account|app)"
    r"[ _-]?key|密钥|秘钥|令牌|私钥)"
)
# Each of those names holds one of these. To look for the names takes twice as long as all other patterns together.
_CLUES = ("pass", "pw", "pin", "secret", "token", "credential", "key", "密", "口令", "钥", "令牌")

# Secrets known by their place.
_PLACED = [
    re.compile(pattern, re.I | re.A)
    for pattern in (
        r"://(?P<secret>[^\s/:@]{0,200}+:(?!\d{1,5}(?:[/?#,\s]|$))[^\s\"'<>]{1,300})@(?=[\w\[])",
        r"https?://(?P<secret>[\w.%~-]{16,300}+)@",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,}+)",
        r"[?&](?:key|sig|signature|x-amz-signature|auth)=(?P<secret>[\w%+/=.-]{12,}+)",
        r"\bauthorization[\"']?[ \t]{0,3}[:=][ \t]{0,3}[\"']?(?:bearer|basic|token) (?P<secret>[\w+/=.~-]{4,}+)",
        r"\bbearer (?P<secret>(?=[\w+/=.~-]{0,200}\d)[\w+/=.~-]{10,}+)",
        r"\bcookie: (?P<secret>[\w.-]{1,100}+=[^\n\"']++)",
        r"\bcurl\b[^\n]{0,200}? (?:-u|--user) ?[\"']?[^\s:]{1,100}+:(?P<secret>[^\s\"']++)",
        rf"\b(?:mysql\w{{0,5}}\b[^\n]{{0,200}}? (?-i:-p)|sshpass -p ?|redis-cli\b[^\n]{{0,200}}? -a ){_VALUE}",
        rf"\b(?:docker|podman|helm|az) (?:registry )?login\b[^\n]{{0,200}}? -p[ =]{_VALUE}",
        r"(?:\blog ?in (?:with|as|is)|\bcredentials?(?: are|:)|账号(?:密码)?[是:：]?) ?[\w.@-]{1,60}+ ?/ ?"
        r"(?P<secret>[!-~]{6,}+)",
        r"(?<!\S)(?P<secret>(?=\S{0,60}[\d#!@$%])[!-~]{6,60}+) is (?:the|my|our) (?:[\w-]{1,20} ){0,2}password\b",
        r"(?m)^[ \t]{0,20}(?:password|secret|token):[ \t]{0,20}\n[ \t]{1,20}(?P<secret>[^\s:]++)$",
        rf"\bidentified by (?P<secret>{_QUOTED})",
        rf"--(?:password|passwd|token|api-key|secret) (?!-){_VALUE}",
        r"<(?:password|secret|token|apikey)>(?P<secret>[^<\n]{1,500})</",
    )
]

_NAME_END = r"(?:[_-](?:key|base|value|id|prod|dev|test|staging|\d)){0,2}[\"'*]{0,2}"
_SET_TO = r"[ \t]{0,20}+(?:=>|:=|[:=：])\*{0,2}[ \t]{0,20}+(?![=:])"
_SAID_TO_BE = (
    r"(?:(?: (?:for|to|of|on|in|at)(?: [^\s]{1,40}+){1,4}?)?(?: (?:is|was)(?: now| set to)?|'s| to)(?:: ?| )"
    r"|[ \t]?(?:现在|已经|已)?(?:就?是|为|改成了?|改为|设为|设置为|设成|换成了?)[:：]?[ \t]?)"
)
_ASSIGNED = re.compile(rf"(?:{_PASSWORD}|{_TOKEN}){_NAME_END}{_SET_TO}{_VALUE}", re.I | re.A)
_PASSWORD_TOLD = re.compile(rf"{_PASSWORD}{_SAID_TO_BE}{_ASCII_VALUE}", re.I | re.A)
_MENTIONED = re.compile(
    rf"(?:{_PASSWORD}|{_TOKEN}|(?<![a-z])(?P<vague>key))(?:{_SAID_TO_BE}|[\"']?{_SET_TO}|[ \t]?){_ASCII_VALUE}",
    re.I | re.A,
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]{32,}+={0,2}")

_CARD_NUMBER = re.compile(r"(?<![\w.-])[3-6]\d{3}([ -]?)\d{4}\1\d{4}\1\d{4}(?![\w-])", re.A)

# A name for a secret, or code that fetches one.
_NOT_A_SECRET = re.compile(
    r"\[(?:redacted|private)\]\W*|\$\{?[A-Z_]+\}?|\$\{\{.*|\$\(.*|<[\w -]+>|\*+"
    r"|[{\[(]|(?:/(?:home|Users|tmp|srv|var)|~)/.*"
    r"|(?:os\.|process\.env|self\.)[\w.\[\]'\"(]*|[\w.]*[._]\w+\([\w.'\"]*"
    r"|(?i:str|string|int|bool|true|false|none|null|nil|undefined|optional(?:\[.*)?|required|managed)"
)
# What people say about a password, as against what it is.
_ABOUT_A_PASSWORD = re.compile(
    r"(?:\w+-)?(?:stor|hash|encrypt|chang|expir|reject|need|rotat|sav|logg|redact|load|pass|us|provid|generat|salt)ed"
    r"|missing|being|working|already|currently|wrong|(?:in)?correct|empty|blank|(?:in)?valid|weak|strong|safe|secure"
    r"|fine|ok|(?:re)?set|long|short|t?here|different|unknown|hidden|mandatory|necessary|it|me|work|an?|the|in|on|at"
    r"|to|of|for|from|no|not|never|always|still|also|now|too|just|only|kept|sent|read|shown|written|y?our|my|their"
    r"|what|be|login|log|access|use"
)
_ENDING = ".,;)"


def redact(text: str) -> str:
    text = _PRIVATE_KEY.sub(REDACTED, _without_private_spans(text))
    text = _ISSUED.sub(REDACTED, text)
    for pattern in _PLACED:
        text = pattern.sub(_hide, text)
    if any(map(text.lower().__contains__, _CLUES)):
        text = _ASSIGNED.sub(_hide, text)
        text = _PASSWORD_TOLD.sub(_hide_told_password, text)
        text = _MENTIONED.sub(_hide_if_opaque, text)
    text = _CARD_NUMBER.sub(lambda number: REDACTED if _passes_luhn(number[0]) else number[0], text)
    return _LONG_RUN.sub(lambda run: REDACTED if _looks_random(run[0]) else run[0], text)


def has_private_span(text: str) -> bool:
    return any(not tag[1] for tag in _PRIVATE_TAG.finditer(text))


def _without_private_spans(text: str) -> str:
    """Spans nest, and one that is never closed runs to the end."""
    kept, depth, resume = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            if not depth:
                kept += [text[resume : tag.start()], PRIVATE]
            depth += 1
        elif depth:
            depth -= 1
            resume = tag.end()
    return "".join(kept) + ("" if depth else text[resume:])


def _value(found: re.Match[str]) -> str:
    return found["secret"].rstrip(_ENDING).strip("\"'`“”「」")


def _hide(found: re.Match[str]) -> str:
    if not _value(found) or _NOT_A_SECRET.fullmatch(_value(found)[:500]):
        return found[0]
    start = found.start("secret") - found.start()
    return found[0][:start] + REDACTED + found[0][start + len(found["secret"].rstrip(_ENDING)) :]


def _hide_told_password(found: re.Match[str]) -> str:
    """Hides "the password is swordfish", and leaves "the password is stored in the vault"."""
    return found[0] if _ABOUT_A_PASSWORD.fullmatch(found["secret"].rstrip(_ENDING + "?!")) else _hide(found)


def _hide_if_opaque(found: re.Match[str]) -> str:
    """After a bare "token" or "key", only what no one would say as a word."""
    value = _value(found)
    has_gap = not found.string[found.start("secret") - 1].isalpha() or not found[0][0].isascii()
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    is_secret = (len(value) >= (16 if found["vague"] else 7) and is_mixed) or (len(value) >= 24 and value.isalnum())
    is_name = re.match(r"[/~(_-]|\./|https?:|\w+:\w+:|(?i:argon2|pbkdf2|sha-?\d|aes-?\d|ed25519|base64)", value)
    return _hide(found) if has_gap and is_secret and not is_name else found[0]


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _looks_random(run: str) -> bool:
    """Random text changes between capitals, small letters and digits far more often than names and paths do."""
    kinds = [character.isupper() + 2 * character.isdigit() for character in run if character.isalnum()]
    changes = sum(first != second for first, second in itertools.pairwise(kinds))
    return len(set(kinds)) == 3 and changes > 0.48 * len(run) and run.count("-") + run.count("/") < 4 + len(run) // 30


def has_gap(text: str) -> bool:
    """Whether a secret or a private span was taken out of it."""
    return REDACTED in text or PRIVATE in text
