# MARIO's ablation with Fourier features of σ = 0.1.
cases: ../cases/cases.csv
preset: mario
model:
  sigmas: [0.1]
