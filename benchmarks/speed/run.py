"""CPU, time and memory of Receipts beside its peers, against one loopback server in one go.

python -m benchmarks.speed.run peers   # needs the `inspect` extra
python -m benchmarks.speed.run delay
python -m benchmarks.speed.run scale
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
}


@dataclass(frozen=True)
class Used:
    cpu: float
    wall: float
    mib: float


def mean_of(tries: list[Used]) -> Used:
    """Return the mean times, with the highest peak."""
    cpu, wall, mib = zip(*map(astuple, tries), strict=True)
    return Used(fmean(cpu), fmean(wall), max(mib))


@dataclass(frozen=True)
class Bench:
    folder: Path
    url: str

    def measure(self, command: list[object], calls: int) -> Used:
        """Run a command, and exit unless it succeeds and makes just that many calls."""
        (self.folder / FRESH_DB).unlink(missing_ok=True)
        before, started = self._served(), time.monotonic()
        environment = os.environ | OFFLINE | {"PYTHONPATH": str(HERE.parents[1])}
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
    """Write the very prompts that Receipts sends."""
    printed = subprocess.check_output([*RECEIPTS, "prompts", folder / f"corpus-{cases}", "--json"])
    texts = [
        "\n\n".join(each["content"] for each in row["messages"]) for row in json.loads(printed)["prompts"]
    ]
    print(f"{cases} prompts of {fmean(map(len, texts)) / 1000:.1f} KB, {CONNECTIONS} connections")
    rows = (json.dumps({"input": text, "target": "success"}) for text in texts)
    (folder / "prompts.jsonl").write_text("\n".join(rows))


def peer_commands(on: Bench) -> dict[str, list[object]]:
    base, prompts = f"{on.url}/0/v1", on.folder / "prompts.jsonl"
    task = os.path.relpath(HERE / "inspect_task.py", on.folder)
    return {
        "Bare loop": [sys.executable, HERE / "bare_loop.py", prompts, base, CONNECTIONS],
        "Inspect": [
            *(sys.executable, "-m", "inspect_ai", "eval", task, "-T", f"file={prompts}", "--display", "none"),
            *("--model", "openai-api/openai/bench", "--model-base-url", base),
            *("--max-connections", CONNECTIONS, "--log-dir", on.folder / "inspect"),
        ],
    }


def peers(on: Bench, cases: int, rounds: int) -> None:
    """Compare CPU time. The harnesses take turns, so that a host whose speed wanders treats them alike."""
    on.generate(cases)
    write_peer_inputs(on.folder, cases)
    commands = {"Receipts": on.ours(cases), **peer_commands(on)}
    tries: dict[str, list[Used]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            tries[name].append(on.measure(command, cases))
    print("| Harness | CPU s | Peak MiB | Receipts' CPU ÷ this (range of the rounds) |\n|---|---|---|---|")
    for name, each in tries.items():
        used, ours = mean_of(each), tries["Receipts"]
        ratios = [mine.cpu / theirs.cpu for mine, theirs in zip(ours, each, strict=True)]
        ratio = f"{mean_of(ours).cpu / used.cpu:.2f} ({min(ratios):.2f}–{max(ratios):.2f})"
        print(f"| {name} | {used.cpu:.1f} | {used.mib:.0f} | {ratio} |")


def delay(on: Bench, cases: int, rounds: int) -> None:
    """Compare wall time with calls × delay ÷ connections. Start-up is the time of a run of one case."""
    on.generate(1)
    on.generate(cases)
    for _ in range(rounds):
        start_up, used = on.measure(on.ours(1), 1), on.measure(on.ours(cases, 5000), cases)
        ideal, taken = cases * 5 / CONNECTIONS, used.wall - start_up.wall
        print(f"{taken:.1f} s after start-up, {start_up.wall:.1f} s: {taken / ideal:.3f} of {ideal:.1f} s")


def scale(on: Bench, cases: int, rounds: int) -> None:
    """Compare the CPU time of a case at two sizes. Start-up is the cost of a run of one case."""
    tries: dict[int, list[Used]] = {size: [] for size in (1, cases, 10 * cases)}
    for size in tries:
        on.generate(size)
    for size in rounds * [1, cases, 10 * cases, cases, 1]:
        tries[size].append(on.measure(on.ours(size), size))
    used = {size: mean_of(each) for size, each in tries.items()}
    each = {size: (used[size].cpu - used[1].cpu) / (size - 1) for size in (cases, 10 * cases)}
    for size, seconds in each.items():
        spread = ", ".join(f"{one.cpu:.1f}" for one in tries[size])
        print(
            f"{size} cases: {1000 * seconds:.2f} ms of CPU each, peak {used[size].mib:.0f} MiB ({spread} s)"
        )
    print(f"start-up {used[1].cpu:.1f} s, {used[1].mib:.0f} MiB; ratio {each[10 * cases] / each[cases]:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    benchmarks = {"peers": peers, "delay": delay, "scale": scale}
    parser.add_argument("what", choices=benchmarks)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    # As installing it would. The peers have theirs.
    compileall.compile_dir(HERE.parents[1] / "receipts", quiet=1)
    with bench() as on:
        benchmarks[arguments.what](on, arguments.cases, arguments.rounds)


if __name__ == "__main__":
    main()
