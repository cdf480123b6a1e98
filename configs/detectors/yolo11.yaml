# The plain YOLO11, with the papers' recipe. Add model.size=s for twice the width.
model: {backbone: yolo11, neck: pan, family: yolo11}
