"""Writes the embeddings that the benchmarks read: `python -m benchmarks.embed DATA`.

They are the pooled outputs of `facebook/dinov2-small` for the first 30,000 Fashion-MNIST images at
56 x 56 pixels, scaled to unit length. It needs `torch` and `transformers`.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel

from benchmarks import datasets

MEAN, SPREAD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


def main(folder: Path) -> None:
    data = datasets.fashion(folder, 30_000)
    model = AutoModel.from_pretrained("facebook/dinov2-small")
    images, parts = torch.tensor(data.X, dtype=torch.float32).reshape(-1, 1, 28, 28), []
    with torch.inference_mode():
        for batch in images.split(100):
            pixels = (torch.nn.functional.interpolate(batch, 56, mode="bilinear") - MEAN) / SPREAD
            parts.append(torch.nn.functional.normalize(model(pixels).pooler_output))
    np.savez(folder / "embeddings.npz", X=torch.cat(parts).numpy(), y=data.y)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
