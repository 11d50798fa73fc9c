"""Trying out a user's network, so that a fault shows before anything trains."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from twenty48.core.errors import InputError
from twenty48.core.parts import blaming, described
from twenty48.game.boards import MAX_EXPONENT, sample_boards
from twenty48.game.settings import Game


def check_network(name: str, build: Callable[[], nn.Module], game: Game) -> None:
    network, boards = build(), torch.from_numpy(sample_boards(10, game))
    with torch.no_grad():
        for weight in network.parameters():  # a layer that starts at zero would hide those before it
            if weight.is_floating_point() and not weight.any():
                weight.normal_(std=0.01)
    _check_outputs(name, network, boards)
    with torch.no_grad():
        _check_boards_are_independent(name, network.eval(), *boards.split(5))
        _check_reloading(name, network, build().eval(), boards[:5])


def _check_outputs(name: str, network: nn.Module, boards: Tensor) -> None:
    for count in (3, 1):
        _outputs(name, network.eval(), boards[:count])
    largest = boards[:3].clone()
    largest[0, 0, :2] = torch.tensor([MAX_EXPONENT, MAX_EXPONENT - 1])
    with blaming(f"boards hold exponents up to {MAX_EXPONENT}, and on those {name}"):
        _outputs(name, network, largest)
    logits, values = _outputs(name, network.train(), boards[:5])
    if not logits.requires_grad:
        raise InputError(f"{name} should give logits that depend on its parameters, but they do not")
    (logits.sum() + values.sum()).backward()


def _check_boards_are_independent(name: str, network: nn.Module, boards: Tensor, others: Tensor) -> None:
    others[2] = boards[2]
    first, again, among_others = (_answers(network, each) for each in (boards, boards, others))
    if not _alike(first, again):
        raise InputError(
            f"{name} gave other outputs for the same boards in eval mode: "
            "it must keep no state between calls, and draw no random numbers"
        )
    if not _alike(first[2], among_others[2]):
        raise InputError(
            f"{name} lets the boards of a batch affect each other in eval mode: "
            "an attention or recurrent layer needs batch_first=True"
        )


def _check_reloading(name: str, network: nn.Module, reloaded: nn.Module, boards: Tensor) -> None:
    reloaded.load_state_dict(network.state_dict())
    if not _alike(_answers(network, boards), _answers(reloaded, boards)):
        raise InputError(
            f"{name} would play differently each time it is loaded, because its state_dict lacks something: "
            "keep random tensors with register_buffer, and layers in an nn.ModuleList"
        )


def _outputs(name: str, network: nn.Module, boards: Tensor) -> tuple[Tensor, Tensor]:
    outputs, count = network(boards.clone()), len(boards)
    wanted = [((count, 4), torch.float32), ((count,), torch.float32)]
    if isinstance(outputs, tuple | list) and len(outputs) == 3:
        *outputs, further = outputs
        named = isinstance(further, dict) and all(isinstance(key, str) for key in further)
        if not (named and all(getattr(each, "shape", ())[:1] == (count,) for each in further.values())):
            raise InputError(
                f"{name} should give further outputs as a dict of tensors with a row for each board, "
                f'such as {{"features": features}}, but gave {described(further)}'
            )
    are_tensors = isinstance(outputs, tuple | list) and all(isinstance(each, Tensor) for each in outputs)
    if not are_tensors or [(each.shape, each.dtype) for each in outputs] != wanted:
        raise InputError(
            f"{name} should give float32 (logits [{count}, 4], values [{count}]) "
            f"for uint8 boards {list(boards.shape)}, but gave {described(outputs)}"
        )
    if not (total := outputs[0].sum() + outputs[1].sum()).isfinite():
        raise InputError(
            f"{name} should give finite numbers, illegal moves included, but gave {total.item()}"
        )
    return outputs[0], outputs[1]


def _answers(network: nn.Module, boards: Tensor) -> Tensor:
    """[N, 5]: the logits and the value."""
    return torch.column_stack(network(boards.clone())[:2])


def _alike(first: Tensor, second: Tensor) -> bool:
    return torch.allclose(first, second, rtol=0, atol=1e-4 * float(first.abs().max()))
