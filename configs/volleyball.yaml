base: paper
data: {name: volleyball, root: datasets/volleyball, protocol: original}
