"""The files that Numba keeps for one signature of one version of a kernel. It runs them without a check."""

import glob
import hashlib
import time
from pathlib import Path

_KEEP_SECONDS = 24 * 3600
"""A kernel's other versions stay this long, so that two in use side by side do not evict each other."""


class CacheEntry:
    """`name` is `function.fingerprint.signature`. Numba's file names hold it, after the source file's own."""

    def __init__(self, folder: Path, source: Path, name: str) -> None:
        self._folder, self._stem = folder, f"{source.stem}.{name}".replace("<", "").replace(">", "")
        self._checksum_file = folder / f"{self._stem}.sha256"

    def discard_if_damaged(self) -> None:
        if not self._is_whole():
            for file in self._files():
                file.unlink(missing_ok=True)

    def seal(self) -> None:
        """Vouch for the files that Numba has just written, and clear away those of outdated versions."""
        self._checksum_file.write_bytes(self._checksum())
        function, fingerprint, _ = self._stem.rsplit(".", 2)
        for file in self._folder.glob(f"{glob.escape(function)}.{'[0-9a-f]' * len(fingerprint)}.*"):
            if fingerprint not in file.name and file.stat().st_mtime < time.time() - _KEEP_SECONDS:
                file.unlink(missing_ok=True)

    def _is_whole(self) -> bool:
        try:
            return self._checksum_file.read_bytes() == self._checksum()
        except OSError:
            return False

    def _checksum(self) -> bytes:
        return b"".join(hashlib.sha256(file.read_bytes()).digest() for file in self._files())

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{glob.escape(self._stem)}-*.nb[ic]"))
