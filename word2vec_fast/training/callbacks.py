"""Hooks into a training run."""

from typing import Any


class StopTraining(Exception):
    """Raise it in a callback to end training there. `train` then returns as usual."""


class CallbackAny2Vec:
    """Override any of these. The model's arrays are current in each, and may be changed."""

    def on_train_begin(self, model: Any) -> None:
        pass

    def on_epoch_begin(self, model: Any) -> None:
        pass

    def on_epoch_end(self, model: Any) -> None:
        pass

    def on_train_end(self, model: Any) -> None:
        pass
