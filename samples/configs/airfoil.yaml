# The bundled `airfoil` model. Its cases are `python -m samples.campaign airfoils --count 262`.
cases: ../cases/cases.csv
name: airfoil
description: >-
  Single NACA-like sections, 6 to 20 % thick, in steady, incompressible, fully turbulent flow
  short of stall.
source: >-
  SU2 8.5, Spalart-Allmaras, coarse mesh; on a NACA 0012 its drag is 1 % above CFL3D's at 0 degrees
  and 11 % above at 10 degrees.
