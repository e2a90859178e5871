"""The package as a user gets it: built, installed, and started from another folder."""

import json
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests import toy
from tests.scripted import Http
from tests.toy import against, write_toy

ROOT = Path(__file__).parent.parent
# Runs a command, refusing and recording every connection but those to one port on loopback.
GUARDED = """
import sys
port, strays = int(sys.argv.pop(1)), []
def guard(event, arguments):
    target = {"socket.connect": arguments[1:2], "socket.getaddrinfo": [arguments[:2]]}.get(event)
    if target and tuple(target[0][:2]) != ("127.0.0.1", port):
        strays.append(target[0])
        raise OSError("not asked for")
sys.addaudithook(guard)
from receipts.cli import main
try:
    main()
finally:
    print("strays:", strays, file=sys.stderr)
"""


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(tmp_path, serve, route):
    project, target = tmp_path / "project", tmp_path / "site"
    for name in ("receipts", "prompts", "corpora"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, project)
    if route == "git":
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-m", "t"],
        ):
            output_of("git", *step, cwd=project)
        requirement = f"git+{project.as_uri()}"
    else:
        output_of(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=project)
        [requirement] = (project / "dist").glob("*.whl")
    offline = ("--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check")
    output_of(sys.executable, "-m", "pip", "install", *offline, "--target", target, requirement)
    shutil.rmtree(project)

    # With -S no .pth file is read, so the checkout cannot stand in for anything that the build left out.
    paths = os.pathsep.join([str(target), *site.getsitepackages()])
    receipts = (sys.executable, "-S", target / "bin" / "receipts")
    server = serve(lambda request: toy.answer("not_yet_knowable", claims=[]))
    for command in (
        ("run", "landmarks", *against(server), "--limit", 2) if route == "git" else ("prompts", "landmarks"),
        ("grade", "landmarks", "example-answers.jsonl", "--judge", "none"),
        ("report", "--html", "report.html", "--json"),
    ):
        done = output_of(*receipts, *command, env=os.environ | {"PYTHONPATH": paths})
    sizes = sorted(run["n"] for run in json.loads(done.stdout)["runs"])
    assert sizes == ([2, 48] if route == "git" else [48])
    assert "iniparib" in Path("report.html").read_text(encoding="utf-8")


def test_help_loads_nothing_heavy():
    imported = output_of(sys.executable, "-X", "importtime", "-m", "receipts", "--help").stderr
    names = {line.rpartition("|")[2].strip() for line in imported.splitlines()}
    assert "typer" in names
    assert not names & {"litellm", "pydantic", "numpy", "rich.console", "sqlite_utils", "jinja2", "httpx"}


def test_three_providers_are_asked_and_no_other_host_is(serve):
    def ollama_too(request):
        if request.path == "/api/generate":
            reply = {
                "model": "m",
                "response": json.dumps(toy.answer("yes")),
                "done": True,
                "done_reason": "stop",
            }
            return Http(200, reply | {"prompt_eval_count": 900, "eval_count": 90})
        return Http(404) if request.path == "/api/show" else toy.right(request)

    server = serve(ollama_too)
    models = (*against(server, "openai/gpt-4o-mini"), "-m", "anthropic/m", "-m", "ollama/m")
    done = output_of(
        sys.executable, "-c", GUARDED, server.server_port, "run", write_toy(n=1), *models, "--json"
    )
    assert [run["counts"]["proven"] for run in json.loads(done.stdout)["runs"]] == [1, 1, 1]
    assert done.stderr == "strays: []\n"
