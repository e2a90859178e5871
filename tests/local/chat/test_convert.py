import subprocess
import sys
import time

import pytest

from receipts.domain.errors import InputError
from receipts.local.cache import model_cache
from receipts.local.chat import resolve

pytestmark = pytest.mark.models

CONVERT = """
import sys
from receipts.local.chat import resolve
resolve(sys.argv[1]).gguf_file()
"""


def test_a_folder_is_converted_once(tiny):
    first = resolve(f"local:{tiny}").gguf_file().stat()
    assert resolve(f"local:{tiny}").gguf_file().stat().st_mtime_ns == first.st_mtime_ns


def test_a_conversion_that_is_killed_is_made_again(tiny):
    cache = model_cache()
    with subprocess.Popen([sys.executable, "-c", CONVERT, f"local:{tiny}"]) as process:
        while process.poll() is None and not any(cache.glob("*.partial")):
            time.sleep(0.001)
        process.kill()
    after_the_kill = resolve(f"local:{tiny}").gguf_file()
    content = after_the_kill.read_bytes()
    after_the_kill.unlink()
    assert resolve(f"local:{tiny}").gguf_file().read_bytes() == content
    assert not any(cache.glob("*.partial"))


def test_damaged_weights_are_refused_and_leave_nothing(tiny):
    weights = tiny / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:100_000])
    with pytest.raises(InputError, match="weights cannot be read"):
        resolve(f"local:{tiny}").gguf_file()
    assert {path.suffix for path in model_cache().iterdir()} <= {".lock"}
