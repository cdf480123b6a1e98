base: yolo11
model: {backbone: yolov8, family: yolov8}
