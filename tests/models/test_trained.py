from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import graphkernels as gk
from graphkernels.data.convert.objects import label_by_degree
from graphkernels.kernels.counts import weisfeiler_lehman
from graphkernels.kernels.counts.colouring import KnownColours
from tests.samples import G, complete, path

SMILES = ["CCO", "CCCO", "OCCO", "CCN", "CCCN", "NCCN", "CCCl", "CCCCl", "ClCCCl"]
KERNEL = gk.VertexHistogramKernel()


def table(folder, smiles):
    (folder / "new.csv").write_text("id,smiles\n" + "".join(f"m{i},{text}\n" for i, text in enumerate(smiles)))
    return folder / "new.csv"


def tu_folder(folder, name):
    (folder / name).mkdir()
    parts = {"A": "1,2\n3,4", "graph_indicator": "1\n1\n2\n2", "node_labels": "0\n0\n0\n1", "graph_labels": "1\n2"}
    for part, text in parts.items():
        (folder / name / f"{name}_{part}.txt").write_text(text)
    return folder / name


def trained(folder, estimator, y, task="classification", **options):
    data = gk.load_dataset(table(folder, SMILES), **options)
    gk.save_model(gk.TrainedModel.of(estimator.fit(data.graphs, y), data, task), folder / "model.gk")
    return gk.load_model(folder / "model.gk"), data.graphs


@pytest.mark.parametrize("batch_size", [1, 2, 100])
@pytest.mark.parametrize("y", [list("ooonnnnnn"), list("ooonnnccc"), np.arange(9) / 2], ids=["two", "three", "numbers"])
def test_every_record_gets_its_row_in_order(tmp_path, y, batch_size):
    regression = isinstance(y, np.ndarray)
    estimator = gk.KernelRidge(KERNEL) if regression else gk.KernelSVC(KERNEL, solver="smo")
    model, graphs = trained(tmp_path, estimator, y, "regression" if regression else "classification")
    rows = list(gk.predict_file(model, table(tmp_path, ["C1", "C(", "CCO", "C2", "CCN", "C3"]), batch_size))
    assert [row.id for row in rows] == [f"m{i}" for i in range(6)]
    assert [row.error is None for row in rows] == [row.score is not None for row in rows] == [0, 0, 1, 0, 1, 0]
    assert "line 5" in rows[3].error
    good, scores = [rows[2], rows[4]], model.decision_function([graphs[0], graphs[3]]).reshape(2, -1)
    assert [row.prediction for row in good] == pytest.approx(estimator.predict([graphs[0], graphs[3]]).tolist())
    assert [row.score for row in good] == pytest.approx(scores.max(axis=1))


def test_new_files_are_read_as_the_training_file_was(tmp_path):
    model, _ = trained(tmp_path, gk.KernelSVC(KERNEL, C=100), list("ooonnnccc"), atom_features="hydrogens")
    assert [row.prediction for row in gk.predict_file(model, table(tmp_path, SMILES))] == list("ooonnnccc")


def test_a_graph_that_the_kernel_refuses_gets_its_own_error(tmp_path):
    model, _ = trained(tmp_path, gk.KernelSVC(gk.WalkCountKernel(decay=0.3)), list("ooonnnnnn"))
    rows = list(gk.predict_file(model, table(tmp_path, ["CCO", "CCN", "C12C3C1C23", "CO", "CN"])))
    assert [row.prediction is None for row in rows] == [False, False, True, False, False]
    assert "decay" in rows[2].error


@pytest.mark.parametrize("batch_size", [1, 100])
def test_data_that_shares_no_label_is_refused_before_the_first_row(tmp_path, batch_size):
    model, _ = trained(tmp_path, gk.KernelSVC(KERNEL), list("ooonnnnnn"))
    (tmp_path / "g").mkdir()
    for number in range(3):
        nx.write_graphml(
            gk.to_networkx(path(2, node_labels=["helix", "sheet"], edge_labels=["single"])),
            tmp_path / f"g/{number}.graphml",
        )
    with pytest.raises(gk.GraphKernelsError, match=r"shares no vertex label.*'helix'.*'C', 'Cl'"):
        next(gk.predict_file(model, tmp_path / "g", batch_size))
    assert all(row.caution for row in gk.predict_file(model, table(tmp_path, ["SS", "S"]), batch_size))
    with pytest.raises(gk.GraphKernelsError, match="it has none"):
        model.predict([path(3)])


