import pytest

from receipts.domain.model import Model
from receipts.llm.logprobs import can_score, read_echo

USAGE = {"prompt_tokens": 3, "completion_tokens": 1}


def body(text, values, usage=USAGE, **more):
    return {"choices": [{"text": text, "logprobs": {"token_logprobs": values, **more}}], "usage": usage}


def test_the_first_token_and_the_written_one_are_left_out():
    assert read_echo(body("a b c d", [None, -1, -2, -9]), "a b c").logprobs == (-1, -2)
    by_offsets = body("a b c d e", [None, -1, -2, -9, -9], None, text_offset=[0, 1, 3, 5, 7])
    assert read_echo(by_offsets, "a b c").logprobs == (-1, -2)


@pytest.mark.parametrize(
    "reply",
    [
        {},
        body(" d", [-9]),
        body(" d e f g", [-1] * 4),
        body("a b c d", None),
        body("a b c d", [None, float("nan"), -1, -1]),
    ],
)
def test_a_reply_that_is_no_sound_echo_gives_none(reply):
    assert read_echo(reply, "a b c").logprobs is None


def test_chat_only_providers_are_not_asked():
    assert can_score(Model(name="hosted_vllm/some", api_base="http://127.0.0.1:9/v1"))
    assert not can_score(Model(name="anthropic/some"))
