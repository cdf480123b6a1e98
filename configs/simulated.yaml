# The simulated classroom, from its pixels through a small RegNet-Y. Nothing is downloaded.
data: {name: simulated, frames: 5}
model:
  backbone: regnety_002
  pretrained: false
  image_size: [320, 180]
  cells: 3
  width: 64
  graph: {layers: 2}
loss: {individual_weight: 5}
tune: {epochs: 4, batch_size: 4, lr: 0.003}
train: {epochs: 15, batch_size: 16, lr: 0.003}
