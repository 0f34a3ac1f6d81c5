"""The trajectory network: a bidirectional LSTM, a dense layer and a softmax. It needs torch and numpy alone."""

import copy

import numpy as np
import torch
from torch import Tensor, nn

UNITS, BATCH, PATIENCE = 128, 64, 6


class Network(nn.Module):
    """Each direction is an LSTM of its own. Packed sequences would do the same, several times slower on a CPU."""

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.ways = nn.ModuleList(nn.LSTM(features, UNITS, batch_first=True) for _ in range(2))
        self.head = nn.Sequential(nn.Linear(2 * UNITS, UNITS), nn.ReLU(), nn.Linear(UNITS, classes))
        # Units start with memories from one step to a whole path long. Torch's own start forgets within a few.
        for name, bias in self.named_parameters():
            if "bias_ih" in name:
                memory = torch.linspace(1, 240, UNITS).log()
                bias.data[: 2 * UNITS] = torch.cat([-memory, memory])

    def forward(self, paths: Tensor) -> Tensor:
        """Steps that hold NaN are gaps, and are skipped."""
        ends = []
        for lstm, steps in zip(self.ways, (paths, paths.flip(1)), strict=True):
            gap = steps[..., 0].isnan()
            order, seen = gap.byte().argsort(dim=1, stable=True), (~gap).sum(dim=1)
            packed = steps.nan_to_num().take_along_dim(order[..., None], 1)[:, : int(seen.max())]
            ends.append(lstm(packed)[0][torch.arange(len(seen)), seen - 1])
        return self.head(torch.cat(ends, 1))


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@torch.no_grad()
def _logits(network: Network, paths: Tensor) -> Tensor:
    return torch.cat([network(batch) for batch in paths.split(4 * BATCH)])


def predict(
    paths: np.ndarray, who: np.ndarray, train: np.ndarray, check: np.ndarray, epochs: int, seed: int
) -> np.ndarray:
    """Each path's class, by the network of the epoch that did best on the rows `check`."""
    torch.manual_seed(seed)
    x, y = torch.tensor(paths, dtype=torch.float32, device=device()), torch.tensor(who, device=device())
    network = Network(paths.shape[2], int(who.max()) + 1).to(device())
    optimiser, best = torch.optim.Adam(network.parameters(), 3e-3), (np.inf, 0, network.state_dict())
    for epoch in range(epochs):
        for batch in torch.tensor(train)[torch.randperm(len(train))].split(BATCH):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(x[batch]), y[batch]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
        loss = float(nn.functional.cross_entropy(_logits(network, x[check]), y[check]))
        if loss < best[0]:
            best = (loss, epoch, copy.deepcopy(network.state_dict()))
        elif epoch - best[1] >= PATIENCE:
            break
    network.load_state_dict(best[2])
    return _logits(network, x).argmax(1).cpu().numpy()
