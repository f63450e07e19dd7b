# Flow matching on any mesh and across shapes, in a few steps.
model:
  family: flow
  width: 96
  depth: 3
  patch: 4
  steps: 2
  guidance: 1
  drop: 0.02
training:
  minutes: 10
  learning_rate: 3.0e-3
