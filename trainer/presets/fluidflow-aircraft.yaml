# FluidFlow's transformer for an aircraft (its table 8). Its batch of 32 was spread over many
# GPUs; one case at a time fits on one.
stored_volume_points: 0
model:
  family: fluidflow-dit
  width: 256
  depth: 12
  heads: 8
  mlp_ratio: 4
  attention: linear
training:
  steps: 300000
  cases_per_step: 1
  optimizer: adamw
  learning_rate: 2.0e-4
  weight_decay: 0.01
  schedule: cosine
  clip_norm: 1
  ema: 0.995
  compile: gpu
