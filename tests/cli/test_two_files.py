"""Commands that read one file as another was read."""

import csv

import networkx as nx
import pytest
from click.testing import CliRunner

from graphkernels_cli.main import main

ALCOHOLS = "structure,size\n" + "".join(f"{'C' * n}O,{n + 0.5}\n" for n in range(1, 13))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gk(command, fails=False):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def test_a_model_reads_new_molecules_under_the_usual_column_name_and_with_new_bonds(tmp_path):
    (tmp_path / "old.csv").write_text(ALCOHOLS)
    (tmp_path / "new.csv").write_text("smiles\nC=C\nN#N\n")
    gk("train --kernel marginalized --dataset old.csv --smiles-column structure --folds 2 --out m.gk")
    for name, count in ("old", 12), ("new", 2):
        gk(f"predict --model m.gk --dataset {name}.csv --target size --out p.csv")
        assert [row["error"] for row in csv.DictReader((tmp_path / "p.csv").read_text().splitlines())] == [""] * count
    assert "graph 1" in gk("explain --model m.gk --dataset new.csv --graph 1")
    assert "CO" in gk("similar --model m.gk --dataset old.csv --query c1ccccc1")
    assert "node_label doesn't apply" in gk("predict --model m.gk --dataset new.csv --node-label x --out p.csv", True)


def test_saying_that_codes_agree_holds_for_one_command(external):
    mr, fm = (external("GK_DATA_DIR", f"PTC_{name}.zip") for name in ("MR", "FM"))
    gk(f"train --kernel vertex-histogram --dataset {mr} --same-labels --folds 2 --set C=1 --out m.gk")
    assert "its own label codes" in gk(f"predict --model m.gk --dataset {fm} --out p.csv", fails=True)
    assert "349 rows" in gk(f"predict --model m.gk --dataset {fm} --same-labels --out p.csv")
    assert "similarity" in gk(f"similar --kernel vertex-histogram --dataset {mr} --query {fm} --same-labels --top 1")


def test_a_query_in_another_format_has_its_own_options():
    graph = nx.Graph()
    graph.add_nodes_from([(0, {"atom": "C"}), (1, {"atom": "N"})])
    nx.write_graphml(graph, "q.graphml")
    assert "similarity" in gk("similar --kernel vertex-histogram --dataset MUTAG --query q.graphml --node-label atom")


def test_a_labelled_file_is_not_compared_with_an_unlabelled_one():
    nx.write_graphml(nx.path_graph(3), "q.graphml")
    for command in "gram --out K.npy --against", "similar --query":
        assert "q has none" in gk(f"{command} q.graphml --kernel wl --dataset MUTAG", fails=True)


def test_a_mapping_may_have_numbers_as_keys():
    assert "accuracy" in gk('compare --kernels vertex-histogram --dataset MUTAG --folds 2 --set class_weight={"1":2}')
