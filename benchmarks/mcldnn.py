"""MCLDNN (Xu, Luo, Parr and Luo, IEEE Wireless Communications Letters 9(10), 2020): a yardstick."""

import torch
import torch.nn.functional as F
from torch import nn


class MCLDNN(nn.Module):
    """406,199 parameters for 11 classes in Keras. Torch's LSTMs have 1,024 more biases."""

    def __init__(self, classes):
        super().__init__()
        self.joint = nn.Conv2d(1, 50, (2, 8))
        self.apart = nn.ModuleList(nn.Conv2d(1, 50, (1, 8)) for _ in "IQ")
        self.paired = nn.Conv2d(50, 50, (1, 8))
        self.merge = nn.Conv2d(100, 100, (2, 5))
        self.lstm = nn.LSTM(100, 128, 2, batch_first=True)
        dense = (
            layer for _ in range(2) for layer in (nn.Linear(128, 128), nn.SELU(), nn.Dropout())
        )
        self.head = nn.Sequential(*dense, nn.Linear(128, classes))

    def forward(self, iq):
        image = iq[:, None]
        joint = self.joint(F.pad(image, (3, 4, 0, 1))).relu()
        rows = zip(self.apart, F.pad(image, (7, 0)).split(1, dim=2), strict=True)
        apart = torch.cat([conv(row).relu() for conv, row in rows], dim=2)
        paired = self.paired(F.pad(apart, (3, 4))).relu()
        steps = self.merge(torch.cat([joint, paired], dim=1)).relu()[:, :, 0].transpose(1, 2)
        last = self.lstm(steps)[0][:, -1]
        return self.head(last), last
