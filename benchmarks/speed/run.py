"""CPU, time and memory of Receipts beside its peers, against one loopback server in one go.

python -m benchmarks.speed.run peers --peers VENV   # VENV has inspect-ai, openai and lm-eval[api]
python -m benchmarks.speed.run scale
python -m benchmarks.speed.run regrade
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from itertools import count, islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from urllib.request import urlopen

HERE = Path(__file__).parent.resolve()
RECEIPTS = [sys.executable, "-m", "receipts"]
CONNECTIONS = 64
FRESH_DB = "fresh.db"
OFFLINE = {
    "OPENAI_API_KEY": "benchmark",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "HF_HUB_OFFLINE": "1",
    "HF_DATASETS_OFFLINE": "1",
}


@dataclass(frozen=True)
class Used:
    cpu: float
    wall: float
    mib: float


def mean_of(tries: list[Used]) -> Used:
    """With the highest peak."""
    cpu, wall, mib = zip(*map(astuple, tries), strict=True)
    return Used(fmean(cpu), fmean(wall), max(mib))


@dataclass(frozen=True)
class Bench:
    folder: Path
    url: str

    def measure(self, command: list[object], calls: int) -> Used:
        """Fails unless the command succeeds and makes just that many calls."""
        (self.folder / FRESH_DB).unlink(missing_ok=True)
        before, started = self._served(), time.monotonic()
        environment = os.environ | OFFLINE | {"HF_DATASETS_CACHE": str(self.folder / "datasets")}
        log = self.folder / "log"
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, env=environment, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
        if status or self._served() - before != calls:
            sys.exit(f"{command} made {self._served() - before} of {calls} calls:\n{log.read_text()[-2000:]}")
        return Used(usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1024)

    def generate(self, cases: int) -> None:
        flags = ["--seed", 1, "--difficulty", 2, "-n", cases, "--out", f"corpus-{cases}"]
        self.measure([*RECEIPTS, "corpus", "generate", *flags], 0)

    def ours(self, cases: int, delay: int = 0) -> list[object]:
        flags = ["--api-base", f"{self.url}/{delay}/v1", "--concurrency", CONNECTIONS, "--judge", "none"]
        return [*RECEIPTS, "run", f"corpus-{cases}", "-m", "openai/bench", *flags, "--db", FRESH_DB]

    def _served(self) -> int:
        with urlopen(f"{self.url}/served") as reply:
            return int(reply.read())


@contextmanager
def bench() -> Iterator[Bench]:
    with subprocess.Popen([sys.executable, HERE / "server.py"], stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            with TemporaryDirectory() as folder:
                yield Bench(Path(folder), f"http://127.0.0.1:{int(server.stdout.readline())}")
        finally:
            server.terminate()


def write_peer_inputs(folder: Path, cases: int) -> None:
    """The very prompts that Receipts sends."""
    printed = subprocess.check_output([*RECEIPTS, "prompts", folder / f"corpus-{cases}", "--json"])
    texts = [
        "\n\n".join(each["content"] for each in row["messages"]) for row in json.loads(printed)["prompts"]
    ]
    print(f"{cases} prompts of {fmean(map(len, texts)) / 1000:.1f} KB, {CONNECTIONS} connections")
    rows = (json.dumps({"input": text, "target": "success"}) for text in texts)
    (folder / "prompts.jsonl").write_text("\n".join(rows))
    task = {
        "task": "bench",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(folder / "prompts.jsonl")}},
        "test_split": "test",
        "output_type": "generate_until",
        "doc_to_text": "input",
        "doc_to_target": "target",
        "metric_list": [{"metric": "exact_match"}],
    }
    (folder / "tasks").mkdir()
    (folder / "tasks" / "bench.yaml").write_text(json.dumps(task))


def peer_commands(on: Bench, venv: Path, delay: int) -> dict[str, list[object]]:
    base, prompts = f"{on.url}/{delay}/v1", on.folder / "prompts.jsonl"
    task = os.path.relpath(HERE / "inspect_task.py", on.folder)
    return {
        "lm-eval": [
            *(venv / "bin/lm_eval", "--model", "local-chat-completions", "--apply_chat_template"),
            *("--model_args", f"model=bench,base_url={base}/chat/completions,num_concurrent={CONNECTIONS}"),
            *("--tasks", "bench", "--include_path", "tasks", "--log_samples", "--output_path", "lm-eval"),
        ],
        "bare loop": [sys.executable, HERE / "bare_loop.py", prompts, base, CONNECTIONS],
        "Inspect": [
            *(venv / "bin/inspect", "eval", task, "-T", f"file={prompts}", "--display", "none"),
            *("--model", "openai-api/openai/bench", "--model-base-url", base),
            *("--max-connections", CONNECTIONS, "--log-dir", on.folder / "inspect"),
        ],
    }


def peers(on: Bench, venv: Path, cases: int, rounds: int) -> None:
    """The harnesses take turns, so that a host whose speed wanders treats them alike."""
    on.generate(cases)
    write_peer_inputs(on.folder, cases)
    print("| Delay | Harness | CPU s | Wall s | Peak MiB | Receipts' CPU ÷ this (range of the rounds) |")
    print("|---|---|---|---|---|---|")
    for delay in (0, 200):
        commands = {"Receipts": on.ours(cases, delay), **peer_commands(on, venv, delay)}
        tries: dict[str, list[Used]] = {name: [] for name in commands}
        for _ in range(rounds):
            for name, command in commands.items():
                tries[name].append(on.measure(command, cases))
        for name, each in tries.items():
            used, ours = mean_of(each), tries["Receipts"]
            ratios = [mine.cpu / theirs.cpu for mine, theirs in zip(ours, each, strict=True)]
            ratio = f"{mean_of(ours).cpu / used.cpu:.2f} ({min(ratios):.2f}–{max(ratios):.2f})"
            print(f"| {delay} ms | {name} | {used.cpu:.1f} | {used.wall:.1f} | {used.mib:.0f} | {ratio} |")


def scale(on: Bench, cases: int, rounds: int) -> None:
    """Start-up is the cost of a run of one case. Small runs stand on both sides of each large one."""
    tries: dict[int, list[Used]] = {size: [] for size in (1, cases, 10 * cases)}
    for size in tries:
        on.generate(size)
    for size in rounds * [1, cases, 1, cases, 10 * cases, cases, 1, cases, 1]:
        tries[size].append(on.measure(on.ours(size), size))
    used = {size: mean_of(each) for size, each in tries.items()}
    each = {size: (used[size].cpu - used[1].cpu) / (size - 1) for size in (cases, 10 * cases)}
    for size, seconds in each.items():
        spread = ", ".join(f"{one.cpu:.1f}" for one in tries[size])
        print(
            f"{size} cases: {1000 * seconds:.2f} ms of CPU each, peak {used[size].mib:.0f} MiB ({spread} s)"
        )
    print(f"start-up {used[1].cpu:.1f} s, {used[1].mib:.0f} MiB; ratio {each[10 * cases] / each[cases]:.2f}")


def regrade(on: Bench, answers: int) -> None:
    """The landmarks' example answers, repeated. Their first grading fills the cache of judgements."""
    examples = (HERE.parents[1] / "corpora/landmarks/example-answers.jsonl").read_text("utf-8").splitlines()
    repeats = (json.loads(line) | {"repeat": repeat} for repeat in count() for line in examples)
    (on.folder / "answers.jsonl").write_text("\n".join(map(json.dumps, islice(repeats, answers))))
    on.measure([*RECEIPTS, "grade", "landmarks", "answers.jsonl", "--judge", "none"], 0)
    on.measure([*RECEIPTS, "regrade", "--judge", "local"], 0)
    for name, flags in {
        "with the same settings": [],
        "with another rule of defence": ["--min-claims", 3],
        "with another judge, and no support check": ["--judge", "none"],
        "with another judge, whose rulings are cached": ["--judge", "local"],
    }.items():
        used = on.measure([*RECEIPTS, "regrade", *flags], 0)
        print(f"regrading {answers} answers {name}: {used.cpu:.1f} s of CPU, {used.wall:.1f} s in all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["peers", "scale", "regrade"])
    parser.add_argument("--peers", type=Path, default=Path(sys.prefix))
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    # As installing it would. The peers have theirs.
    compileall.compile_dir(HERE.parents[1] / "receipts", quiet=1)
    with bench() as on:
        if arguments.what == "peers":
            peers(on, arguments.peers.resolve(), arguments.cases, arguments.rounds)
        elif arguments.what == "scale":
            scale(on, arguments.cases, arguments.rounds)
        else:
            regrade(on, 5 * arguments.cases)


if __name__ == "__main__":
    main()
