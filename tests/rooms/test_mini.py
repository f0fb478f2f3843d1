import hashlib
from pathlib import Path

from rootstill.rooms import generate_rooms


def test_the_mini_preset_is_the_one_that_the_demo_was_measured_on(tmp_path):
    generate_rooms(tmp_path / "out", 8, (2, 8), preset="mini")
    texts = b"".join(map(Path.read_bytes, sorted(tmp_path.rglob("*.txt"))))
    assert hashlib.sha256(texts).hexdigest()[:16] == "430d4c827e0d3d11"
