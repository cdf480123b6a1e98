# Coordinate Attention between the deepest C2f and SPPF.
base: yolov8
model: {attention: ca, attention_at: backbone}
