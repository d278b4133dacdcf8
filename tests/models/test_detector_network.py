import pytest

torch = pytest.importorskip("torch")

from talkdown_models.detector import boxes as coder
from talkdown_models.detector.orcnn import rotated_roi_align


def random_boxes(seed, count=300):
    values = torch.rand(count, 5, generator=torch.Generator().manual_seed(seed))
    angle = values[:, 4:] * 2 * torch.pi
    angle[:4, 0] = torch.arange(4) * torch.pi / 2
    return torch.cat(
        [100 * values[:, :2], 20 + 20 * values[:, 2:3], 3 + 15 * values[:, 3:4], angle.cos(), angle.sin()], 1
    )


def corner_error(first, second):
    return torch.cdist(coder.corners(first), coder.corners(second)).amin(-1).max().item()


def test_midpoint_offsets_of_a_diamond_and_of_an_upright_box():
    boxes = torch.tensor([[5, 5, 10 * 2**0.5, 10 * 2**0.5, 0.5**0.5, 0.5**0.5], [15, 5, 20, 20, 1, 0]])
    deltas = coder.encode_midpoint_offsets(boxes, torch.tensor([[5.0, 5, 20]] * 2))
    assert deltas.abs().flatten().tolist() == pytest.approx([0, 0, 0, 0, 0, 0, 0.5, 0, 0, 0, 0.5, 0.5], abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_both_codes_give_the_box_back(seed):
    boxes, anchors = random_boxes(seed), torch.tensor([50.0, 50, 28]).expand(300, 3)
    assert (
        corner_error(coder.decode_midpoint_offsets(coder.encode_midpoint_offsets(boxes, anchors), anchors), boxes)
        < 0.05
    )
    proposals = random_boxes(seed + 10)
    deltas = coder.encode_refinement(boxes, proposals)
    assert corner_error(coder.decode_refinement(deltas, proposals), boxes) < 0.05
    assert deltas[:, 4].abs().max() <= torch.pi / 4 + 1e-5


def test_roi_align_samples_along_the_turned_box():
    centres = (torch.arange(16.0) + 0.5) * 4
    x_and_y = torch.stack(torch.meshgrid(centres, centres, indexing="xy"))[None]
    pointing_down = torch.tensor([[[30.0, 20, 20, 8, 0, 1]]])
    x, y = rotated_roi_align(x_and_y, pointing_down, 64, 2)[0, 0].tolist()
    assert (x, y) == (pytest.approx([32, 32, 28, 28]), pytest.approx([15, 25, 15, 25]))
