"""Each forgotten line and each other name in the hypotheses of four examples is harmless or stopped."""

import re
import shutil
from pathlib import Path

import pytest
from pytest import approx

from oobn import InputError, OobnError
from oobn.casework import read_case

DATA = Path(__file__).parents[3] / "examples/data"


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(DATA, tmp_path / "data")


def slips(text):
    start = text.index("[[hypothesis]]")
    for line in re.compile(r"(?m)^(parents|contributors|unknown).*").finditer(text, start):
        yield text[: line.start()] + text[line.end() :]
        for name in re.compile(r'(?<=")\w+(?=")|(?<=parents\.)\w+').finditer(text, *line.span()):
            for other in name[0].swapcase(), "Somebody":
                yield text[: name.start()] + other + text[name.end() :]


@pytest.mark.parametrize(
    "file", ["trio/case.toml", "lab/case.toml", "mixture/case.toml", "mixture/prenatal.toml"]
)
def test_no_slip_moves_the_ratio(data, file):
    path, stops = data / file, 0
    clean = read_case(path).evaluate().log10_lr
    for text in slips(path.read_text()):
        path.write_text(text)
        try:
            result = read_case(path).evaluate()
        except OobnError:
            stops += 1
        else:
            assert result.log10_lr == approx(clean), text
    assert stops >= 5


def test_a_forgotten_unknown_contributor_stops_until_it_is_checked(data):
    path = data / "mixture/case.toml"
    path.write_text(path.read_text().replace("unknown = 1", ""))
    with pytest.raises(InputError, match="fewer contributors") as stop:
        read_case(path)
    path.write_text(f"{str(stop.value).splitlines()[-1]}\n{path.read_text()}")
    assert any("fewer contributors" in words for words in read_case(path).evaluate().qualifications)


def test_fewer_contributors_who_are_enough_do_not_stop(data):
    path = data / "mixture/case.toml"
    path.write_text(path.read_text().replace("unknown = 1", "unknown = 2"))
    assert read_case(path).evaluate().log10_lr > 20
