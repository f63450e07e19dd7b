# MARIO's decoder alone on the wings' named parameters, as the paper has it for control surfaces.
cases: ../../corpus/wings/cases.csv
preset: mario
parameters: [sweep, aspect_ratio, washout, aileron]
model:
  shape: parameters
