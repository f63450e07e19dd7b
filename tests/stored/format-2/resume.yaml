cases: ../format-1/cases.csv
model: {wall_width: 8, wall_depth: 1, volume_width: 8, volume_depth: 1, members: 1}
training: {steps: 6}
