# MARIO with samples of thickness and camber in place of its shape encoder.
cases: ../cases/cases.csv
preset: mario
model:
  shape: thickness-camber
