# One frame's boxes, and no pictures.
data: {name: volleyball, root: datasets/volleyball, protocol: corrected}
model:
  mirror: true
  intervention: {tables: spatial}  # One frame has no pairs in time.
train: {epochs: 40, lr: 0.002, average: 0.995, validate_every: 5}
