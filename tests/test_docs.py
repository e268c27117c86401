"""The Python examples in the manual run."""

import importlib.util
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# What marks an example that needs a library which may be absent.
OPTIONAL = {"torch": "torch", "Sessions": "pyarrow", "pandas": "pandas", "sklearn": "sklearn"}
OPTIONAL |= {"plot_": "matplotlib"}


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_examples(page, corpus, monkeypatch):
    monkeypatch.chdir(corpus.parent)
    corpus.write_text(corpus.read_text().replace("a1", "king"))
    examples, names = (
        re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL),
        {},
    )
    for example in examples:
        needs = [library for sign, library in OPTIONAL.items() if sign in example]
        if all(map(importlib.util.find_spec, needs)):
            exec(example, names)
    assert "king" in names["model"].wv
