"""Accuracies from the two papers."""

_SETS = ("MUTAG", "PTC_MR", "BZR_MD", "PTC_FM")

# Corcoran, Table 1: the mean and standard deviation on each set, in hundredths.
_CORCORAN = {
    "gcn": ((73, 6), (57, 3), (68, 6), (61, 8)),
    "gcn-jk": ((73, 7), (57, 5), (68, 7), (62, 8)),
    "gin": ((82, 7), (54, 5), (62, 9), (57, 7)),
    "gin0": ((85, 4), (57, 8), (63, 13), (59, 5)),
    "gin-jk": ((83, 7), (55, 7), (61, 15), (60, 4)),
    "gin0-jk": ((83, 6), (54, 7), (63, 10), (59, 6)),
    "graphsage": ((72, 6), (57, 8), (68, 9), (61, 6)),
    "graphsage-jk": ((71, 9), (56, 4), (68, 9), (60, 7)),
    "diffpool": ((84, 12), (57, 3), (69, 7), (61, 6)),
    "global-attention": ((74, 7), (56, 5), (67, 6), (63, 6)),
    "set2set": ((73, 7), (56, 3), (68, 10), (62, 6)),
    "sortpool": ((75, 11), (59, 8), (66, 9), (60, 8)),
    "gcn-rkhs": ((87, 6), (60, 8), (62, 10), (62, 6)),
}

# Kashima, Tsuda and Inokuchi 2003: the best leave-one-out accuracy, in per cent.
KASHIMA = {
    "marginalized": {"PTC_MM": 64.3, "PTC_FM": 63.4, "PTC_MR": 58.4, "PTC_FR": 66.1, "MUTAG": 85.1},
    "pattern-discovery": {"PTC_MM": 61.0, "PTC_FM": 61.0, "PTC_MR": 62.8, "PTC_FR": 66.7, "MUTAG": 89.9},
}


def corcoran(method: str, dataset: str) -> str:
    mean, deviation = _CORCORAN[method][_SETS.index(dataset)]
    return f"{mean / 100:.2f} ± {deviation / 100:.2f}"
