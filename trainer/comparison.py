"""A model's answer for a stored case, beside the CFD's. It takes the road that users take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from surrogate_engine.analysis.forces import References, coefficients_of
from surrogate_engine.analysis.uncertainty import coefficient_errors
from surrogate_engine.analysis.validity import complete_conditions
from surrogate_engine.devices import serial_numpy
from surrogate_engine.geometry.body import place
from surrogate_engine.inference import BoundPoints
from surrogate_engine.models.file import Model
from surrogate_engine.models.network import Sampling

from .store import CaseRecord, Store


@dataclass(frozen=True)
class Pair:
    """(n, components), vectors in flow axes."""

    truth: NDArray
    predicted: NDArray
    spread: NDArray | None
    """(n,)"""


@dataclass(frozen=True)
class Comparison:
    record: CaseRecord
    wall: dict[str, Pair]
    volume: dict[str, Pair]
    coefficients: dict[str, float]
    standard_errors: dict[str, float]
    load_spread: float


@serial_numpy()
def compare(model: Model, store: Store, case: int, sampling: Sampling) -> Comparison:
    record, arrays, wall = store.records[case], store.arrays(case), store.wall(case)
    frame, dim = place(wall, store.space).frame, wall.dim
    parts = ["wall", *["volume"] * ("volume/points" in arrays and bool(model.card.layout.volume))]
    positions = np.concatenate([arrays[f"{part}/points"][:, :dim] for part in parts])
    count = len(arrays["wall/points"])
    points = frame.origin + positions.astype(float) @ frame.axes * frame.length
    bound = BoundPoints(model, wall, points, on_wall=np.arange(len(points)) < count)
    known = {n: v for n, v in record.conditions.items() if n in model.card.conditions}
    conditions = complete_conditions(model.card, known)
    solution = bound.solve(conditions | {"aoa": conditions["aoa"] + frame.pitch}, sampling)

    pairs: dict[str, dict[str, Pair]] = {"wall": {}, "volume": {}}
    for part, rows in zip(parts, (slice(count), slice(count, None))):
        for name, truth in store.fields(case, part).items():
            if name in getattr(model.card.layout, part):
                truth = truth @ frame.axes if truth.shape[1] > 1 else truth
                predicted, spread = solution.fields[name], solution.fields.get(f"{name}_Std")
                spread = None if spread is None else spread[rows]
                pairs[part][name] = Pair(truth, predicted[rows].reshape(truth.shape), spread)
    area, length, *origin = record.references
    references = References(area, length, np.array(origin))
    coefficients = (
        coefficients_of(solution.loads, frame, conditions["aoa"], references)
        if wall.has_areas
        else {}
    )
    errors = coefficient_errors(coefficients, solution.load_spread, model.card, frame, references)
    return Comparison(
        record, pairs["wall"], pairs["volume"], coefficients, errors, solution.load_spread
    )
