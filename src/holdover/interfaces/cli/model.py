"""Gets the models ready, and says what is happening."""

import typer

from holdover.settings import Settings


def fetch_model(settings: Settings) -> None:
    """A failure is a warning: everything works on keywords."""
    from holdover.models import loader

    if settings.embedding and not loader.prepared_name():
        typer.echo("Setting up the embedding model. This happens once, and downloads 220 MB.", err=True)
        if loader.load(download=True) is None:
            typer.echo(f"{loader.last_failure()} Until it is, search uses keywords only.", err=True)
    if settings.rerank and not loader.reranker_folder().exists():
        typer.echo("Setting up the reranking model. This happens once, and downloads 490 MB.", err=True)
        if loader.load_reranker(download=True) is None:
            typer.echo(f"{loader.last_reranker_failure()} Until it is, search goes without it.", err=True)
