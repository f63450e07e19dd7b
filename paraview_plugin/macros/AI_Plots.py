"""A button in ParaView's toolbar: it plots the tables of the selected AI Surrogate filter."""

import paraview
from aisurrogate import FilterError
from aisurrogate.plots import plot
from paraview import simple

try:
    plot(simple.GetActiveSource())
except FilterError as error:
    paraview.print_error(f"AI Surrogate: {error}")
