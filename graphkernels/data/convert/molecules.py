"""Molecules as graphs and back, through RDKit."""

import re
from array import array
from collections.abc import Container, Hashable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from graphkernels.data.options import Names, Options, listed, name_list
from graphkernels.errors import GraphKernelsError, MissingExtraError, check_choice, import_extra
from graphkernels.graph import Graph, Labels, unchecked_graph

MAX_ATOMS = 10_000
MAX_RING_SYSTEM = 2_000  # RDKit's search for rings takes memory with the square of this

_CIP_STEPS = 1_250_000  # RDKit's advice for about a second
_FEATURES = ("charge", "aromatic", "hydrogens", "chirality")
_ATOM_LABEL = re.compile(
    r"(?P<element>[A-Z][a-z]{0,2}|\*)(?: (?P<charge>[+-]\d+))?(?: aromatic)?(?: H(?P<h>\d+))?"
    r"(?P<stereo> \([A-Za-z]+\))?"
)
# Without metals, hydrogen atoms or unusual bonds, the text itself lists the elements, and a bond's order names it.
_ORGANIC = re.compile(r"(?:Cl|Br|[BCNOFPSIcnops()0-9%=#/\\.-]|\[(?:Cl|Br|[BCNOFPSIcnops])@{0,2}(?:H\d?)?[+-]?\])++")
_ORGANIC_ATOM = re.compile(r"Cl|Br|[BCNOFPSIcnops]")
_ELEMENTS = {symbol: symbol.capitalize() for symbol in ["Cl", "Br", *"BCNOFPSIcnops"]}
_BY_ORDER = {1.0: "single", 1.5: "aromatic", 2.0: "double"}


@cache
def rdkit_chem() -> Any:
    """RDKit's `Chem` module."""
    return import_extra("rdkit.Chem", "chem")


def atom_feature_list(features: Names | None) -> list[str]:
    """What follows the element in a label: by default the charge, and otherwise what is listed.

    "chirality" brings the charge with it, since it is asked for to tell more molecules apart, not fewer.
    """
    wanted = ["charge"] if features is None else name_list(features)
    if [str(name).lower() for name in wanted] == ["none"]:
        return []
    for feature in wanted:
        check_choice("atom_features", feature, _FEATURES)
    return [name for name in _FEATURES if name in wanted or (name == "charge" and "chirality" in wanted)]


def without_stereo(label: Hashable) -> Hashable:
    """An atom's label without its chirality; any other label as it is."""
    match = _ATOM_LABEL.fullmatch(label) if isinstance(label, str) else None
    return match.string[: match.start("stereo")] if match and match["stereo"] else label


def is_atom_label(label: Hashable) -> bool:
    """Whether a label is written as an atom's is."""
    return isinstance(label, str) and _ATOM_LABEL.fullmatch(label) is not None


def element_of(label: Hashable) -> Hashable:
    """An atom's label without its features; any other label as it is."""
    match = _ATOM_LABEL.fullmatch(label) if isinstance(label, str) else None
    return match["element"] if match else label


def formula(elements: Iterable[Hashable]) -> str:
    """Text that isomers share."""
    return " ".join(sorted(map(str, elements)))


class MoleculeParts(NamedTuple):
    """A molecule's graph as built-in values, which pass quickly between processes."""

    n_atoms: int
    bond_ends: bytes
    node_labels: Labels | None
    edge_labels: Labels | None
    stereo: Labels | None

    def graph(self) -> Graph:
        """RDKit has checked all that the constructor would."""
        return unchecked_graph(
            n_nodes=self.n_atoms,
            edges=np.frombuffer(self.bond_ends, np.int64).reshape(-1, 2),
            node_labels=self.node_labels,
            edge_labels=self.edge_labels,
            stereo=self.stereo,
        )


