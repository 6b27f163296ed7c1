import pytest

from jigsaw_core.batch import encode_batch, read_batch
from jigsaw_core.errors import InputError

CLEAN = '{"photos": [\n{"file_name": "a.jpg", "position": [25684, 51368, 136000]}]}'


def read(tmp_path, data):
    (tmp_path / "batch.json").write_bytes(data)
    return read_batch(tmp_path / "batch.json")


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("25684", '"25684"').encode(),
        CLEAN.replace("a.jpg", "C:\\\\scan\\\\a.jpg").encode(),
        encode_batch({"a.jpg": 100 + 200j}),
    ],
)
def test_ordinary_forms_read_alike(tmp_path, data):
    assert read(tmp_path, data) == {"a.jpg": pytest.approx(100 + 200j)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN[:30], "not valid JSON"),
        ("[]", '"photos" list'),
        ('{"photos": [3]}', "photo 1 needs"),
        (CLEAN.replace("25684", "NaN"), "photo 1 needs"),
        (CLEAN.replace("25684", '"25,684"'), "photo 1 needs"),
        (CLEAN.replace("position", "place"), "photo 1 needs"),
        (CLEAN.replace("}]", '}, {"file_name": "a.jpg", "position": [0, 0]}]'), "a.jpg at two positions"),
    ],
)
def test_a_bad_batch_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text.encode())
