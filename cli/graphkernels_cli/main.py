"""The `gk` command. Each subcommand imports the library in its body, so that `--help` is quick."""

import atexit
import gc
import os
import shlex
import signal
import sys
import threading
from functools import partial
from typing import Any

import click

from graphkernels_cli.compare import compare
from graphkernels_cli.explain import explain, similar
from graphkernels_cli.gram import gram
from graphkernels_cli.listing import info, kernels
from graphkernels_cli.models import predict, suggest, train
from graphkernels_cli.printing import allow_any_text, lines_as_text, notice
from graphkernels_cli.report import report

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Commands(click.Group):
    """Turns a user's mistake, and Ctrl-C, into one message."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["command"] = shlex.join(["gk", *args])  # a report says how to make it again
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from graphkernels.errors import GraphKernelsError

        allow_any_text()
        # Imports and graphs make many objects and few cycles, and searching them takes a tenth of a short command.
        ctx.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # which spares the last search, at exit
        if threading.current_thread() is threading.main_thread():
            # A batch system ends a job this way, and scratch files must go then too.
            ctx.call_on_close(
                partial(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
            )
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (GraphKernelsError, OSError) as error:
            raise click.ClickException(lines_as_text(str(error))) from error
        except MemoryError as error:
            raise click.ClickException("out of memory; use fewer --jobs, or --approximate") from error
        except KeyboardInterrupt:
            notice("Interrupted.")
            sys.stdout.flush()
            # Scratch files are gone by now, and a normal exit would wait for threads that are inside a solver.
            os._exit(_INTERRUPTED)


@click.group(
    cls=_Commands,
    commands=[compare, report, gram, kernels, info, train, predict, suggest, similar, explain],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="graphkernels-toolkit", prog_name="gk")
def main() -> None:
    """Exact, fast graph kernels, and fair comparisons of them.

    Start with: gk train --dataset MUTAG --out model.gk
    """