def test_edge_labels_must_match_only_if_the_kernel_reads_them(tmp_path):
    model, _ = trained(tmp_path, gk.KernelSVC(gk.MarginalizedKernel()), list("ooonnnnnn"))
    with pytest.raises(gk.GraphKernelsError, match="shares no edge label"):
        model.predict([G])
    model, _ = trained(tmp_path, gk.KernelSVC(KERNEL, C=100), list("ooonnnnnn"))
    assert model.predict([G]).tolist() == ["o"]


def test_another_tu_sets_codes_are_refused_unless_they_are_said_to_agree(tmp_path):
    data, other = gk.load_dataset(tu_folder(tmp_path, "ONE")), tu_folder(tmp_path, "TWO")
    estimator = gk.KernelSVC(KERNEL).fit(data.graphs, data.targets)
    for model in (estimator, gk.TrainedModel.of(estimator, data, "classification")):
        with pytest.raises(gk.GraphKernelsError, match="trained on ONE, and TWO has its own"):
            next(gk.predict_file(model, other))
        assert [row.prediction for row in gk.predict_file(model, other, same_labels=True)] == [1, 2]


def test_a_model_labels_by_degree_if_training_did():
    data = replace(gk.Dataset([path(4), path(5), complete(4), complete(5)]), ids=list("abcd"))
    estimator = gk.KernelSVC(KERNEL, C=100).fit(label_by_degree(data.graphs), list("ppkk"))
    model = gk.TrainedModel.of(estimator, data, "classification", label_by_degree=True)
    assert model.predict([path(6), complete(5)]).tolist() == ["p", "k"]


def test_a_kernel_alone_makes_no_predictions():
    with pytest.raises(gk.GraphKernelsError, match="makes no predictions"):
        next(gk.predict_file(KERNEL, "MUTAG"))


def test_screening_colours_the_training_graphs_once(tmp_path, monkeypatch):
    source = table(tmp_path, SMILES)
    graphs = gk.load_dataset(source).graphs
    model = gk.train("wl", graphs, np.arange(9) / 2, folds=2, params={"normalize": True})
    coloured = []
    monkeypatch.setattr(
        weisfeiler_lehman, "KnownColours", lambda *given: coloured.append(given) or KnownColours(*given)
    )
    rows = list(gk.predict_file(model, source, batch_size=2))
    assert len(coloured) == 2  # for the model, and for the nearest graphs
    assert [row.prediction for row in rows] == pytest.approx(model.predict(graphs))


@pytest.mark.parametrize(("method", "reading"), [("wl", {}), ("wl", {"atom_features": "chirality"}), ("auto", {})])
def test_screening_keeps_the_stereo_marks_that_count(tmp_path, method, reading):
    known = ["C[C@H](N)O", "C[C@@H](N)O", "C/C=C/C", r"C/C=C\C", "F[C@H](Cl)CC", *("C" * size for size in range(1, 9))]
    table = "\n".join(f"{smiles},{smiles},{number / 2}" for number, smiles in enumerate(known))
    (tmp_path / "known.csv").write_text(f"smiles,id,y\n{table}")
    model = gk.train(method, gk.load_dataset(tmp_path / "known.csv", target="y", **reading), folds=2)
    library = [*known, "F[C@@H](Cl)CCC"]
    (tmp_path / "library.smi").write_text("\n".join(library))
    rows = list(gk.predict_file(model, tmp_path / "library.smi"))
    assert [row.nearest for row in rows[:-1]] == known
    whole = gk.load_dataset(tmp_path / "library.smi", **reading).graphs
    assert [row.prediction for row in rows] == pytest.approx(model.predict(whole))
