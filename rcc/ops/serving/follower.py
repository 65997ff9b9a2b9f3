"""Keeps a server's model the one that an alias of the registry names."""

import sys
import threading
from collections.abc import Callable

from rcc.errors import InputError
from rcc.models.base import Model
from rcc.ops.registry.verification import check_files
from rcc.ops.registry.versions import Registry, uri_of

# A look costs one query of the store, and bounds how long a rollback takes to reach users.
POLL_SECONDS = 2


class Follower:
    """`model` is replaced only by one that is intact, has loaded and has answered."""

    def __init__(
        self, registry: Registry, uri: str, warm: Callable[[Model], object], doing: str = "serving"
    ) -> None:
        self._registry, self._uri, self._warm, self._doing = registry, uri, warm, doing
        self._complaint = ""
        self.failures = 0
        self.model = self._load_if_other(None)

    def follow(self, stop: threading.Event) -> None:
        while not stop.wait(POLL_SECONDS):
            self.refresh()

    def refresh(self) -> None:
        serving = self.model.info_["name"]
        try:
            self.model = self._load_if_other(serving)
        except Exception as error:
            # Whatever the store or the new model does, the old one serves on.
            self.failures += 1
            self._say(f"Still {self._doing} {serving}: {error}")
        else:
            if self.model.info_["name"] != serving:
                self._say(f"Now {self._doing} {self.model.info_['name']}")

    def _load_if_other(self, serving: str | None) -> Model:
        version = self._registry.resolve(self._uri)
        name = uri_of(version)
        if name == serving:
            return self.model
        if not (files := check_files(self._registry, version)).passed:
            raise InputError(f"{name} is damaged: {files.detail}.")
        model = self._registry.load(name)
        self._warm(model)
        return model

    def _say(self, message: str) -> None:
        if message != self._complaint:
            print(message, file=sys.stderr, flush=True)
        self._complaint = message
