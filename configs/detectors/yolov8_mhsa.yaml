# Self-attention between the neck's first C2f and its upsampling.
base: yolov8
model: {attention: mhsa, attention_at: neck}
