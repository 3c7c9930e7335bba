"""The acoustic model in PyTorch: Whisper-tiny's encoder, made to stream.

Attention sees its own chunk and four before it, and knows distances instead of positions. The
frame rate halves after the first layer, which halves the cost of the other three.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from phonograde_common.phones import SYMBOLS
from phonograde_recognizer.features import CHUNK_FRAMES, LEFT_CHUNKS, MEL_BANDS

WIDTH = 384
HEADS = 6
LAYER_CHUNK_FRAMES = (2 * CHUNK_FRAMES, CHUNK_FRAMES, CHUNK_FRAMES, CHUNK_FRAMES)
ACCENT_WIDTH = 32
DROPOUT = 0.1
HIDDEN = -1e4  # the attention logit of a frame that may not be seen
FAST_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Shape(NamedTuple):
    """The widths that training cuts down."""

    channels: int  # of the first convolution
    head: int
    feed: int

    @classmethod
    def of(cls, weights: Mapping[str, Tensor]) -> Self:
        """Of the encoder in a checkpoint."""
        names = "conv1", "layers.0.project", "layers.0.expand"
        channels, projected, feed = (len(weights[f"encoder.{name}.bias"]) for name in names)
        return cls(channels, projected // (3 * HEADS), feed)


WHISPER = Shape(WIDTH, WIDTH // HEADS, 4 * WIDTH)


class Layer(nn.Module):
    def __init__(self, chunk_frames: int, shape: Shape) -> None:
        super().__init__()
        self.chunk_frames = chunk_frames
        self.left_frames = LEFT_CHUNKS * chunk_frames
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.project = nn.Linear(WIDTH, 3 * HEADS * shape.head)
        self.merge = nn.Linear(HEADS * shape.head, WIDTH)
        self.feed_norm = nn.LayerNorm(WIDTH)
        self.expand = nn.Linear(WIDTH, shape.feed)
        self.shrink = nn.Linear(shape.feed, WIDTH)
        self.drop = nn.Dropout(DROPOUT)
        # The heads start out looking at the frame before, the frame after, and ever wider round.
        distances = torch.arange(-2 * self.left_frames, self.left_frames + 1)
        centres = torch.tensor([-1, 1, 0, 0, 0, 0])[:, None]
        slopes = torch.tensor([1.0, 1.0, 0.5, 0.25, 0.12, 0.05])[:, None]
        self.distance_bias = nn.Parameter(-slopes * (distances - centres).abs())

    @property
    def head_width(self) -> int:
        return int(self.merge.in_features // HEADS)

    def bias(self, frames: int) -> Tensor:
        """Attention logits of `frames` queries over the left context and themselves."""
        queries = torch.arange(frames)[:, None]
        keys = torch.arange(-self.left_frames, frames)
        back = queries // self.chunk_frames - keys // self.chunk_frames
        bias = self.distance_bias[:, keys - queries + 2 * self.left_frames]
        return bias.masked_fill((back < 0) | (back > LEFT_CHUNKS), HIDDEN)

    def heads(self, x: Tensor) -> tuple[Tensor, ...]:
        """The query, key and value of each frame: (..., frames, heads, head width)."""
        projected = self.project(self.attention_norm(x))
        return tuple(projected.reshape(*x.shape[:-1], 3 * HEADS, -1).split(HEADS, -2))

    def attend(self, x: Tensor, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        query, key, value = (part.transpose(-3, -2) for part in (query, key, value))
        weights = (query @ key.transpose(-1, -2) * WHISPER.head**-0.5 + bias).softmax(-1)
        x = x + self.merge((weights @ value).transpose(-3, -2).reshape(*x.shape[:-1], -1))
        return x + self.shrink(self.drop(functional.gelu(self.expand(self.feed_norm(x)))))

    def forward(self, x: Tensor, takes: Tensor) -> Tensor:
        """Many takes end to end, in blocks as long as the left context. `takes` is per chunk."""

        def with_previous(blocks: Tensor) -> Tensor:
            return torch.cat([blocks.roll(1, 0), blocks], 1)

        x = x.reshape(-1, self.left_frames, WIDTH)
        query, key, value = self.heads(x)
        owner = takes.repeat_interleave(self.chunk_frames).reshape(-1, self.left_frames)
        strangers = owner[:, None, :, None] != with_previous(owner)[:, None, None, :]
        bias = self.bias(self.left_frames) + HIDDEN * strangers
        return self.attend(x, query, with_previous(key), with_previous(value), bias)


class Encoder(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        # Whisper's two convolutions, as matrix products so that they quantise like the rest.
        self.conv1 = nn.Linear(3 * MEL_BANDS, shape.channels)
        self.conv2 = nn.Linear(3 * shape.channels, WIDTH)
        self.position = nn.Parameter(torch.zeros(WIDTH))
        self.layers = nn.ModuleList(Layer(frames, shape) for frames in LAYER_CHUNK_FRAMES)
        self.pair_weights = nn.Parameter(torch.full((2, WIDTH), 0.5))
        self.norm = nn.LayerNorm(WIDTH)
        self.phones = nn.Linear(WIDTH, len(SYMBOLS))
        self.accent = nn.Linear(WIDTH, ACCENT_WIDTH)

    def front(self, mel: Tensor) -> Tensor:
        """4n + 3 rows of log-mel bands to 2n frames."""
        x = functional.gelu(self.conv1(torch.cat([mel[:-2], mel[1:-1], mel[2:]], 1)))
        x = functional.gelu(self.conv2(torch.cat([x[:-2:2], x[1:-1:2], x[2::2]], 1)))
        return x + self.position

    def halve(self, x: Tensor) -> Tensor:
        return (x.reshape(-1, 2, WIDTH) * self.pair_weights).sum(1)

    def outputs(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Each frame's log posteriors over the blank and the phones, and its accent vector."""
        x = self.norm(x.reshape(-1, WIDTH))
        return self.phones(x).log_softmax(-1), self.accent(x)

    def forward(self, mel: Tensor, takes: Tensor) -> Tensor:
        """Each frame's last hidden state."""
        first, *rest = self.layers
        with torch.autocast("cpu", torch.bfloat16, enabled=FAST_BFLOAT16):
            x = self.halve(first(self.front(mel), takes))
            for layer in rest:
                x = layer(x, takes)
        return x.reshape(-1, WIDTH)


