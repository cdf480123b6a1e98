base: paper
data: {name: collective, root: datasets/collective, protocol: five}
