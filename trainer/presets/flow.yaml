# Flow matching on any mesh and across shapes, in a few steps.
model:
  family: flow
  width: 32
  depth: 2
  heads: 2
  patch: 8
  steps: 2
  guidance: 1
  drop: 0.02
training:
  minutes: 10
  learning_rate: 5.0e-3
  weight_decay: 0.05
