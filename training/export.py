"""Writes a training run's encoder as int8 ONNX for the package, and as an fp16 checkpoint."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import save_file
from torch import Tensor, nn

from phonograde_common.phones import NO_PHONE
from phonograde_recognizer.features import CHUNK_FRAMES, MEL_BANDS
from training import corpus
from training.acoustic import Trainee
from training.corpus import Utterance
from training.encoder import HEAD_WIDTH, HEADS, HIDDEN, LEFT_CHUNKS, Encoder

ROOT = Path(__file__).parent.parent
MODEL = ROOT / "services/recognizer/phonograde_recognizer/data/acoustic.onnx"
CHECKPOINT = ROOT / "training/acoustic.fp16.safetensors"
VARIATION_WIDTH = 96


class Step(nn.Module):
    """The encoder on one chunk. Its state, all zeros at first, goes in and comes back out."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.biases = [layer.bias(layer.chunk_frames).detach() for layer in encoder.layers]

    def forward(self, mel: Tensor, filled: Tensor, *past: Tensor) -> tuple[Tensor, ...]:
        filled = torch.cat([filled, torch.ones(2 * CHUNK_FRAMES)])
        hidden = HIDDEN * (1 - filled)
        state = [filled[2 * CHUNK_FRAMES :]]
        x = self.encoder.front(mel)[None]
        for n, layer in enumerate(self.encoder.layers):
            if n == 1:
                x, hidden = self.encoder.halve(x)[None], hidden[::2]
            query, *fresh = (part[0] for part in layer.heads(x).split(1))
            key, value = (torch.cat([past[2 * n + m], fresh[m]], 2) for m in range(2))
            x = layer.attend(x, query, key, value, self.biases[n] + hidden)
            state += [key[:, :, layer.chunk_frames :], value[:, :, layer.chunk_frames :]]
        return *self.encoder.outputs(x), *state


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
    state = [torch.zeros(2 * CHUNK_FRAMES * LEFT_CHUNKS)]
    for layer in encoder.layers:
        state += [torch.zeros(1, HEADS, layer.left_frames, HEAD_WIDTH) for _ in "kv"]
    with tempfile.TemporaryDirectory() as folder:
        traced, folded = f"{folder}/traced.onnx", f"{folder}/folded.onnx"
        torch.onnx.export(
            Step(encoder).eval(),
            (torch.zeros(4 * CHUNK_FRAMES + 3, MEL_BANDS), *state),
            traced,
            input_names=["mel", *(f"state{n}" for n in range(len(state)))],
            output_names=["log_probs", "accents", *(f"next{n}" for n in range(len(state)))],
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
    parser.add_argument("work", type=Path, help="the folder given to training.acoustic")
    args = parser.parse_args()
    weights = {k: v.half() for k, v in torch.load(args.work / "acoustic.pt")["model"].items()}
    save_file(weights, CHECKPOINT)
    model = Trainee(Encoder())
    model.load_state_dict(weights)
    takes = corpus.load(args.data / "speechocean762/train.jsonl", args.work)
    replace_accents(model, [take for take in takes if not take.validation][::3])
    export(model.encoder, MODEL)


if __name__ == "__main__":
    main()
