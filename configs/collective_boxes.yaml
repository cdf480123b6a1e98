# Boxes of neighbouring key frames, linked by Social-CAD's tracks, and no pictures.
data: {name: collective, root: datasets/collective, protocol: five, tracks: true, frames: 7}
model:
  mirror: true
  width: 64
  graph: {layers: 2}
train: {epochs: 15, lr: 0.002, average: 0.99}
