"""Writes the mean of some runs' encoders as int8 ONNX, and as an fp16 checkpoint."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import save_file
from torch import Tensor, nn

from phonograde_common.phones import NO_PHONE
from phonograde_recognizer.features import CHUNK_FRAMES, LEFT_CHUNKS, MEL_BANDS, RING_CHUNKS
from training import corpus
from training.acoustic import Trainee
from training.corpus import Utterance
from training.encoder import HEADS, HIDDEN, Encoder, Layer

ROOT = Path(__file__).parent.parent
MODEL = ROOT / "services/recognizer/phonograde_recognizer/data/acoustic.onnx"
CHECKPOINT = ROOT / "training/acoustic.fp16.safetensors"
VARIATION_WIDTH = 96
PROBABILITY_FLOOR = 1e-7


class Step(nn.Module):
    """The encoder on one chunk, as `phonograde_recognizer.acoustic` calls it.

    Each layer's keys and values are rings of chunks, which go in and come back out with this chunk
    over the oldest. Frames come first in them, which ONNX Runtime multiplies with no transposing.
    """

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.tables = [ring_tables(layer) for layer in encoder.layers]

    def forward(self, mel: Tensor, phase: Tensor, *rings: Tensor) -> tuple[Tensor, ...]:
        x, updated = self.encoder.front(mel), []
        for n, layer in enumerate(self.encoder.layers):
            x = self.encoder.halve(x) if n == 1 else x
            rows, bias = (table[phase] for table in self.tables[n])
            query, *fresh = layer.heads(x)
            updated += [PutRows.apply(rings[2 * n + m], rows, fresh[m]) for m in range(2)]
            x = layer.attend(x, query, updated[-2], updated[-1], bias)
        log_probs, accents = self.encoder.outputs(x)
        return log_probs.exp() + PROBABILITY_FLOOR, accents, *updated


class PutRows(torch.autograd.Function):
    """`index_put`, exported as the one node that it needs."""

    @staticmethod
    def forward(_: object, ring: Tensor, rows: Tensor, fresh: Tensor) -> Tensor:
        return ring.index_put((rows[:, 0],), fresh)

    @staticmethod
    def symbolic(graph: Any, *inputs: torch.Value) -> Any:
        return graph.op("ScatterND", *inputs)


def ring_tables(layer: Layer) -> tuple[Tensor, Tensor]:
    """For each phase, a chunk's rows in the ring and its bias: a turn to fill it, and one full."""
    frames, biases = layer.chunk_frames, []
    for phase in range(2 * RING_CHUNKS):
        bias = layer.bias(frames).detach()
        bias[..., : max(LEFT_CHUNKS - phase, 0) * frames] = HIDDEN
        biases.append(bias.roll((phase + 1) * frames, 2))
    rows = torch.arange(RING_CHUNKS * frames).reshape(RING_CHUNKS, frames, 1)
    return torch.cat([rows, rows]), torch.stack(biases)


@torch.no_grad()
def replace_accents(model: Trainee, takes: Sequence[Utterance]) -> None:
    """The accent vector becomes the main ways in which states differ within one phone.

    The vector that predicted the ratings has memorised the training takes, and would mislead the
    grader, which learns from the same ones.
    """
    encoder = model.encoder
    heard = [model.listen([take], None)[0] for take in takes]
    phones = torch.cat([one.log_probs.argmax(1) for one in heard])
    states = encoder.norm(torch.cat([one.hidden for one in heard]))[phones != NO_PHONE]
    phones = phones[phones != NO_PHONE]
    centred = [states[phones == n] - states[phones == n].mean(0) for n in phones.unique()]
    variances, axes = torch.linalg.eigh(torch.cat(centred).T.cov())
    weight = (axes / variances.sqrt() / 2).T.flip(0)[:VARIATION_WIDTH]
    encoder.accent.weight = nn.Parameter(weight)
    encoder.accent.bias = nn.Parameter(-weight @ states.mean(0))


def export(encoder: Encoder, path: Path) -> None:
    sizes = [RING_CHUNKS * layer.chunk_frames for layer in encoder.layers for _ in "kv"]
    rings = [torch.zeros(size, HEADS, encoder.layers[0].head_width) for size in sizes]
    with tempfile.TemporaryDirectory() as folder:
        traced, folded = f"{folder}/traced.onnx", f"{folder}/folded.onnx"
        torch.onnx.export(
            Step(encoder).eval(),
            (torch.zeros(4 * CHUNK_FRAMES + 3, MEL_BANDS), torch.tensor(0), *rings),
            traced,
            input_names=["mel", "phase", *(f"ring{n}" for n in range(len(rings)))],
            output_names=["phones", "accents", *(f"next{n}" for n in range(len(rings)))],
            opset_version=20,
            dynamo=False,
        )
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = folded
        onnxruntime.InferenceSession(traced, options, disabled_optimizers=["MatMulAddFusion"])
        # Seven-bit weights cannot saturate the 16-bit sums of processors without VNNI.
        quantize_dynamic(
            folded,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            nodes_to_exclude=["/phones/Gemm_MatMul", "/accent/Gemm_MatMul"],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds speechocean762/")
    parser.add_argument("work", type=Path, nargs="+", help="the folders of the runs to average")
    args = parser.parse_args()
    runs = [torch.load(work / "acoustic.pt")["model"] for work in args.work]
    weights = {name: torch.stack([run[name] for run in runs]).mean(0).half() for name in runs[0]}
    save_file(weights, CHECKPOINT)
    model = Trainee.of(weights).eval()
    takes = corpus.load(args.data / "speechocean762/train.jsonl", args.work[0])
    replace_accents(model, [take for take in takes if not take.validation][::3])
    export(model.encoder, MODEL)


if __name__ == "__main__":
    main()
