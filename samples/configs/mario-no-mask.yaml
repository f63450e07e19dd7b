# MARIO's ablation without the boundary-layer mask.
cases: ../cases/cases.csv
preset: mario
model:
  mask_thickness: 0
