"""A folder's tokeniser and chat template, in llama.cpp's terms."""

from typing import Any

from gguf import TokenType

from receipts.llm.embedded.folder import Folder

_SPLITTERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}
"""llama.cpp's names for the ways of splitting text that it shares with `tokenizers`."""


def add_vocabulary(writer: Any, folder: Folder) -> None:
    tokenizer, settings = folder.read_json("tokenizer.json"), folder.read_json("tokenizer_config.json")
    try:
        writer.add_tokenizer_pre(_splitter(tokenizer, folder))
        tokens, kinds = _tokens(tokenizer, folder.config["vocab_size"])
        merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
        first, last = (_special(role, settings, folder, tokens) for role in ("bos", "eos"))
    except (LookupError, TypeError, ValueError) as error:
        raise folder.refusal(f"its tokeniser is damaged or does not fit config.json ({error!r})") from None
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(first)
    writer.add_eos_token_id(last)
    writer.add_add_bos_token(bool(settings.get("add_bos_token")))
    template = folder.path / "chat_template.jinja"
    if text := template.read_text("utf-8") if template.is_file() else settings.get("chat_template"):
        writer.add_chat_template(text)


def _splitter(tokenizer: dict[str, Any], folder: Folder) -> str:
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = splitter.get("pretokenizers", [splitter])
    name = _SPLITTERS.get(tuple(step.get("type") for step in steps))
    altered = tokenizer.get("normalizer") or any(step.get("add_prefix_space") for step in steps)
    if name is None or altered or tokenizer["model"].get("type", "BPE") != "BPE":
        raise folder.refusal(
            "its tokeniser is unlike SmolLM2's or GPT-2's. Convert it with llama.cpp and pass the .gguf file"
        )
    return name


def _tokens(tokenizer: dict[str, Any], size: int) -> tuple[list[str], list[int]]:
    tokens, kinds = [f"[PAD{index}]" for index in range(size)], [TokenType.UNUSED] * size
    for token, index in tokenizer["model"]["vocab"].items():
        tokens[index], kinds[index] = token, TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    return tokens, [int(kind) for kind in kinds]


def _special(role: str, settings: dict[str, Any], folder: Folder, tokens: list[str]) -> int:
    if token := settings.get(f"{role}_token"):
        return tokens.index(token["content"] if isinstance(token, dict) else token)
    index = folder.config[f"{role}_token_id"]
    return int(index[0] if isinstance(index, list) else index)
