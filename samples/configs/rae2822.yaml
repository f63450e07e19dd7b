# The bundled `rae2822` model.
cases: ../../corpus/rae2822/cases.csv
preset: flow
name: rae2822
description: The RAE 2822 section in steady, fully turbulent, subsonic and transonic flow short of buffet.
source: >-
  SU2 8.5, Spalart-Allmaras, coarse mesh; at Mach 0.734 its drag is 20 % above the tunnel's, and its
  lift within 1 %.
model:
  volume_activation: hardswish
training:
  seed: 1  # The better of two on the validation cases.
