"""A loss term: the network should judge a board and its mirror image alike."""

import random

import torch

import twenty48

# How to mirror boards, and what becomes of the moves up, down, left and right.
MIRRORS = [
    (lambda boards: boards.flip(1), [1, 0, 2, 3]),
    (lambda boards: boards.flip(2), [0, 1, 3, 2]),
    (lambda boards: boards.transpose(1, 2), [2, 3, 0, 1]),
]


def symmetry(batch: twenty48.Batch, weight: float) -> torch.Tensor:
    is_square = batch.boards.shape[1] == batch.boards.shape[2]
    mirror, moves = random.choice(MIRRORS if is_square else MIRRORS[:2])
    logits, values, *_ = batch.network(mirror(batch.boards))
    mirrored = logits[:, moves].masked_fill(~batch.legal, -1e8).log_softmax(dim=1)
    target = batch.log_policy.detach()
    divergence = (target.exp() * (target - mirrored)).sum(dim=1)
    return weight * batch.mean(divergence + (values - batch.values.detach()) ** 2)
