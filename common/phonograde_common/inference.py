"""An ONNX model that runs on its caller's thread, so that streams share cores and nothing else."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray


class Model:
    def __init__(self, name: str, content: bytes) -> None:
        self.version = f"{name}@{hashlib.sha256(content).hexdigest()[:12]}"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self.inputs = [node.name for node in self.session.get_inputs()]
        self.outputs = [node.name for node in self.session.get_outputs()]
        self.shapes = [node.shape for node in self.session.get_inputs()]
        self.output_shapes = [node.shape for node in self.session.get_outputs()]
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        return list(self.session.run(self.outputs, dict(zip(self.inputs, inputs, strict=True))))

    def bind(
        self, inputs: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]
    ) -> Callable[[], None]:
        """A call that reads and writes these very arrays. An input may be an output too."""
        binding, wrap = self.session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy
        for name, array in zip(self.inputs, inputs, strict=True):
            binding.bind_ortvalue_input(name, wrap(array))
        for name, array in zip(self.outputs, outputs, strict=True):
            binding.bind_ortvalue_output(name, wrap(array))
        binding.arrays = *inputs, *outputs  # it does not keep their memory alive by itself
        return partial(self.session.run_with_iobinding, binding)
