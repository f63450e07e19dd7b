# MARIO's decoder as its authors' code has it, where that differs from the paper.
cases: ../cases/cases.csv
preset: mario
model:
  sigmas: [0.5, 1]
  modulation: scale-and-shift
  hyper_depth: 4
  mask_thickness: 0.03
