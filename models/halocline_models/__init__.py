"""Offline work: data sets, networks, training, evaluation and ONNX export."""
