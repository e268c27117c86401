"""The progress bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

# Called with the share of the run that is done, the tokens read so far, and the learning rate.
Report: TypeAlias = Callable[[float, int, float], None]


def _is_watched() -> bool:
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress_bar(wanted: int | None, doing: str = "training") -> Iterator[Callable[..., None]]:
    """Shown if `wanted`, or with None in a terminal or notebook when the work takes a while.

    It gives a `Report` that needs only the share.
    """
    if not (_is_watched() if wanted is None else wanted):
        yield lambda *_: None
        return
    from tqdm import tqdm

    layout = doing + " {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"
    with tqdm(total=1, bar_format=layout, delay=0 if wanted else 0.5, miniters=0) as bar:

        def report(share: float, n_tokens: int = 0, alpha: float = 0) -> None:
            if speed := n_tokens / max(bar.format_dict["elapsed"], 1e-3):
                bar.set_postfix_str(f"{tqdm.format_sizeof(speed)} words/s", refresh=False)
            bar.update(min(share, 1) - bar.n)

        yield report
