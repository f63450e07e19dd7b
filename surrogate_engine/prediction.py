"""What a prediction returns."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pyvista as pv
from numpy.typing import NDArray

from .analysis.validity import Verdict
from .meshes.sites import Sites
from .meshes.write import write_mesh


@dataclass(frozen=True)
class Prediction:
    coefficients: dict[str, float]
    """CL, CD, CM (nose-up positive), CD_pressure, CD_friction, and in 3D CY."""
    standard_errors: dict[str, float]
    """Of the coefficients, against the training CFD; empty if training had no validation cases."""
    verdict: Verdict
    reasons: list[str]
    """Why the verdict is not "ok"."""
    understood: dict[str, float | str]
    """The model, the conditions, the body's size and incidence, and the reference values."""
    arrays: dict[str, NDArray] = field(repr=False)
    """The arrays of `mesh`, with the rows of all its blocks in turn."""
    _sites: Sites = field(repr=False)

    @cached_property
    def mesh(self) -> pv.DataObject:
        """The mesh that was given, with the `AI_` arrays added to a shallow copy."""
        return self._sites.attach(self.arrays)

    @property
    def row(self) -> dict[str, float | str]:
        """Everything but the arrays, as one row of a table."""
        judged = {"verdict": self.verdict, "reason": "; ".join(self.reasons)}
        errors = {f"{name}_Std": error for name, error in self.standard_errors.items()}
        return {**self.coefficients, **errors, **judged, **self.understood}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `mesh` as .vtu, .vtp, .vtk or .vtm."""
        write_mesh(self.mesh, Path(path))
