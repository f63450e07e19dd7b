"""Where the CFD found no steady flow, from a `rejected.csv` beside a table of cases."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from surrogate_engine.analysis.validity import ASSUMED, UNSETTLED
from surrogate_engine.errors import SurrogateError
from surrogate_engine.geometry.section_flow import CODE_STATIONS
from surrogate_engine.models.card import Card
from surrogate_engine.table import Row, read_table


def read_unsettled(sources: Sequence[Path], card: Card) -> Tensor:
    """As `Experience.unsettled` holds them. Only forces that kept swinging tell of the flow: a bad
    mesh or a solver that blew up does not."""
    rows = []
    if card.layout.space.kind == "section" and set(card.layout.inputs) <= set(UNSETTLED):
        for path in dict.fromkeys(source.with_name("rejected.csv") for source in sources):
            rows += read_table(path, ("reason",)) if path.is_file() else []
    kept = [row for row in rows if _swung(row.cells["reason"]) and row.cells.get("aoa")]
    table = [[*(row.number(n) or ASSUMED[n] for n in UNSETTLED), *_shape(row)] for row in kept]
    return torch.tensor(table).view(len(kept), len(UNSETTLED) + 2 * len(CODE_STATIONS))


def _swung(reason: str) -> bool:
    return reason.startswith("not converged") and "diverged" not in reason


def _shape(row: Row) -> list[float]:
    """Zeros, if all cases are of one body."""
    words = " ".join(
        row.cells.get(name, "").lstrip("'") for name in ("thickness", "camber")
    ).split()
    try:
        values = [float(word) for word in words] or [0.0] * 2 * len(CODE_STATIONS)
    except ValueError:
        values = []
    if len(values) != 2 * len(CODE_STATIONS):
        raise SurrogateError(
            f"{row.where}: thickness and camber need {len(CODE_STATIONS)} numbers each. Leave them "
            "out, or remove the file."
        )
    return values
