"""The recipes behind the shipped models. See docs/training.md."""
