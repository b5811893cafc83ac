import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.sessions import Session, said

from holdover import Holdover
from holdover.text.redact import redact

# Assembled here so that no scanner takes this file for a leak.
BODY = "Zq8" + "xK3mP9vL2nR7tY4wB6cD1fG5hJ0sA" + "uE7i"
SECRETS = [
    ("{}", f"sk-ant-api03-{BODY}"),
    ("密钥{}别告诉别人", f"sk-{BODY.lower()}"),
    ("{}", f"ghp_{BODY}"),
    ("{}", "AKIA" + "QWERTY12UIOP34AS"),
    ("{}", "xoxb-" + "1234567890-abcdefghij"),
    ("{}", f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{BODY}"),
    ("use {} for it", BODY),
    ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "miibogibaajbak"),
    ("-----BEGIN OPENSSH PRIVATE KEY-----\n{}", "cutoffkeybody"),
    ("postgres://admin:{}@db.example.com:5432/shop", "p@ss/w0rd!"),
    ("redis://:{}@cache", "onlypass"),
    ("https://{}@git.example.com/a.git", "0123456789abcdef0123"),
    ("Authorization: Bearer {}", "opaquetokenvalue"),
    ("curl -u me:{} https://example.com", "curlpass"),
    ("mysql -u root -p{} shop", "mysqlpass"),
    ("docker login -u me -p {}", "dockerpass"),
    ("login with admin / {}", "Xk9#mP2vLq"),
    ("{} is the admin password", "Summer#2026"),
    ("my card is {}", "4111 1111 1111 1111"),
    ("token=ghp_" + BODY + "&password={}", "secondpair"),
    ("the password is {}", "starling"),
    ('"password": "a\\"{}"', "afterquote"),
    ("x\npassword:\n  {}\nuser: me", "nextline"),
    ("DB_PASSWORD={}", "plainword"),
    ("export AWS_SECRET_ACCESS_KEY={}", "abcd/efgh+ijkl"),
    ('{{"api_key": "{}"}}', "two words"),
    ("HOLDOVER_KEY={}", "0f" * 32),
    ("the password is {}", "swordfish"),
    ("My password for the staging box is {}, keep it safe", "hunter2"),
    ("log in with password {} please", "Tr0ub4dor"),
    ("our token is {}", "abc123def456"),
    ("数据库密码是{}，别外传", "mima8888"),
    ("密码：{}", "芝麻开门"),
    ("a <private>{}</private> b", "hiddenclosed"),
    ("a <PRIVATE>x <private>y</private> {}</private> b", "hiddennested"),
    ("a <private>{}", "hiddenunclosed"),
]


@pytest.mark.parametrize(("frame", "secret"), SECRETS)
def test_a_secret_is_removed(frame, secret):
    redacted = redact(frame.format(secret))
    assert secret not in redacted
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "The password is stored in the vault, and the token expires hourly.",
        "Passwords are hashed with argon2id.",
        "The primary key is user_id.",
        "max_tokens=4096 and token_count = 3",
        "def login(password: str) -> None:",
        "API_KEY=$API_KEY or token = os.environ['TOKEN']",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "session 550e8400-e29b-41d4-a716-446655440000",
        "src/components/UserProfile2/AbstractSingletonProxyFactoryBean.tsx",
        "http://localhost:3000/users/@me and git@example.com:a/b.git",
        "pip install scikit-learn, then run task-sk-runner",
        "Pin to version 3, and pin numpy==1.26",
        "token = lexer.next_token()",
        "cache key: user:123:profile",
        "password: required, min 12 characters",
        "密码必须至少八位",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@given(st.lists(st.sampled_from(["<private>", "</private>", "word", " "]), max_size=14))
def test_a_word_survives_exactly_when_no_span_is_open(parts):
    depth, text, public = 0, "", []
    for number, part in enumerate(parts):
        depth = max(0, depth + (part == "<private>") - (part == "</private>"))
        text += f" w{number} " if part == "word" else part
        public += [f"w{number}"] * (part == "word" and not depth)
    assert re.findall(r"w\d+", redact(text)) == public


def test_nothing_reaches_the_disk_by_any_way_in(machine):
    shop = machine.repository("shop", remote="https://me:remotesecret@example.com/shop.git")
    live, past = Session(machine, shop), Session(machine, shop)
    with Holdover(project=shop) as mem:
        revised = mem.remember("A note to revise.")
        for number, (frame, secret) in enumerate(SECRETS):
            text = f"Remember: note {number} says {frame.format(secret)}"
            mem.remember(text)
            mem.revise(revised.id, content=text + " again")
            mem.as_model(None).remember(f"Planted {text}")
            mem.observe([*said(text), {"role": "assistant", "content": text}], session=str(number))
            mem.recall(text)
            live.user(text).assistant(text)
            past.user("Go on").tool("TodoWrite", {"todos": [{"content": text}]}).assistant(text)
        key = SECRETS[0][1]
        mem.remember("A tagged note.", tags=[key])
        mem.observe(said("Hello", id=key, name=key), session=key)
        mem.in_project(key).remember("A note in an odd project.")
    machine.ok("remember", f"The deploy key is {key}", cwd=shop)
    machine.hook(live.prompt(key))
    machine.hook(live.event("Stop"))
    machine.ok("import", past.path)
    machine.settle()
    everything = machine.decrypted().lower()
    assert b"note 3 says" in everything
    assert [secret for _, secret in [*SECRETS, ("", "remotesecret")] if secret.lower().encode() in everything] == []


def test_the_reply_to_a_private_span_is_not_kept(mem, machine):
    mem.observe(said("My diagnosis is <private>narwhal pox</private>, what now?"), session="s")
    mem.observe([{"role": "assistant", "content": "For narwhal pox, rest."}], session="s")
    mem.observe([*said("Say more"), {"role": "assistant", "content": "Narwhal pox passes."}], session="s")
    mem.observe([*said(*"abcdefghij"), {"role": "assistant", "content": "Ready for the ostrich."}], session="s")
    assert b"narwhal" not in machine.decrypted().lower()
    assert b"ostrich" in machine.decrypted()


def test_a_cut_cannot_leave_half_a_secret(machine):
    with Holdover(max_turn_characters=1_000) as mem:
        mem.observe(said("word " * 196 + "postgres://me:halfsecret@db/shop and more"))
    assert b"halfse" not in machine.decrypted()
