"""Hooks into a training run."""

from typing import Any


class StopTraining(Exception):
    """Raise it in a callback to end training there. `train` then returns as usual."""


class CallbackAny2Vec:
    """Override any of these methods. Each may change the model's arrays, and its `alpha`."""

    def on_train_begin(self, model: Any) -> None:
        """Act on `model` before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Act on `model` before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Act on `model` after each epoch."""

    def on_train_end(self, model: Any) -> None:
        """Act on `model` after the last epoch."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}<callback>"
