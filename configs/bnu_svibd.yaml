base: paper
data: {name: bnu_svibd, root: datasets/bnu_svibd}
model:
  intervention: {prior: literature}
