"""What the three services share."""

import os

__version__ = "0.1.0"

# Otherwise ONNX Runtime, once imported, stores a device id and reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
