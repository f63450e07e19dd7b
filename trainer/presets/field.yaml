# The default: a modulated neural field on physical features.
model:
  family: field
training:
  minutes: 10
