"""Frees a waiting trainer's device memory for the servers, without rebuilding its model or optimiser."""

import gc
from collections.abc import Iterable

import torch


class Parked:
    """Tensors whose data waits in the host's memory. Nothing may use them until `restore`.

    Only their storage is emptied. The tensors stay the same objects on the same device, so tied weights, DDP's hooks,
    FSDP's shards and the 4-bit weights' scales all hold afterwards, which `Module.to` does not promise.
    """

    def __init__(self, tensors: Iterable[torch.Tensor]) -> None:
        self._copies: list[tuple[torch.UntypedStorage, torch.UntypedStorage]] = []
        for tensor in tensors:
            storage = getattr(tensor, "_local_tensor", tensor).untyped_storage()
            if storage.nbytes() and storage.resizable():  # One that is shared with an earlier tensor is empty by now.
                self._copies.append((storage, torch.UntypedStorage(storage.nbytes()).copy_(storage)))
                storage.resize_(0)
        gc.collect()
        torch.cuda.empty_cache()

    def restore(self) -> None:
        while self._copies:
            storage, copy = self._copies.pop()
            storage.resize_(copy.nbytes())
            storage.copy_(copy)
