"""Predictions for whole files, which say how sure they are."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from graphkernels.data.dataset import Dataset
from graphkernels.data.load import iter_batches, options_like
from graphkernels.data.options import first_named, name_list, plain_name
from graphkernels.data.target_coding import positive_class
from graphkernels.errors import GraphKernelsError
from graphkernels.graph import Graph
from graphkernels.models.gaussian_process import GaussianProcessRegressor
from graphkernels.models.protocols import Checked, Probabilistic
from graphkernels.models.responses import Response, respond
from graphkernels.models.trained import TrainedModel, as_trained, some_labels
from graphkernels.support.files import PathLike

_MUCH_LARGER = 1.5
_RECORDS_PEEKED = 200


class Prediction(NamedTuple):
    """One record's result for one target: a prediction, or else an error. What doesn't apply is None.

    Attributes:
        score: The decision value (the winning class's, past two classes), or in regression the prediction.
        target: The target's name, if the model has several.
        std: The standard deviation of a measurement around the prediction.
        probability: Of two classes, that of the second, or of the first if the second is its negation, as in active and
            inactive. Past two, that of the predicted class.
        nearest: The id of the most similar training graph.
        similarity: Their similarity, from 0 to 1.
        caution: Why the graph is outside what the model knows.
        measured: The file's own value for the target, if that was asked for.
    """

    id: str
    prediction: Any = None
    score: float | None = None
    error: str | None = None
    target: str | None = None
    std: float | None = None
    probability: float | None = None
    nearest: str | None = None
    similarity: float | None = None
    caution: str | None = None
    smiles: str | None = None
    measured: Any = None


def predict_file(
    model: Any, source: PathLike, batch_size: int = 4096, target: str | None = None, **options: Any
) -> Iterator[Prediction]:
    """Yield a row for every record of a file and every target, in order. Only one batch of graphs is held at a time.

    Args:
        model: A `TrainedModel`, or a fitted estimator of graphs.
        source: Anything that `load_dataset` reads. It needs no targets.
        batch_size: The records in a batch.
        target: The column, or one for each of the model's targets, whose values go under `measured`.
        **options: Options of `load_dataset`, which replace those that the model was trained with.

    Raises:
        GraphKernelsError: Before the first row, if the data shares no label with the training set, or has another TU
            set's codes. A record that can't be read, or that the kernel refuses, gets a row with the `error`.
    """
    trained = as_trained(model)
    start = 0
    for batch in checked_batches(trained, source, batch_size, target, options, _stereo_formulas(trained)):
        records = predict_batch(trained, batch)
        for skipped in batch.skipped:
            records.insert(skipped.position - start, _failed(trained, skipped.id, f"{skipped.place}: {skipped.reason}"))
        start += len(records)
        yield from chain.from_iterable(records)


def _stereo_formulas(model: TrainedModel) -> frozenset[str] | None:
    """The formulas of the molecules whose stereo marks can change their rows; None if that is all of them."""
    if not isinstance(model.estimator, Checked) or "stereo" in model.estimator.reads:
        return None
    return model.neighbourhood.isomer_formulas if model.neighbourhood else frozenset()


def columns_of(model: TrainedModel, rows: list[Prediction]) -> list[str]:
    """The fields that apply to a model's predictions, given the first of them."""
    applies = {
        "target": model.target_names,
        "std": isinstance(model.estimator, GaussianProcessRegressor),
        "probability": isinstance(model.estimator, Probabilistic),
        "nearest": model.neighbourhood,
        "similarity": model.neighbourhood,
        "smiles": any(row.smiles for row in rows),
        "measured": False,
    }
    return [name for name in Prediction._fields if applies.get(name, True)]


def has_column(source: PathLike, target: str, reader: dict[str, Any], options: dict[str, Any]) -> bool:
    """Whether the first records of a file have the column, or one of several."""
    columns = next(iter_batches(source, _RECORDS_PEEKED, n_jobs=1, **options_like(source, reader, options))).columns
    return first_named([target, *target.split(",")], columns) is not None


def probability_notes(model: TrainedModel) -> list[str]:
    """Which class each target's `probability` is about."""
    if not isinstance(model.estimator, Probabilistic):
        return []
    notes = []
    for column, name in enumerate(model.target_names or [""]):
        classes = model.classes_of(column)
        about = (
            f"the class {classes.tolist()[positive_class(classes)]!r}" if len(classes) == 2 else "the predicted class"
        )
        notes.append(f"{name}{': ' if name else ''}`probability` is that of {about}.")
    return notes


def checked_batches(
    model: TrainedModel,
    source: PathLike,
    size: int,
    target: str | None,
    options: dict[str, Any],
    stereo_formulas: frozenset[str] | None = None,
) -> Iterator[Dataset]:
    """The file's batches, read as the training graphs were, once it is clear that their labels mean the same."""
    n_jobs = options.get("n_jobs")
    options = options_like(source, model.reader, {name: value for name, value in options.items() if name != "n_jobs"})
    # The model's own targets are matched by name, in whatever order they are given.
    names = sorted(map(plain_name, name_list(target)))
    columns = model.target_names if names and names == sorted(map(plain_name, model.target_names)) else target
    batches = iter_batches(
        source, size, target=columns, task=model.task, n_jobs=n_jobs, stereo_formulas=stereo_formulas, **options
    )
    first = next(batches)

    def all_graphs() -> Iterator[list[Graph]]:
        yield first.graphs
        if len(first.graphs) + len(first.skipped) == size:  # only now is the file read a second time
            yield from (batch.graphs for batch in iter_batches(source, size, n_jobs=n_jobs, **options))

    model.labelled(first.graphs)
    model.check_shared_labels(all_graphs())
    return chain([first], batches)


def predict_batch(model: TrainedModel, batch: Dataset) -> list[list[Prediction]]:
    """For each graph, a row for each target."""
    records = _predict(model, batch.ids, model.labelled(batch.graphs))
    if batch.molecules is None and batch.targets is None:
        return records
    molecules: list[Any] = batch.molecules or [None] * len(records)
    measured = np.full((len(records), len(model.target_names) or 1), None)
    if batch.targets is not None and records:
        if batch.targets.size != measured.size:
            raise GraphKernelsError(
                f"name one column for each target of the model: {', '.join(model.target_names) or 'one'}"
            )
        measured = batch.targets.reshape(measured.shape)
    return [
        [
            row._replace(smiles=smiles, measured=value if value == value else None)
            for row, value in zip(rows, values, strict=True)
        ]
        for rows, smiles, values in zip(records, molecules, measured.tolist(), strict=True)
    ]


def _predict(model: TrainedModel, ids: list[str], graphs: list[Graph]) -> list[list[Prediction]]:
    """Halves a batch that is refused, until the graphs at fault stand alone."""
    if not graphs:
        return []
    try:
        responses = respond(model.estimator, graphs)
    except GraphKernelsError as error:
        if len(graphs) == 1:
            return [_failed(model, ids[0], re.sub(r"\bgraph 0\b", "this graph", str(error)))]
        half = len(graphs) // 2
        return _predict(model, ids[:half], graphs[:half]) + _predict(model, ids[half:], graphs[half:])
    evidence = _evidence(model, graphs)
    by_target = [_rows(model, column, ids, response, evidence) for column, response in enumerate(responses)]
    return list(map(list, zip(*by_target, strict=True)))


def _failed(model: TrainedModel, id_: str, error: str) -> list[Prediction]:
    names: list[Any] = model.target_names or [None]
    return [Prediction(id_, error=error, target=name) for name in names]


def _rows(
    model: TrainedModel, column: int, ids: list[str], response: Response, evidence: list[tuple[Any, ...]]
) -> list[Prediction]:
    predictions, scores, stds, probabilities = response
    name = model.target_names[column] if model.target_names else None
    if probabilities is not None:
        is_binary = scores.ndim == 1
        probabilities = (
            probabilities[:, positive_class(model.classes_of(column))]
            if is_binary
            else probabilities[np.arange(len(ids)), scores.argmax(axis=1)]
        )
    blank = [None] * len(ids)
    columns = zip(
        ids,
        predictions.tolist(),
        (scores if scores.ndim == 1 else scores.max(axis=1)).tolist(),
        blank,
        [name] * len(ids),
        blank if stds is None else stds.tolist(),
        blank if probabilities is None else probabilities.tolist(),
        strict=True,
    )
    return [Prediction(*own, *shared) for own, shared in zip(columns, evidence, strict=True)]


def _evidence(model: TrainedModel, graphs: list[Graph]) -> list[tuple[Any, ...]]:
    """Each graph's `nearest`, `similarity` and `caution`."""
    known = model.neighbourhood
    if known is None:
        return [(None, None, _caution(model, graph, False)) for graph in graphs]
    positions, similarities = known.nearest(graphs)
    return [
        (known.ids[position], round(similarity, 4), _caution(model, graph, similarity < known.least_usual))
        for graph, position, similarity in zip(graphs, positions.tolist(), similarities.tolist(), strict=True)
    ]


def _caution(model: TrainedModel, graph: Graph, is_far: bool) -> str | None:
    unseen = model.unseen_labels(graph)
    kind = "a vertex of degree" if model.label_by_degree and graph.edge_labels is None else "the label"
    reasons = [f"no training graph has {kind} {some_labels(unseen)}"] if unseen else []
    if model.neighbourhood and graph.n_nodes > _MUCH_LARGER * model.neighbourhood.most_vertices:
        reasons.append("much larger than any training graph")
    if model.neighbourhood and model.neighbourhood.has_far_features(graph):
        reasons.append("its features are far outside those of the training set")
    if is_far:
        reasons.append("less like the training set than nearly all training graphs are")
    return "; ".join(reasons) or None
