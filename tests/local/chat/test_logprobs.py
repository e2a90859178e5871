import pytest
from pytest import approx

from receipts.domain.errors import InputError
from receipts.local.chat import resolve, token_logprobs

pytestmark = pytest.mark.models

SMALLEST = "local:135m"


def test_the_likely_word_scores_higher():
    (paris,), (berlin,) = (
        token_logprobs(SMALLEST, city, "The capital of France is ") for city in ("Paris", "Berlin")
    )
    assert berlin + 4 < paris < 0


def test_a_prefix_is_the_same_as_the_start_of_the_text():
    whole = token_logprobs(SMALLEST, " of France is Paris", "The capital")
    assert token_logprobs(SMALLEST, " is Paris", "The capital of France") == approx(whole[-2:], abs=1e-3)


def test_numpy_on_the_folder_agrees_with_llama_cpp_on_its_conversion(tiny):
    text, converted = "IL-6 fell by ≥ 12 µg in 漢 patients", resolve(f"local:{tiny}").gguf_file()
    expected = token_logprobs(f"local:{tiny}", text)
    assert token_logprobs(f"local:{converted}", text) == approx(expected, abs=0.15)
    assert max(expected) - min(expected) > 2


def test_a_long_text_is_scored_alike_across_chunks(tiny):
    name, words = f"local:{tiny}", " one two three" * 100
    whole = token_logprobs(name, words * 2, "Count")
    assert token_logprobs(name, words, "Count" + words) == approx(whole[300:], abs=1e-3)


def test_an_empty_text_has_no_tokens_and_a_long_one_is_refused(tiny):
    assert token_logprobs(f"local:{tiny}", "") == []
    with pytest.raises(InputError, match="fewer than 4096"):
        token_logprobs(f"local:{tiny}", "7" * 5000)
