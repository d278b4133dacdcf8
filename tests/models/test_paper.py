"""FELA as published: its size, its switches, and its visual encoder."""

import pytest

torch = pytest.importorskip("torch")

from safetensors.torch import save_file
from transformers import AutoModel, RobertaConfig, RobertaModel

from talkdown.errors import InputError
from talkdown_app.networks.fela import CONFIGS
from talkdown_models.export import VOCABULARY
from talkdown_models.fela.alignment import Alignment
from talkdown_models.fela.config import NAVIGATORS, NavigatorConfig, config_of, switched
from talkdown_models.fela.dialog import TextEncoder
from talkdown_models.fela.grid import SemanticGrid
from talkdown_models.fela.paper import PaperFela
from talkdown_models.fela.visual import VisualEncoder

PAPER = NAVIGATORS["paper"]
THIN = {"visual_width": "2", "visual_depths": "1,1,1,1", "width": "12", "object_widths": "4,4,4,4"}


def millions(module):
    return sum(weights.numel() for weights in module.parameters()) / 1e6


def test_it_has_the_published_size(monkeypatch):
    roberta_base = RobertaConfig(vocab_size=50265, max_position_embeddings=514, type_vocab_size=1)
    monkeypatch.setattr(AutoModel, "from_pretrained", lambda name: RobertaModel(roberta_base))
    with torch.device("meta"):
        fela, heads = PaperFela(PAPER, VOCABULARY), Alignment(PAPER, 768)
    assert millions(fela.visual) == pytest.approx(49.27, abs=0.01), "YOLOv5-x's layers 0 to 9"
    assert millions(fela) + millions(heads) == pytest.approx(191.2, rel=0.02)


def test_the_text_encoder_is_roberta_whatever_the_padding(monkeypatch):
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16, "num_hidden_layers": 2}
    roberta = RobertaModel(RobertaConfig(vocab_size=20, **sizes)).eval()
    monkeypatch.setattr(AutoModel, "from_pretrained", lambda name: roberta)
    states = TextEncoder(PAPER).encode(torch.tensor([[0, 7, 9, 2, 0, 0]]), torch.tensor([[1, 1, 1, 1, 0, 0]]))
    torch.testing.assert_close(states[:, :4], roberta(torch.tensor([[0, 7, 9, 2]])).last_hidden_state)


@pytest.mark.parametrize("size", [5, 7, 9, 11])
def test_each_grid_scale_of_table_5(size):
    config = switched(PAPER, THIN | {"grid_size": str(size)})
    visual = VisualEncoder(config)
    features = visual(torch.rand(2, 3, 224, 224))
    grid = SemanticGrid(config, visual.width, VOCABULARY, 224, config.object_widths)
    assert features.shape[2:] == (size, size)
    assert grid(features, torch.zeros(2, 224, 224, dtype=torch.long)).shape == (2, size * size, 12)


@pytest.mark.parametrize("off", ["image", "semantic", "position"])
def test_each_encoding_of_table_3_is_left_out_alone(off):
    grid = SemanticGrid(switched(NAVIGATORS["tiny"], {f"{off}_encoding": "off"}), 3)
    image, classes = torch.zeros(1, 3, 7, 7), torch.zeros(1, 28, 28, dtype=torch.long)
    cells = grid(image, classes)
    unmoved = {"image": grid(image + 1, classes), "semantic": grid(image, classes + 1), "position": cells.roll(1, 1)}
    assert [name for name, other in unmoved.items() if torch.allclose(other, cells, atol=1e-6)] == [off]


def test_a_file_of_yolo_weights_loads_by_its_own_names(tmp_path):
    config, path = switched(PAPER, THIN), tmp_path / "yolo.safetensors"
    source, encoder = VisualEncoder(config), VisualEncoder(config)
    assert {"model.0.conv.weight", "model.2.m.0.cv2.bn.bias", "model.9.cv2.conv.weight"} < source.state_dict().keys()
    save_file(source.state_dict() | {"model.24.anchors": torch.zeros(3)}, path)
    encoder.load_pretrained(path)
    torch.testing.assert_close(encoder.state_dict(), source.state_dict())
    with pytest.raises(InputError, match="of this size"):
        VisualEncoder(switched(config, {"visual_width": "4"})).load_pretrained(path)


def test_switches_are_read_as_people_write_them():
    config = switched(PAPER, {"alignment": "LRBP, lsp", "pairs": "none", "image_encoding": "False"})
    assert (config.alignment, config.pairs, config.aligns, config.image_encoding) == (("lrbp", "lsp"), (), False, False)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"grid": "9"}, "no setting 'grid'"),
        ({"grid_size": "900"}, "grid_size: Input should be less"),
        ({"alignment": "lrpb"}, "alignment: Input should be 'lrbp'"),
        ({"alignment": "lrbp,lhbp"}, "not both"),
        ({"image_encoding": "no", "semantic_encoding": "no"}, "the grid needs"),
        ({"width": "100"}, "multiple of heads"),
        ({"learning_rate": "nan"}, "learning_rate"),
        ({"view_px": "28"}, "object_widths"),
    ],
)
def test_a_bad_switch_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        switched(PAPER, settings)


def test_a_configuration_stored_before_the_switches_means_what_it_did():
    stored = {"language_layers": 4, "dialog_width": 128, "dialog_layers": 2, "width": 64, "regression": False}
    assert config_of(stored) == NavigatorConfig()
    assert not config_of(stored).aligns


def test_the_command_line_offers_every_configuration():
    assert list(CONFIGS) == list(NAVIGATORS)
