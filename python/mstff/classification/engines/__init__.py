"""The ways to run a network: ONNX Runtime, or eager torch."""
