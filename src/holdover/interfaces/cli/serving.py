"""`holdover serve` and `holdover token`."""

from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from holdover import InputError
from holdover.interfaces.cli.options import Json, open_store
from holdover.interfaces.cli.output import bold, day, dim, print_json, say
from holdover.logs import log_file
from holdover.memory import to_plain
from holdover.settings import load_settings
from holdover.text.lines import one_line

if TYPE_CHECKING:
    from holdover.facade.tokens import Tokens
    from holdover.store.tokens import Token

Action = Literal["create", "list", "revoke"]
PORT = 7411


def serve(
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any that is free.")] = PORT,
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 is all of them.")] = "127.0.0.1",
    certificate: Annotated[Path | None, typer.Option(help="A PEM file, to serve HTTPS.")] = None,
    private_key: Annotated[Path | None, typer.Option(help="Its key, unless that file holds it.")] = None,
    open_page: Annotated[bool, typer.Option("--open", help="Show the page in a browser, signed in.")] = False,
) -> None:
    """Serve the memory over HTTP: a page at /, the library's verbs under /v1, and MCP at /mcp."""
    from holdover.facade.tokens import TOKENS
    from holdover.interfaces.cli.model import fetch_model
    from holdover.interfaces.http import server
    from holdover.interfaces.http.app import create_app
    from holdover.interfaces.http.gate import LOOPBACK
    from holdover.interfaces.web.opening import opening

    if private_key and not certificate:
        raise InputError("--private-key needs --certificate.")
    with server.listen(host, port) as listener:
        with open_store(TOKENS, model="none") as reserved:  # a store that will not open stops it here
            fetch_model(reserved.settings)
        app = create_app(hosts=[host], model="local")
        configured = server.configure(app, certificate, private_key)
        address = f"http{'s' * bool(certificate)}://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"Serving at {bold(address)}, with MCP at /mcp and the schema at /openapi.json. Ctrl-C stops it.")
        say(dim(f"Failures are written to {log_file(reserved.home)}."))
        if not open_page and not app.state.tokens.all():
            say(f"Requests need a token, and there is none yet. In another terminal: {bold('holdover token create')}")
        if host not in LOOPBACK and not certificate:
            say("Tokens and memories cross the network unencrypted. Use --certificate, or a proxy that serves HTTPS.")
        with opening(app.state.people, address, say) if open_page else nullcontext():
            server.run(configured, listener)


def token(
    action: Annotated[Action, typer.Argument(case_sensitive=False, help="What to do.")] = "list",
    token_id: Annotated[str | None, typer.Argument(metavar="ID", help="The one to revoke: its id, or itself.")] = None,
    user: Annotated[str | None, typer.Option(help="Whose. A new one is for the `user` setting by default.")] = None,
    label: Annotated[str, typer.Option(help="What a new one is for.")] = "",
    days: Annotated[float | None, typer.Option(help="How long a new one lasts. By default, until revoked.")] = None,
    as_json: Json = False,
) -> None:
    """Create, list or revoke the tokens that open `holdover serve`."""
    from holdover.facade.people import People
    from holdover.facade.tokens import Tokens

    if action == "revoke" and (token_id is None) == (user is None):
        raise InputError("Write: holdover token revoke ID, or for all of one user's: holdover token revoke --user NAME")
    if action != "revoke" and token_id is not None:
        raise InputError(f"Write: holdover token {action} --user NAME")
    with People(model="none", interface="cli") as people:
        tokens = Tokens(people)
        if action == "create":
            return _create(tokens, load_settings().user if user is None else user, label, days, as_json)
        if action == "list":
            found = tokens.all(user)
        else:
            found = tokens.revoke_user(user or "") if token_id is None else [tokens.revoke(token_id)]
    if as_json:
        return print_json(found)
    lines = [f"{bold('Revoked  ') * (action == 'revoke')}{_row(each)}" for each in found]
    return say("\n".join(lines) or "There are no tokens. `holdover token create` makes one.")


def _create(tokens: Tokens, user: str, label: str, days: float | None, as_json: bool) -> None:
    made, secret = tokens.create(user, label, days=days)
    if as_json:
        return print_json(to_plain(made) | {"token": secret})
    typer.echo(f"A token for {user}. It is shown only now. Send it as `Authorization: Bearer TOKEN`.", err=True)
    return say(secret)


def _row(token: Token) -> str:
    end = token.expires_at
    note = "" if end is None else f"  ({'until' if end > datetime.now(UTC) else 'expired'} {day(end)})"
    return f"{token.id}  {dim(day(token.created_at))}  {bold(token.user)}  {one_line(token.label)}{dim(note)}"
