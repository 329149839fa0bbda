"""Data sets by name or path: whole, in batches, or as a query."""

import sys
from collections.abc import Collection, Container, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from graphkernels.data.columns import Columns, find_columns, kept_where
from graphkernels.data.convert.molecules import MoleculeConverter, element_of
from graphkernels.data.dataset import Dataset, Skipped, Task, first_skipped
from graphkernels.data.download import find_local, locate
from graphkernels.data.formats.molecule_files import read_one_smiles
from graphkernels.data.formats.readers import inputs, recognize
from graphkernels.data.options import Names, Options
from graphkernels.data.parsing import with_molecules_parsed
from graphkernels.data.records import Record, Source
from graphkernels.data.text.opening import visible_files
from graphkernels.errors import GraphKernelsError, check_choice, check_number
from graphkernels.graph import Graph
from graphkernels.support.files import PathLike

_RECORDS_SHOWN = 10
_OF_ANY_FORMAT = ("same_labels", "features", "where", "decimal")


def load_dataset(
    source: PathLike,
    *,
    target: Names | None = None,
    task: Task | None = None,
    groups: str | None = None,
    split_column: str | None = None,
    with_targets: bool = True,
    skip_invalid: bool = False,
    n_jobs: int | None = None,
    **options: Any,
) -> Dataset:
    """Read molecules, graph files, tables of edges, adjacency matrices, or a TU or OGB data set.

    Args:
        source: A path; else "MUTAG", which is bundled; else a name in `$GK_DATA_DIR`, in the cache or to download.
        target: The column or graph attribute to predict, or several ("A,B" or a list), which may have blanks. By
            default the only one that could be meant, or else none.
        task: "classification" or "regression", where the targets don't tell.
        groups: A column whose equal values keep graphs in one fold.
        split_column: A column that says "train", "valid" or "test" for each graph.
        with_targets: False reads no targets, so that a record without one is kept.
        skip_invalid: Leave out records that can't be used, and list them in `skipped`. By default they are an error.
        n_jobs: The cores that read a large file of molecules; by default all.
        **options: How the file becomes graphs, such as `node_label`, `atom_features` or `where`. The manual's page on
            data lists them, as does `gk info --help`.

    Examples:
        >>> data = load_dataset("MUTAG")
        >>> len(data.graphs), data.graphs[0].node_labels[:2], data.task
        (188, ('C', 'C'), 'classification')
    """
    check_choice("task", task, (None, "classification", "regression"))
    known = Options.of(options)
    opened = _open(source, known, refuse_unused=True)
    if opened.doubt:
        raise GraphKernelsError(opened.doubt)
    if opened.columns and with_targets:  # a wrong name is refused before the long part
        find_columns(target, opened)
    columns = Columns(opened, next(_batches(opened, known, sys.maxsize, n_jobs)), known)
    keys = None if groups is None else columns.groups(groups)
    splits = None if split_column is None else columns.splits(split_column)
    names = (find_columns(target, opened) or columns.default_target()) if with_targets else []
    targets, task = columns.targets(names, task)

    data = _dataset(opened, known, columns.records)
    _check_usable(data, skip_invalid)
    data = _with_targets(data, names, columns.of_usable(targets), task)
    return replace(data, groups=columns.of_usable(keys), splits=columns.of_usable(splits))


def iter_batches(
    source: PathLike,
    batch_size: int,
    *,
    target: Names | None = None,
    task: Task | None = None,
    n_jobs: int | None = None,
    stereo_formulas: Container[str] | None = None,
    **options: Any,
) -> Iterator[Dataset]:
    """Read `batch_size` records at a time. Bad records are in each batch's `skipped`.

    Args:
        source: As for `load_dataset`.
        batch_size: The number of records in a batch, usable or not.
        target: The targets to read; by default none. A graph whose target is blank or unusable is kept, with NaN among
            numbers and None among class names. The batch's `notes` name the unusable ones.
        task: What those targets are, so that every batch reads them alike.
        n_jobs: As for `load_dataset`.
        stereo_formulas: If given, molecules of other formulas may be left without stereo marks, which is quicker.
        **options: Those of `load_dataset` that say how graphs are read, such as a `Dataset.reader`. They may come
            from a file of another format, so those that this format has no use for are passed over.
    """
    check_number("batch_size", batch_size, at_least=1, whole=True)
    known = Options.of(options)
    opened = _open(source, known, refuse_unused=False)
    for number, records in enumerate(_batches(opened, known, batch_size, n_jobs, stereo_formulas)):
        columns = Columns(opened, records, known)
        names = find_columns(target, opened)
        targets, notes = columns.targets_with_blanks(names, task)
        batch = _dataset(opened, known, records, number * batch_size)
        batch.notes.extend(notes)
        yield _with_targets(batch, names, columns.of_usable(targets), task)


def load_query(query: PathLike, reader: Mapping[str, Any]) -> Dataset:
    """A data set on this machine, or else one SMILES, read as `reader` says. Bad records are in `skipped`.

    Nothing is downloaded, so that a mistyped SMILES is never sent to a server as the name of a data set.
    """
    options = Options.of(reader)
    opened = _open(query, options, refuse_unused=False) if find_local(query) else read_one_smiles(str(query), options)
    data = _dataset(opened, options, Columns(opened, next(_batches(opened, options, sys.maxsize)), options).records)
    _check_usable(data, skip_invalid=True)
    return data


