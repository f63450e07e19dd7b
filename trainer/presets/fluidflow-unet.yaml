# FluidFlow's U-Net (its table 6).
stored_volume_points: 0
model:
  family: fluidflow-unet
training:
  steps: 200000
  cases_per_step: 64
  optimizer: adamw
  learning_rate: 2.0e-4
  weight_decay: 0.01
  schedule: cosine
  clip_norm: 1
  ema: 0.995
