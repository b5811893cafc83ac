"""One virtual environment for each peer, since their dependencies conflict with Holdover's."""

import os
import shutil
import subprocess
import tempfile
import venv
from pathlib import Path

_EMBEDDERS = ("fastembed==0.10.1", "sentence-transformers==6.4.0", "torch==2.16.0", "transformers==5.27.1")
REQUIREMENTS = {
    "mem0": ("mem0ai[nlp]==2.2.1", "qdrant-client==1.21.0", "spacy==3.8.21", *_EMBEDDERS),
    "mempalace": ("mempalace==3.11.0", "chromadb==1.5.9", *_EMBEDDERS),
}


def python_of(peer: str, folder: Path) -> Path:
    """The peer's interpreter. Its environment is built under folder/peer on first use, and updated if a pin changes."""
    pins = "\n".join(REQUIREMENTS[peer])
    root = folder.absolute() / peer
    python = root / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    marker = root / "installed.txt"
    if not marker.exists() or marker.read_text(encoding="ascii") != pins:
        venv.create(root, with_pip=True, symlinks=os.name != "nt")
        _run(python, "-m", "pip", "install", "--quiet", *REQUIREMENTS[peer])
        if peer == "mem0":
            _install_spacy_model(python)
        marker.write_text(pins, encoding="ascii")
    return python


def _install_spacy_model(python: Path) -> None:
    """The model is not on PyPI. conda-forge can be mirrored, unlike spaCy's own download, so it comes first."""
    if not shutil.which("micromamba"):
        _run(python, "-m", "spacy", "download", "en_core_web_sm-3.8.0", "--direct")
        return
    packages = Path(_run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "model")
        options = ("--yes", "--no-deps", "--override-channels", "--channel", "conda-forge")
        _run("micromamba", "create", *options, "-r", scratch, "-p", prefix, "spacy-model-en_core_web_sm=3.8.0")
        for name in ("en_core_web_sm", "en_core_web_sm-3.8.0.dist-info"):
            shutil.copytree(next(prefix.rglob(name)), packages / name, dirs_exist_ok=True)


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
