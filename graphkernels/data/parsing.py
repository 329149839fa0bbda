"""The molecules of a stream of records parsed, in other processes if there are many."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from graphkernels.data.convert.molecules import (
    MoleculeConverter,
    MoleculeParts,
    parse_mol_block,
    parse_smiles,
    rdkit_chem,
)
from graphkernels.data.records import Record, Unparsed, attempt
from graphkernels.errors import GraphKernelsError

_CHUNK = 500
_CHUNKS_WORTH_PROCESSES = 12  # starting one takes about as long as parsing 3,000 molecules
_MOST_PROCESSES = 16  # more would wait for the one that reads the file
_IDLE_SECONDS = 60  # after which the workers of a process that was killed end too

_Parsed = tuple[MoleculeParts, str | None] | str


def with_molecules_parsed(
    records: Iterator[Record], converter: MoleculeConverter, n_jobs: int | None
) -> Iterator[Record]:
    """The records in their order, each with a graph or a reason. Only a few chunks of them are held at a time."""
    for record in records:
        if isinstance(record.graph, Unparsed):
            yield from _parsed(chain([record], records), converter, n_jobs)
        else:
            yield record


def _parsed(records: Iterator[Record], converter: MoleculeConverter, n_jobs: int | None) -> Iterator[Record]:
    from graphkernels.execution.tasks import thread_count

    chunks: Iterator[list[Record]] = iter(lambda: list(islice(records, _CHUNK)), [])
    # A daemon, such as a worker of someone else's pool, may have no children.
    is_alone = n_jobs == 1 or multiprocessing.current_process().daemon
    ahead = [] if is_alone else list(islice(chunks, _CHUNKS_WORTH_PROCESSES))
    n_processes = min(thread_count(n_jobs), _MOST_PROCESSES) if len(ahead) == _CHUNKS_WORTH_PROCESSES else 1
    chunks = chain(ahead, chunks)
    if n_processes > 1:
        yield from _in_processes(chunks, converter, n_processes)
    for chunk in chunks:
        yield from _filled(chunk, _parse_all(_texts(chunk), converter))


def _in_processes(chunks: Iterator[list[Record]], converter: MoleculeConverter, n_processes: int) -> Iterator[Record]:
    # RDKit holds Python's lock, so threads gain nothing. loky neither forks this process nor runs its script again.
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        n_processes, timeout=_IDLE_SECONDS, initializer=_leave_interrupts_to_parent, env={"OPENBLAS_NUM_THREADS": "1"}
    )
    submitted = ((chunk, pool.submit(_parse_all, _texts(chunk), converter)) for chunk in chunks)
    pending: deque[tuple[list[Record], Any]] = deque()
    try:
        pending.extend(islice(submitted, 4 * n_processes))
        while pending:
            chunk, future = pending.popleft()
            pending.extend(islice(submitted, 1))
            yield from _filled(chunk, future.result())
    except BrokenProcessPool as error:
        raise GraphKernelsError(
            "a process that parses molecules died, perhaps for lack of memory; try --jobs 1"
        ) from error
    finally:
        for _, future in pending:
            future.cancel()
        pool.shutdown()


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _texts(chunk: list[Record]) -> list[Unparsed]:
    return [record.graph for record in chunk if isinstance(record.graph, Unparsed)]


def _parse_all(molecules: list[Unparsed], converter: MoleculeConverter) -> list[_Parsed]:
    with rdkit_chem().rdBase.BlockLogs():
        return [attempt(_parse, molecule, converter) for molecule in molecules]


def _parse(unparsed: Unparsed, converter: MoleculeConverter) -> tuple[MoleculeParts, str | None]:
    """The parts, and a SMILES if the text is none."""
    if not unparsed.is_mol_block and not unparsed.text.startswith("InChI="):
        return converter.parts_of_smiles(unparsed.text), None
    molecule = parse_mol_block(unparsed.text) if unparsed.is_mol_block else parse_smiles(unparsed.text)
    return converter.parts(molecule), rdkit_chem().MolToSmiles(molecule)


def _filled(chunk: list[Record], parsed: Iterable[_Parsed]) -> Iterator[Record]:
    results = iter(parsed)
    for record in chunk:
        if not isinstance(record.graph, Unparsed):
            yield record
            continue
        result = next(results)
        if isinstance(result, str):
            yield record._replace(graph=result)
        else:
            parts, smiles = result
            yield Record(record.id, record.place, parts.graph(), record.values, smiles or record.molecule)
