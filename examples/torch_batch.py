"""Runs a PyTorch model on batches from several cameras, and prints its boxes in each camera's pixels."""

import argparse
import itertools
import sys

import torch

import framecast

SIDE = 320


class BrightPatch(torch.nn.Module):  # type: ignore[misc]
    """Stands for your detector. For each picture: whether anything is bright, and the box around it."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("luma", torch.tensor([0.2126, 0.7152, 0.0722]).view(3, 1, 1))

    def forward(self, batch: torch.Tensor) -> "tuple[torch.Tensor, torch.Tensor]":
        bright = (batch * self.luma).sum(1) > 0.5
        columns, rows = bright.any(1).int(), bright.any(2).int()
        left, top = columns.argmax(1), rows.argmax(1)
        right, bottom = SIDE - columns.flip(1).argmax(1), SIDE - rows.flip(1).argmax(1)
        return bright.flatten(1).any(1), torch.stack([left, top, right, bottom], 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams", nargs="+")
    parser.add_argument("-n", "--count", type=int, help="batches to run (default: until Ctrl-C)")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()

    model = BrightPatch().to(arguments.device).eval()
    # The daemon scales and converts, so each frame arrives as a 3 x SIDE x SIDE tensor from 0 to 1.
    group = framecast.Group(
        arguments.streams,
        format="rgb_planar_f32",
        size=(SIDE, SIDE),
        fit="letterbox",
        device=arguments.device,
    )
    with group, torch.no_grad():
        for frames in itertools.islice(group, arguments.count):
            present = [(name, frame) for name, frame in zip(group.streams, frames) if frame]
            found, boxes = model(torch.stack([torch.from_dlpack(frame) for _, frame in present]))
            for (name, frame), is_found, box in zip(present, found.tolist(), boxes.tolist()):
                if is_found:
                    corners = (*frame.to_camera(*box[:2]), *frame.to_camera(*box[2:]))
                    print(name, *map(round, corners))


if __name__ == "__main__":
    try:
        main()
    except framecast.Error as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass
