base: yolo11
model: {backbone: vanillanet}
