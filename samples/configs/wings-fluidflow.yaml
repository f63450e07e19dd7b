# FluidFlow's transformer on the wings' surfaces, with patches and a batch that a CPU can afford.
cases: ../../corpus/wings/cases.csv
preset: fluidflow-dit
parameters: [sweep, aspect_ratio, washout, aileron]
model:
  patch: 16
  steps: 20
training:
  cases_per_step: 4
  learning_rate: 1.0e-3
