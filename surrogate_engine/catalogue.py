"""The bundled models."""

import os
from pathlib import Path

from .errors import ModelError

PRETRAINED = Path(__file__).parent / "pretrained"


def bundled_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRETRAINED.glob("*.safetensors"))}


def find_model(name_or_path: str | os.PathLike[str]) -> Path:
    bundled, path = bundled_models(), Path(name_or_path).expanduser()
    if isinstance(name_or_path, str) and name_or_path.lower() in bundled:
        return bundled[name_or_path.lower()]
    if not path.is_file():
        raise ModelError(
            f"There is no model '{name_or_path}'. Give the path of a model file, or one of: "
            f"{', '.join(bundled)}."
        )
    return path
