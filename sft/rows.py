"""Rows, and dealing those of a step out to the processes in packs."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch


@dataclass(frozen=True, eq=False)
class Row:
    ids: torch.Tensor
    """[length]"""
    mask: torch.Tensor
    """[length], true where a token is trained on. The first token cannot be."""

    @classmethod
    def of(cls, ids: Sequence[int], mask: Sequence[bool]) -> "Row":
        """What follows the last trained token changes nothing, and is left out."""
        trained = torch.tensor(mask, dtype=torch.bool)
        end = int(trained.nonzero().max()) + 1
        return cls(torch.tensor(ids[:end], dtype=torch.long), trained[:end])

    @property
    def trained(self) -> int:
        return int(self.mask[1:].sum())

    def __len__(self) -> int:
        return len(self.ids)


def deal(rows: Sequence[Row], processes: int, pack_tokens: int) -> list[list[list[Row]]]:
    """Each process's packs. All get the same number, since they compute in step; so some packs may be empty."""
    hands: list[list[list[Row]]] = [[] for _ in range(processes)]
    loads = [0] * processes
    for row in sorted(rows, key=len, reverse=True):
        hand = hands[lightest := loads.index(min(loads))]
        loads[lightest] += len(row)
        if pack := next((pack for pack in hand if sum(map(len, pack)) + len(row) <= pack_tokens), None):
            pack.append(row)
        else:
            hand.append([row])
    most = max(map(len, hands))
    return [hand + [[] for _ in range(most - len(hand))] for hand in hands]
