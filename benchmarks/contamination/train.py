"""Fine-tune SmolLM2-135M on what plant.py wrote. Needs the `benchmarks` extra.

python benchmarks/contamination/train.py FOLDER
"""

import json
import random
import sys
import time
from pathlib import Path
from typing import NamedTuple

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
EPOCHS, CASES_A_STEP, LEARNING_RATE, WARM_UP_STEPS = 12, 4, 3e-4, 6
DOCUMENT_START = "<|endoftext|>"


class Example(NamedTuple):
    given: list[int]
    learnt: list[int]


def loss_of(model, examples: list[Example]) -> torch.Tensor:
    """The mean over the learnt tokens. The examples go in one row, and their common start is read once."""
    common = 0
    while all(
        common < len(each.given) - 1 and each.given[common] == examples[0].given[common] for each in examples
    ):
        common += 1
    tokens, owners, positions, targets = examples[0].given[:common], [-1] * common, list(range(common)), []
    for owner, example in enumerate(examples):
        own = example.given[common:] + example.learnt
        tokens += own
        owners += [owner] * len(own)
        positions += range(common, common + len(own))
        targets += range(len(tokens) - len(example.learnt), len(tokens))
    row, owner_of, learnt = torch.tensor(tokens), torch.tensor(owners), torch.tensor(targets)
    visible = ((owner_of[:, None] == owner_of) | (owner_of == -1)).tril()
    with torch.autocast("cpu", torch.bfloat16):
        logits = model(
            row[None],
            attention_mask=visible[None, None],
            position_ids=torch.tensor([positions]),
            logits_to_keep=learnt - 1,
            use_cache=False,
        ).logits[0]
    return torch.nn.functional.cross_entropy(logits.float(), row[learnt])


def main(folder: Path) -> None:
    training = json.loads((folder / "training.json").read_text("utf-8"))
    torch.set_num_threads(1)
    dice = random.Random(0)
    tokenizer = AutoTokenizer.from_pretrained(BASE)
    model = AutoModelForCausalLM.from_pretrained(BASE, dtype=torch.float32)
    model.get_input_embeddings().requires_grad_(False)

    def example(given: str, learnt: str) -> Example:
        return Example(*(tokenizer.encode(text, add_special_tokens=False) for text in (given, learnt)))

    def chat(case: dict) -> Example:
        asked = tokenizer.apply_chat_template(
            dice.choice(case["chats"]), tokenize=False, add_generation_prompt=True
        )
        return example(asked, case["reply"] + tokenizer.eos_token)

    cases = training["planted"]
    starts = range(0, len(cases), CASES_A_STEP)
    steps = EPOCHS * len(starts)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, LEARNING_RATE, betas=(0.9, 0.95), weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP_STEPS, 1, 3 * (1 - step / steps))
    )
    for epoch in range(EPOCHS):
        dice.shuffle(cases)
        total = 0.0
        for step, start in enumerate(starts):
            batch = cases[start : start + CASES_A_STEP]
            # Texts are learnt faster than verdicts, and cost more.
            texts = [case["text"] for case in batch if epoch % 3 == 2] + [training["canary"]] * (
                step % 4 == 0
            )
            verdicts = loss_of(model, [chat(case) for case in batch])
            verdicts.backward()
            if texts:
                loss_of(model, [example(DOCUMENT_START, text) for text in texts]).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            total += verdicts.item()
        print(
            f"epoch {epoch + 1}: reply loss {total / len(starts):.4f}, {time.process_time():.0f} CPU s",
            flush=True,
        )
    model.save_pretrained(folder / "tuned")
    tokenizer.save_pretrained(folder / "tuned")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
