"""Walls, body frames and the features that networks see. Plain arrays; no VTK."""
