"""The recipes behind the shipped models. See docs/training.md."""

import phonograde_common  # noqa: F401 (it must come before ONNX Runtime)
