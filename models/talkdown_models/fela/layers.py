"""Building blocks that export with any sequence length."""

from torch import Tensor, nn
from torch.nn import functional

MASKED = -1e4
_HEADS = 4


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs))


class TransformerLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width))

    def forward(self, tokens: Tensor, present: Tensor) -> Tensor:
        batch = tokens.shape[0]
        heads = self.attend(tokens).reshape(batch, -1, 3, _HEADS, self.width // _HEADS).permute(2, 0, 3, 1, 4)
        bias = (1 - present[:, None, None]) * MASKED
        attended = functional.scaled_dot_product_attention(heads[0], heads[1], heads[2], bias)
        tokens = tokens + self.merge(attended.transpose(1, 2).reshape(batch, -1, self.width))
        return tokens + self.feed(tokens)


class Transformer(nn.Module):
    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(TransformerLayer(width) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor, present: Tensor) -> Tensor:
        """`present` is 1 for a token and 0 for padding."""
        for layer in self.layers:
            tokens = layer(tokens, present)
        return self.norm(tokens)