class MoleculeConverter:
    """Makes graphs of molecules as the options say, with labels such as "N", "N +1 aromatic H0" or "C (R)".

    Stereo marks take a third of the time. `stereo_formulas` says that only molecules of these formulas need them.
    """

    def __init__(
        self, options: Options, keep_hydrogens: bool = False, stereo_formulas: Container[str] | None = None
    ) -> None:
        self.options = options
        self.features = atom_feature_list(options.atom_features)
        self.keep_hydrogens = keep_hydrogens
        self.stereo_formulas = None if "chirality" in self.features else stereo_formulas

    def __call__(self, molecule: Any) -> Graph:
        """The graph of a user's molecule, which is left as it is."""
        molecule = rdkit_chem().Mol(molecule)
        if molecule.NeedsUpdatePropertyCache():
            _sanitize(molecule)
        return self.parts(molecule).graph()

    def parts_of_smiles(self, smiles: str) -> MoleculeParts:
        """The same as `parts` gives, with far fewer calls for ordinary organic molecules."""
        molecule = parse_smiles(smiles)
        if not _ORGANIC.fullmatch(smiles) or (self.options.largest_fragment and "." in smiles):
            return self.parts(molecule)
        bonds = _bonds(molecule)
        orders = list(map(_BY_ORDER.get, map(rdkit_chem().Bond.GetBondTypeAsDouble, bonds)))
        if None in orders:
            orders = [name or _bond_name(bond) for name, bond in zip(orders, bonds, strict=True)]
        has_cis_trans = "/" in smiles or "\\" in smiles
        elements = list(map(_ELEMENTS.__getitem__, _ORGANIC_ATOM.findall(smiles)))
        marks = {}
        if (has_cis_trans or "@" in smiles) and (
            self.stereo_formulas is None or formula(elements) in self.stereo_formulas
        ):
            marks = _stereo_marks(molecule, bonds if has_cis_trans else [])
        return self._assembled(molecule, elements, bonds, orders, marks)

    def parts(self, molecule: Any) -> MoleculeParts:
        """The parts of a sanitized molecule, which may be changed."""
        chem = rdkit_chem()
        if not molecule.GetNumAtoms():
            raise GraphKernelsError("the graph has no vertices")
        if self.options.largest_fragment:
            molecule = _largest_fragment(molecule)
        bonds = _bonds(molecule)
        marks = _stereo_marks(molecule, bonds)
        if not self.keep_hydrogens and 0 < molecule.GetNumHeavyAtoms() < molecule.GetNumAtoms():
            for index, mark in marks.items():
                molecule.GetAtomWithIdx(index).SetProp("_mark", mark)
            molecule = chem.RemoveAllHs(molecule, sanitize=False)
            molecule.UpdatePropertyCache(strict=False)
            bonds = _bonds(molecule)
            marks = _atom_property(molecule, "_mark")
        elements = list(map(chem.Atom.GetSymbol, map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))))
        return self._assembled(molecule, elements, bonds, list(map(_bond_name, bonds)), marks)

    def _assembled(
        self, molecule: Any, labels: list[str], bonds: list[Any], bond_names: list[Any], marks: dict[int, str]
    ) -> MoleculeParts:
        n_atoms = len(labels)
        if "charge" in self.features:
            for index in _matching(molecule, _pattern("[!+0]")):
                labels[index] += f" {molecule.GetAtomWithIdx(index).GetFormalCharge():+d}"
        if "aromatic" in self.features:
            for index in _matching(molecule, _pattern("a")):
                labels[index] += " aromatic"
        if "hydrogens" in self.features:
            for index in range(n_atoms):
                labels[index] += f" H{molecule.GetAtomWithIdx(index).GetTotalNumHs(includeNeighbors=True)}"
        stereo = [""] * n_atoms
        for index, mark in marks.items():
            stereo[index] = mark
            if "chirality" in self.features:
                labels[index] += f" ({mark})"
        bond = rdkit_chem().Bond
        ends = [0] * (2 * len(bonds))
        ends[::2] = map(bond.GetBeginAtomIdx, bonds)
        ends[1::2] = map(bond.GetEndAtomIdx, bonds)
        is_labelled = self.options.node_label is not None
        return MoleculeParts(
            n_atoms,
            array("q", ends).tobytes(),
            tuple(labels) if is_labelled else None,
            None if self.options.edge_label is None else tuple(bond_names),
            tuple(stereo) if is_labelled and marks else None,
        )


def _bonds(molecule: Any) -> list[Any]:
    return list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))


def _bond_name(bond: Any) -> str:
    return "aromatic" if bond.GetIsAromatic() else bond.GetBondType().name.lower()


@cache
def _pattern(smarts: str) -> Any:
    return rdkit_chem().MolFromSmarts(smarts)


@cache
def _having(name: str) -> Any:
    pattern = rdkit_chem().RWMol()
    pattern.AddAtom(import_extra("rdkit.Chem.rdqueries", "chem").HasPropQueryAtom(name))
    return pattern


def _matching(molecule: Any, pattern: Any) -> list[int]:
    """The atoms that match, from one call."""
    return [index for (index,) in molecule.GetSubstructMatches(pattern, uniquify=False, maxMatches=2**31)]


def _atom_property(molecule: Any, name: str) -> dict[int, str]:
    return {index: molecule.GetAtomWithIdx(index).GetProp(name) for index in _matching(molecule, _having(name))}


def _stereo_marks(molecule: Any, bonds: list[Any]) -> dict[int, str]:
    """The CIP descriptors of the atoms and of these bonds, by atom. They don't depend on the order of the atoms."""
    chem = rdkit_chem()
    chem.AssignStereochemistry(molecule, cleanIt=True)
    try:
        chem.AssignCIPLabels(molecule, maxRecursiveIterations=_CIP_STEPS)
    except RuntimeError:  # in a very symmetrical cage, RDKit's older and rougher ranking has to do
        chem.AssignStereochemistry(molecule, cleanIt=True, force=True)
    marks = _atom_property(molecule, "_CIPCode")
    for bond in bonds:
        if bond.HasProp("_CIPCode"):
            for end in (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()):
                marks[end] = "".join(sorted(marks.get(end, "") + bond.GetProp("_CIPCode")))
    return marks


