"""The Python examples in the manual run."""

import importlib.util
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_examples(page, corpus, monkeypatch):
    monkeypatch.chdir(corpus.parent)
    corpus.write_text(corpus.read_text().replace("a1", "king"))
    examples, names = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL), {}
    for example in examples:
        if "import torch" not in example or importlib.util.find_spec("torch"):
            exec(example, names)
    assert "king" in names["model"].wv
