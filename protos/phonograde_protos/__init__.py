"""The gRPC API and the Python code generated from it."""
