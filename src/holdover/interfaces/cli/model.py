"""Gets the models ready, and says what is happening."""

import typer

from holdover.interfaces.cli.options import open_store
from holdover.interfaces.worker import start_worker
from holdover.settings import Settings, database_url, load_settings, store_folder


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


def embed_again() -> None:
    """After a change of embedder. A worker lives for minutes: sessions and `holdover work` go on where it stops."""
    settings = load_settings()
    if settings.embedding and bool(settings.embedding_url) != bool(settings.embedding_model):
        typer.echo("The built-in model is used until both embedding_url and embedding_model are set.", err=True)
    if not (database_url(None, settings) or any(store_folder().glob("users/*.db"))):
        return
    with open_store(None, model="none") as memory:
        if memory.queue_embedding():
            start_worker(memory)
            typer.echo("Your memories are being embedded again. `holdover status` shows how many are left.", err=True)
