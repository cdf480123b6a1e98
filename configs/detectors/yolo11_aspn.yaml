base: yolo11
model: {neck: aspn}
