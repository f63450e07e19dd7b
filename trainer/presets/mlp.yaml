# FluidFlow's baseline (its table 5), with batches of about 177 points.
stored_volume_points: 0
model:
  family: mlp
training:
  minutes: 10
  cases_per_step: 16
  wall_points: 11
  volume_points: 11
  optimizer: adam
  learning_rate: 1.47e-3
  betas: [0.9, 0.999]
  schedule: exponential
