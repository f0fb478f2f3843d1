"""Keeping a forward pass's saved activations in the host's memory. The copies run beside the computation."""

from typing import Any

import torch

WINDOW_BYTES = 1 << 30
"""How much may be on its way out, or fetched ahead of the backward pass."""


class Offload:
    """For one forward pass and its backward pass."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._api = device, torch.get_device_module(device)
        self._copier = self._api.Stream()
        self._stored: list[torch.Tensor] = []
        # Held until the computing stream has waited for their copy, so that their memory is not reused too soon.
        self._present: dict[int, tuple[torch.Tensor, Any]] = {}

    def __del__(self) -> None:
        self._api.current_stream(self._device).wait_stream(self._copier)

    def put(self, tensor: torch.Tensor) -> int:
        tensor, number = tensor.detach(), len(self._stored)
        self._stored.append(torch.empty_like(tensor, device="cpu", pin_memory=tensor.is_cuda))
        self._present[number] = tensor, self._copy(self._stored[number], tensor)
        while self._present_bytes() > WINDOW_BYTES:
            self._take(next(iter(self._present)))
        return number

    def get(self, number: int) -> torch.Tensor:
        for ahead in range(number, -1, -1):
            if ahead < number and self._present_bytes() >= WINDOW_BYTES:
                break
            if ahead not in self._present:
                fetched = torch.empty_like(self._stored[ahead], device=self._device)
                self._present[ahead] = fetched, self._copy(fetched, self._stored[ahead])
        return self._take(number)

    def _present_bytes(self) -> int:
        return sum(tensor.nbytes for tensor, _ in self._present.values())

    def _copy(self, target: torch.Tensor, source: torch.Tensor) -> Any:
        self._copier.wait_stream(self._api.current_stream(self._device))
        with self._api.stream(self._copier):
            target.copy_(source, non_blocking=True)
        return self._copier.record_event()

    def _take(self, number: int) -> torch.Tensor:
        tensor, copied = self._present.pop(number)
        self._api.current_stream(self._device).wait_event(copied)
        return tensor
