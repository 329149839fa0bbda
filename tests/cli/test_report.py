import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import graphkernels as gk
from graphkernels_cli.main import main

COMPARE = "compare --kernels vertex-histogram --dataset MUTAG --folds 2 --seed 4"
GRAM = "gram --kernel vertex-histogram --dataset MUTAG"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def test_the_report_holds_the_command_that_made_it():
    assert "vertex-histogram" in run(f"{COMPARE} --report r.html").stdout
    assert f"gk {COMPARE} --report r.html" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("out", "plot", "start"), [("K.npy", "K.png", b"\x89PNG"), ("K.zarr", "K.pdf", b"%PDF")])
def test_gram_draws_its_matrix(out, plot, start):
    assert run(f"{GRAM} --out {out} --plot {plot}").exit_code == 0
    assert Path(plot).read_bytes().startswith(start)


def test_a_picture_of_a_learned_kernel_says_what_it_was_trained_on(mutag):
    gk.save_model(gk.GCNKernelSVC(epochs=1, random_state=0).fit(mutag.graphs[:10], mutag.targets[:10]), "m.gk")
    run("gram --model m.gk --dataset MUTAG --normalize --out K.npy --plot K.svg")
    as_read = [graph.replace(edge_labels=None) for graph in mutag.graphs]
    seen = sum(graph in as_read[:10] for graph in as_read)
    assert f"trained on 10 graphs, {seen} of these" in Path("K.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{COMPARE} --report missing/r.html", "doesn't exist"),
        (f"{COMPARE} --report r --json ./r", "the same file"),
        (f"{GRAM} --out K.npy --plot K.doc", "must end in .png"),
    ],
)
def test_bad_outputs_are_refused_before_the_work(line, message):
    result = run(line)
    assert result.exit_code and message in result.stderr
    assert not result.stdout and not list(Path().iterdir())