def from_whisper() -> Encoder:
    """An encoder that starts from the weights of openai/whisper-tiny."""
    whisper = load_file(hf_hub_download("openai/whisper-tiny", "model.safetensors"))
    old = {name.removeprefix("model.encoder."): weight for name, weight in whisper.items()}
    new = {"position": old["embed_positions.weight"][:500].mean(0)}
    names = {"conv1": "conv1", "conv2": "conv2", "norm": "layer_norm"}
    for layer in (f"layers.{n}" for n in range(len(LAYER_CHUNK_FRAMES))):
        old[f"{layer}.self_attn.k_proj.bias"] = torch.zeros(WIDTH)
        for kind in ("weight", "bias"):
            parts = [old[f"{layer}.self_attn.{part}_proj.{kind}"] for part in "qkv"]
            new[f"{layer}.project.{kind}"] = torch.cat(parts)
        names |= {
            f"{layer}.attention_norm": f"{layer}.self_attn_layer_norm",
            f"{layer}.merge": f"{layer}.self_attn.out_proj",
            f"{layer}.feed_norm": f"{layer}.final_layer_norm",
            f"{layer}.expand": f"{layer}.fc1",
            f"{layer}.shrink": f"{layer}.fc2",
        }
    for ours, theirs in names.items():
        weight = old[f"{theirs}.weight"]
        new[f"{ours}.weight"] = weight.transpose(1, 2).flatten(1) if weight.dim() == 3 else weight
        new[f"{ours}.bias"] = old[f"{theirs}.bias"]
    encoder = Encoder(WHISPER)
    encoder.load_state_dict(encoder.state_dict() | new)
    return encoder
