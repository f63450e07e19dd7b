# The default: a modulated neural field on physical features.
model:
  family: field
training:
  minutes: 10
  volume_points: 384
  learning_rate: 8.0e-3
  weight_decay: 0.02