def unused_options(source: PathLike, options: Mapping[str, Any]) -> list[str]:
    """The options that the data set's format has no use for."""
    known = Options.of(options)
    kind, _ = recognize(locate(source), known)
    return _unused(kind.options, known)


def options_like(source: PathLike, saved: Mapping[str, Any], typed: Mapping[str, Any]) -> dict[str, Any]:
    """The options for reading a new file as an earlier one was read. Typed ones win, and must apply to the file."""
    options = {**saved, **typed}
    try:
        unused = unused_options(source, options)
        if "smiles_column" in saved:
            _open(source, Options.of(options), refuse_unused=False)
    except GraphKernelsError:  # perhaps only because its column of SMILES has the usual name
        if "smiles_column" not in saved or "smiles_column" in typed:
            raise
        return options_like(source, {name: saved[name] for name in saved if name != "smiles_column"}, typed)
    if wrong := [name for name in unused if name in typed]:
        raise GraphKernelsError(f"{wrong[0]} doesn't apply to {Path(source).name}; leave it out")
    return options


def input_files(source: PathLike) -> list[Path]:
    """The files that reading a data set opens, so that none is overwritten. Nothing is downloaded."""
    path = find_local(source)
    if path is None:
        return []
    try:
        return inputs(path)
    except GraphKernelsError:
        # Options that aren't given here may still make it readable; if not, loading says why.
        return visible_files(path) if path.is_dir() else [path]


def _unused(understood: Collection[str], options: Options) -> list[str]:
    # None, False, 0 and "none" ask for nothing that a format could fail to give.
    asked = [name for name, value in options.given().items() if value not in (None, False, [], ["none"])]
    return [name for name in asked if name not in {*understood, *_OF_ANY_FORMAT}]


def _open(source: PathLike, options: Options, refuse_unused: bool) -> Source:
    path = locate(source)
    kind, subject = recognize(path, options)
    if refuse_unused and (unused := _unused(kind.options, options)):
        raise GraphKernelsError(f"{path.name} is {kind.description}, to which {unused[0]} doesn't apply; leave it out")
    return kind.read(subject, options)


def _batches(
    opened: Source,
    options: Options,
    size: int,
    n_jobs: int | None = None,
    stereo_formulas: Container[str] | None = None,
) -> Iterator[list[Record]]:
    named = (record if record.id else record._replace(id=str(i)) for i, record in enumerate(opened.records))
    converter = MoleculeConverter(options, stereo_formulas=stereo_formulas)
    kept = with_molecules_parsed(
        kept_where(named, opened, options.where) if options.where else named, converter, n_jobs
    )
    records = list(islice(kept, size))
    if not records:
        raise GraphKernelsError(f"{opened.name} holds no graphs")
    while records:
        yield records
        records = list(islice(kept, size))


def _dataset(opened: Source, options: Options, records: list[Record], start: int = 0) -> Dataset:
    graphs, ids, molecules, skipped = [], [], [], []
    for position, record in enumerate(records, start):
        if isinstance(record.graph, Graph):
            graphs.append(record.graph)
            ids.append(record.id)
            molecules += [] if record.molecule is None else [record.molecule]
        else:
            skipped.append(Skipped(position, record.id, record.place, str(record.graph)))
    reader = options.remembered() | opened.reader
    # Molecules that are compared with graphs of bare elements, such as MUTAG's, must be labelled so too.
    if "atom_features" not in reader:
        labels = set().union(*(graph.node_labels or () for graph in graphs))
        if "C" in labels and all(element_of(label) == label for label in labels):
            reader["atom_features"] = "none"
    # Labels that only new graphs have would match nothing.
    if graphs and all(graph.node_labels is None for graph in graphs):
        reader["node_label"] = None
    if all(graph.edge_labels is None for graph in graphs) and any(graph.n_edges for graph in graphs):
        reader["edge_label"] = None
    return Dataset(
        graphs,
        name=opened.name,
        ids=ids,
        skipped=skipped,
        notes=list(opened.notes),
        reader=reader,
        molecules=molecules or None,
        columns=list(opened.columns),
        label_source=opened.label_source,
    )


def _with_targets(data: Dataset, names: list[str], targets: Any, task: Task | None) -> Dataset:
    return replace(data, targets=targets, target=names[0] if len(names) == 1 else None, target_names=names, task=task)


def _check_usable(data: Dataset, skip_invalid: bool) -> None:
    if data.graphs and (skip_invalid or not data.skipped):
        return
    lines = [f"  {line}" for line in first_skipped(data.skipped, _RECORDS_SHOWN)]
    if data.graphs:
        lines.append("Mend them, or leave them out with --skip-invalid (in Python, skip_invalid=True).")
    total = len(data.graphs) + len(data.skipped)
    raise GraphKernelsError(
        "\n".join([f"{len(data.skipped)} of {total} records in {data.name} can't be used:", *lines])
    )
