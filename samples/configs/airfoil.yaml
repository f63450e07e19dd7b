# The bundled `airfoil` model. It also had the cases of `python -m samples.campaign airfoils`.
cases: ../../corpus/sections/cases.csv
stored_volume_points: 2400
name: airfoil
description: >-
  Real sections, 5 to 25 % thick, from incompressible flow to Mach 0.8. Steady, fully turbulent,
  single element, no stall or buffet.
source: >-
  SU2 8.5, Spalart-Allmaras, coarse mesh; on a NACA 0012 its drag is 1 % above CFL3D's at 0 degrees
  and 11 % above at 10, and on the transonic RAE 2822 it is 20 % above the tunnel's.
model:
  members: 1
  context: true
  squared_mach: true
  wall_width: 128
  volume_width: 80
  volume_activation: hardswish
training:
  weight_decay: 0.05
