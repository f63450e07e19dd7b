# The bundled `wing` model.
cases: ../../corpus/wings/cases.csv
name: wing
description: >-
  Swept wings with the ONERA M6's section and taper, half or whole: sweep 20 to 35 degrees, aspect
  ratio 3.5 to 7, washout to 4 degrees and a symmetric aileron to 8; steady, fully turbulent flow
  short of buffet.
source: >-
  SU2 8.5, Spalart-Allmaras, coarse mesh; on the ONERA M6 its drag is 12 % above CFL3D's, and its
  lift within 1 %.
model:
  members: 2
  volume_activation: hardswish
training:
  cases_per_step: 24
