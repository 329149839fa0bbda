"""Which reader takes a path."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from graphkernels.data import tu
from graphkernels.data.options import Options
from graphkernels.data.records import Source
from graphkernels.data.tu_files import tu_paths


class Format(NamedTuple):
    """A reader, the options that it has a use for, and the files that it will open."""

    description: str
    read: Callable[[Path, Options], Source]
    options: Collection[str]
    files: list[Path]


def recognize(path: Path, options: Options) -> Format:
    """The format of a file or folder."""
    return Format("a TU data set", tu.read_tu, tu.OPTIONS, tu_paths(path) or [path])
