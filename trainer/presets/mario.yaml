# MARIO as its paper states it; sizes that the paper leaves out are those of its authors' code.
model:
  family: mario
training:
  minutes: 60
  cases_per_step: 4
  # A tenth of the mesh at each step, as in the paper, for meshes like the samples'.
  volume_points: 1024
  wall_points: 64
  optimizer: adam
  learning_rate: 1.0e-3
  betas: [0.9, 0.999]
  schedule: plateau
  clip_value: 1
