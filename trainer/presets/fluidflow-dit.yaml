# FluidFlow's transformer for an airfoil (its table 7). Raise stored_volume_points for velocity.
stored_volume_points: 0
model:
  family: fluidflow-dit
training:
  steps: 200000
  cases_per_step: 64
  optimizer: adamw
  learning_rate: 2.0e-4
  weight_decay: 0.01
  schedule: cosine
  clip_norm: 1
  ema: 0.995
