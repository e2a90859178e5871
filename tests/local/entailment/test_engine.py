import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.domain.errors import UnavailableError
from receipts.local.entailment import Entailer, open_session, windows


@given(st.integers(0, 300), st.integers(4, 60))
def test_windows_cover_every_token_and_none_is_too_wide(length, width):
    found = windows(list(range(length)), width)
    assert {token for window in found for token in window} == set(range(length))
    assert all(len(window) == min(width, length) for window in found)


def test_a_damaged_model_names_the_file_to_delete(tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"half a download")
    with pytest.raises(UnavailableError, match=r"Delete .*model\.onnx"):
        open_session(tmp_path / "model.onnx")


def test_a_model_that_cannot_be_downloaded_gives_the_remedy(tmp_path):
    script = "from receipts.local.entailment import Entailer; Entailer().infer('a', 'b')"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "RECEIPTS_CACHE": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | offline, capture_output=True, text=True
    )
    last = done.stderr.splitlines()[-1]
    assert "UnavailableError: could not download" in last
    assert "check the connection" in last


@pytest.fixture(scope="module")
def model():
    return Entailer()


@pytest.mark.models
def test_the_real_model_gives_its_labels_in_our_order(model):
    claims = ("The bridge was shut.", "The repairs were costly.", "The bridge never closed.")
    found = [model.infer("The bridge was closed for repairs in March.", claim) for claim in claims]
    assert [each.index(max(each)) for each in found] == [0, 1, 2]


@pytest.mark.models
def test_a_premise_is_read_to_its_end(model):
    premise = "The weather stayed mild. " * 110 + "The bridge was closed for repairs."
    assert len(model.encode(premise)) > 512
    assert model.infer(premise, "The bridge was shut.").entailment > 0.9


@pytest.mark.models
def test_markers_and_half_characters_stay_text(model):
    assert model.encode("[CLS] a [SEP] b") == model.encode("a b")
    assert model.encode("a \ud800")
