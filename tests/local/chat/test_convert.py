import subprocess
import sys
import time

import pytest

from receipts.domain.errors import InputError
from receipts.local.cache import model_cache
from receipts.local.chat.convert import gguf_file
from receipts.local.chat.models import resolve

pytestmark = pytest.mark.models

CONVERT = """
import sys
from receipts.local.chat.convert import gguf_file
from receipts.local.chat.models import resolve
gguf_file(resolve(sys.argv[1]))
"""


def test_a_folder_is_converted_once(tiny):
    first = gguf_file(resolve(f"local:{tiny}")).stat()
    assert gguf_file(resolve(f"local:{tiny}")).stat().st_mtime_ns == first.st_mtime_ns


def test_a_conversion_that_is_killed_is_made_again(tiny):
    cache = model_cache()
    with subprocess.Popen([sys.executable, "-c", CONVERT, f"local:{tiny}"]) as process:
        while process.poll() is None and not any(cache.glob("*.partial")):
            time.sleep(0.001)
        process.kill()
    after_the_kill = gguf_file(resolve(f"local:{tiny}"))
    content = after_the_kill.read_bytes()
    after_the_kill.unlink()
    assert gguf_file(resolve(f"local:{tiny}")).read_bytes() == content
    assert not any(cache.glob("*.partial"))


def test_damaged_weights_are_refused_and_leave_nothing(tiny):
    weights = tiny / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:100_000])
    with pytest.raises(InputError, match="weights cannot be read"):
        gguf_file(resolve(f"local:{tiny}"))
    assert {path.suffix for path in model_cache().iterdir()} <= {".lock"}
