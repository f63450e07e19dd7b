"""`evaluate`: a model against cases."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from surrogate_engine.analysis.validity import Judge
from surrogate_engine.errors import SurrogateError
from surrogate_engine.models.file import Model
from surrogate_engine.models.network import Sampling

from .comparison import compare
from .config import Reading
from .differences import score_differences
from .metrics import Scores
from .preparation import open_store
from .store import Store


def open_cases(model: Model, sources: Sequence[Path], split: str) -> tuple[Store, list[int]]:
    """The cases, read as the model's own were.

    Where the table names no such split, the one that the trainer made for this model counts;
    in a table of other cases, all are for testing.
    """
    history, space = model.card.provenance, model.card.layout.space
    reading = Reading.model_validate_json(history.get("reading", "{}"))
    store, path = open_store(sources, reading, history.get("task"), model.card)
    if store.space != space:
        raise SurrogateError(f"{path} was prepared for another model. Give the table of cases.")
    made = {name: set(names) for name, names in history.get("splits", {}).items()}
    fitted = made.get("train", set()) | made.get("validation", set())
    records = list(enumerate(store.records))
    cases = [case for case, record in records if split in ("all", record.split)]
    if not cases and split == "test" and not any(record.split for _, record in records):
        cases = [case for case, record in records if record.name not in fitted]
    elif not cases:
        cases = [case for case, record in records if record.name in made.get(split, ())]
    if not cases:
        raise SurrogateError(f"No case is in the split '{split}'. Choose another, or --split all.")
    return store, cases


def score(model: Model, store: Store, cases: list[int], sampling: Sampling) -> dict[str, Any]:
    scores, judge = Scores(len(cases)), Judge(model)
    for case in cases:
        scores.add(compare(judge, store, case, sampling))
    result = scores.result()
    fitted = set(model.card.provenance.get("splits", {}).get("train", ()))
    tested = [store.records[case] for case in cases]
    fitted -= {record.name for record in tested}
    known = [record for record in store.records if record.name in fitted]
    return result | {"differences": score_differences(result["per_case"], tested, known)}