@cache
def _counter_ions() -> list[Any]:
    return import_extra("rdkit.Chem.SaltRemover", "chem").SaltRemover().salts


def _largest_fragment(molecule: Any) -> Any:
    """A tosylate may be larger than its base, so RDKit's list of counter-ions comes before size."""
    chem = rdkit_chem()

    def rank(fragment: Any) -> tuple[bool, int, str]:
        size = fragment.GetNumHeavyAtoms()
        bare = chem.RemoveAllHs(fragment, sanitize=False)
        is_ion = any(ion.GetNumAtoms() == size and bare.HasSubstructMatch(ion) for ion in _counter_ions())
        return size > 1 and not is_ion, size, chem.MolToSmiles(bare)

    fragments = chem.GetMolFrags(molecule, asMols=True)
    return max(fragments, key=rank) if len(fragments) > 1 else molecule


@cache
def _smiles_settings() -> Any:
    # By default RDKit reads up to a space or an odd character, and takes that part for the molecule.
    settings = rdkit_chem().SmilesParserParams()
    settings.parseName = settings.sanitize = settings.removeHs = False
    return settings


def parse_smiles(text: str) -> Any:
    """The molecule of a SMILES, a CXSMILES or an InChI, or an error that says why there is none."""
    chem = rdkit_chem()
    if not text:
        raise GraphKernelsError("the SMILES is empty")
    is_inchi = text.startswith("InChI=")
    with chem.rdBase.BlockLogs():
        if not (text.isascii() and text.isprintable()):
            molecule = None
        elif is_inchi:
            molecule = chem.MolFromInchi(text, sanitize=False, removeHs=False)
        else:
            molecule = chem.MolFromSmiles(text, _smiles_settings())
    if molecule is None:
        raise GraphKernelsError(f"{listed([text])} is not a valid {'InChI' if is_inchi else 'SMILES'}")
    _sanitize(molecule)
    return molecule


def parse_mol_block(text: str) -> Any:
    """The molecule of a MOL file, or of one record of an SDF file."""
    chem = rdkit_chem()
    with chem.rdBase.BlockLogs():
        molecule = chem.MolFromMolBlock(text, sanitize=False, removeHs=False)
    if molecule is None:
        raise GraphKernelsError("the table of atoms and bonds doesn't parse")
    _sanitize(molecule)
    return molecule


def _sanitize(molecule: Any) -> None:
    chem = rdkit_chem()
    n_atoms = molecule.GetNumAtoms()
    if n_atoms > MAX_ATOMS:
        raise GraphKernelsError(f"the molecule has {n_atoms:,} atoms, and the limit is {MAX_ATOMS:,}")
    if n_atoms > MAX_RING_SYSTEM:
        import networkx as nx

        network = nx.Graph((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in _bonds(molecule))
        size = max(map(len, nx.biconnected_components(network)), default=0)
        if size > MAX_RING_SYSTEM:
            raise GraphKernelsError(f"a ring system has {size:,} atoms, and the limit is {MAX_RING_SYSTEM:,}")
    try:
        with chem.rdBase.BlockLogs():
            chem.SanitizeMol(molecule)
    except (ValueError, RuntimeError) as error:
        raise GraphKernelsError(f"not a valid molecule: {' '.join(str(error).split())}") from None


def to_rdkit(graph: Graph) -> Any:
    """A molecule for drawing, whose atom i is vertex i.

    None without RDKit, or unless the labels are element and bond names.
    It isn't sanitized, since a graph may not hold the charges and hydrogens that would make it valid.
    """
    try:
        chem = rdkit_chem()
    except MissingExtraError:
        return None
    elements = {"*", *map(chem.GetPeriodicTable().GetElementSymbol, range(1, 119))}
    bond_types = {name.lower(): value for name, value in chem.BondType.names.items()}
    if (
        graph.directed
        or graph.node_labels is None
        or not set(map(element_of, graph.node_labels)) <= elements
        or not set(graph.edge_labels or [None] * graph.n_edges) <= bond_types.keys()
        or (graph.edges[:, 0] == graph.edges[:, 1]).any()
    ):
        return None
    molecule = chem.RWMol()
    for label in graph.node_labels:
        parts = _ATOM_LABEL.fullmatch(str(label))
        assert parts is not None
        atom = chem.Atom(0 if parts["element"] == "*" else parts["element"])
        atom.SetFormalCharge(int(parts["charge"] or 0))
        # Hydrogens that the label doesn't give would be guessed wrongly where a charge is unknown.
        atom.SetNoImplicit(True)
        atom.SetNumExplicitHs(int(parts["h"] or 0))
        molecule.AddAtom(atom)
    for (u, v), label in zip(graph.edges.tolist(), graph.edge_labels or (), strict=True):
        molecule.AddBond(u, v, bond_types[label])
    molecule.UpdatePropertyCache(strict=False)
    chem.GetSymmSSSR(molecule)
    return molecule.GetMol()
