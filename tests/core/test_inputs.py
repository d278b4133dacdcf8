import gzip
import unicodedata

import pytest
from pydantic import BaseModel

from talkdown.errors import InputError
from talkdown.inputs import in_any_case, read_json, read_json_lines, read_text, read_yaml


class Line(BaseModel):
    say: str


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, newline):
    def saved(text):
        (tmp_path / "à l'est.txt").write_bytes(text.replace("\n", newline).encode(encoding))
        return tmp_path / "à l'est.txt"

    assert read_text(saved("37°\ncafé\n")) == "37°\ncafé\n"
    assert read_json(saved('\n{"Say": [\n{"TO ": "Café"}]}\n\n')) == {"say": [{"to": "Café"}]}
    assert read_yaml(saved("%YAML:1.0\n\nSay:\n  TO: No\n")) == {"say": {"to": "No"}}
    lines = read_json_lines(saved('\n{"SAY": "a\u2028b"}\n \n\ufeff{"say": "é"}'), Line.model_validate)
    assert [(number, line.say) for number, line in lines] == [(2, "a\u2028b"), (4, "é")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "fine\ncafé\n".encode("cp1252"), r"not UTF-8 text \(line 2\); save it as UTF-8"),
        ("a.txt", b" " * 1001, "larger than 0.001 MB"),
        ("a.txt.GZ", gzip.compress(b" " * 1001), "larger than 0.001 MB"),
        ("a.txt.gz", gzip.compress(b"text")[:-4], "not a whole gzip file"),
    ],
    ids=["ansi", "large", "bomb", "cut"],
)
def test_what_cannot_be_read_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} is {cause}"):
        read_text(tmp_path / name, 0.001)


@pytest.mark.parametrize(
    ("line", "cause"), [("{", "not one JSON record"), ("{}", "say: Field required"), ("[" * 9000, "")], ids=range(3)
)
def test_a_bad_line_is_numbered(tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text(f'{{"say": "hold"}}\n\n{line}')
    with pytest.raises(InputError, match=f"a.jsonl, line 3: {cause}"):
        list(read_json_lines(tmp_path / "a.jsonl", Line.model_validate))


def test_a_name_is_found_as_windows_or_a_mac_would_find_it(tmp_path):
    (stored := tmp_path / unicodedata.normalize("NFD", "Città.TIF")).touch()
    assert in_any_case(tmp_path / "città.tif").samefile(stored)
    assert in_any_case(tmp_path / "gone/città.tif") == tmp_path / "gone/città.tif"
