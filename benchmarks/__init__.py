"""Timings beside their peers. Run them on an idle machine."""
