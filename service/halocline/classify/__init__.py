"""The LOFAR and DEMON networks, in ONNX Runtime."""
