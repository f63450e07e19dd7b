"""Run by `ai-surrogate doctor` in pvpython: one real prediction through the filter."""

import math
import sys
from pathlib import Path

import paraview
from paraview import simple

sys.path.append(str(Path(__file__).resolve().parents[1]))

from aisurrogate.batch import run, surrogate

outline = simple.PolyLineSource(Closed=1)
turns = [2 * math.pi * index / 64 for index in range(64)]
outline.Points = [
    value
    for t in turns
    for value in ((1 + math.cos(t)) / 2, 0.08 * math.sin(t) * math.sin(t / 2), 0)
]
row = run(surrogate(outline, Model="airfoil", Extrapolate=1))
print(f"ParaView {paraview.__version__} predicts a lift of {row['CL']:.2f} on a trial outline")
if sys.version_info >= (3, 11) and paraview.__version__.startswith("5.11"):
    print("        It loads no Python plugin by itself: start it with `ai-surrogate paraview`.")
