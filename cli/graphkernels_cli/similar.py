"""`gk similar`."""

import click

from graphkernels_cli import options
from graphkernels_cli.options import Options
from graphkernels_cli.printing import name_skipped, progress_bar, show


@click.command()
@options.one_kernel
@options.dataset
@click.option("--query", required=True, metavar="SMILES|NAME|PATH", help="The graphs to find neighbours for.")
@click.option("--top", default=5, type=click.IntRange(min=1), help="How many to list for each query.")
@options.table_format
@options.hardware
@options.reading
def similar(
    source: Options, dataset: str, query: str, top: int, form: str, hardware: Options, reading: Options
) -> None:
    """List the graphs that are nearest to each query."""
    from graphkernels.data.load import load_query
    from graphkernels.evaluation.similar import similar_table

    ready = options.ready_kernel(source, True, hardware)
    data = ready.load(dataset, True, reading)
    queries = load_query(query, data.reader)
    name_skipped(data)
    name_skipped(queries)
    with progress_bar():
        table = similar_table(ready, queries, data, top)
    show(table, form)
