"""Names that don't collide, and the libraries' private names that the package leans on."""

import ast
from collections import Counter
from pathlib import Path

import numba
from numba.core.codegen import JITCodeLibrary
from sklearn.svm import _libsvm

import graphkernels as gk

SOURCES = [path for path in Path(gk.__file__).parent.rglob("*.py") if path.name != "__init__.py"]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_files_or_classes_share_a_name():
    assert repeated(path.name for path in SOURCES) == []
    nodes = [node for path in SOURCES for node in ast.parse(path.read_text(encoding="utf-8")).body]
    assert repeated(node.name for node in nodes if isinstance(node, ast.ClassDef) and node.name[0] != "_") == []


def test_the_private_names_of_capped_libraries_are_still_there():
    assert callable(_libsvm.fit) and callable(_libsvm.set_verbosity_wrap)
    dispatcher = numba.njit(cache=True)(repeated)
    assert dispatcher._cache._cache_file._source_stamp
    assert callable(dispatcher.get_call_template)
    assert callable(dispatcher._cache._load_overload)
    assert callable(JITCodeLibrary._optimize_final_module)
