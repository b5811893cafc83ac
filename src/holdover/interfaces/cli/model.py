"""Gets the embedding model ready, and says what is happening."""

import typer

from holdover.settings import Settings


def fetch_model(settings: Settings) -> None:
    """A failure is a warning: everything works on keywords."""
    from holdover.models import loader

    if not settings.embedding or loader.prepared_name():
        return
    typer.echo("Setting up the embedding model. This happens once, and downloads 220 MB.", err=True)
    if loader.load(download=True) is None:
        typer.echo(f"{loader.last_failure()} Until it is, search uses keywords only.", err=True)
