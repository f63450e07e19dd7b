"""Picking the bundled model that suits a mesh and its conditions."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from .analysis.validity import complete_conditions
from .catalogue import bundled_models
from .errors import OutOfRangeError, SurrogateError
from .meshes.read import MeshSource, load
from .meshes.scene import WallSource
from .surrogate import BoundMesh, Surrogate

AUTOMATIC = "Automatic"
_RANK = {"ok": 0, "caution": 1, "outside": 2}

Conditions = Mapping[str, Any]


@cache
def _bundled(name: str) -> Surrogate:
    return Surrogate.load(name)


class Binder:
    """One mesh, bound on demand to a named model or to each bundled one."""

    def __init__(
        self, model: str, mesh: MeshSource, wall: WallSource = None, **options: Any
    ) -> None:
        is_automatic = model.lower() == AUTOMATIC.lower()
        self._models = (
            [*map(_bundled, bundled_models())] if is_automatic else [Surrogate.load(model)]
        )
        self._bind = cache(partial(Surrogate.bind, mesh=load(mesh), wall=wall, **options))

    def choose(self, conditions_for: Callable[[Surrogate], Conditions]) -> BoundMesh:
        """The first model that is at home with these conditions, or else the least far off."""
        if len(self._models) == 1:
            return self._bind(self._models[0])
        tried: list[tuple[int, BoundMesh]] = []
        refusals: list[SurrogateError] = []
        for surrogate in self._models:
            try:
                bound = self._bind(surrogate)
                complete_conditions(surrogate.card, conditions_for(surrogate))
                trial = bound.predict(**conditions_for(surrogate), extrapolate=True, fields=False)
            except SurrogateError as error:
                refusals.append(error)
                continue
            if trial.verdict == "ok":
                return bound
            tried.append((_RANK[trial.verdict] * 100 + len(trial.reasons), bound))
        if tried:
            return min(tried, key=lambda pair: pair[0])[1]
        raise min(refusals, key=lambda error: isinstance(error, OutOfRangeError))
