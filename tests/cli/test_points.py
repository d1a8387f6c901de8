"""--points: the same points give the same clusters, however they were saved."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gpucluster import knn_graph
from tests.cli.test_command import rows, run

GROUPS = np.arange(40) % 2
POINTS = np.random.default_rng(0).normal(size=(40, 3)).round(4) + 16 * GROUPS[:, None]
NAMES = [f"cell {k}" for k in range(40)]
NUMBERS = list(map(str, range(40)))
FRAME = pd.DataFrame(POINTS, columns=["x", "y", "z"])
NAMED = FRAME.set_axis(NAMES)
VOLUME = knn_graph(POINTS).to_scipy().sum()

SAVED = {
    "p.npy": (lambda f: np.save(f, POINTS), NUMBERS),
    "savetxt.txt": (lambda f: np.savetxt(f, POINTS, header="x y z"), NUMBERS),
    "plain.csv.gz": (lambda f: FRAME.to_csv(f, index=False), NUMBERS),
    "index.csv": (FRAME.to_csv, NUMBERS),
    "bare.csv": (lambda f: FRAME.to_csv(f, header=False), NUMBERS),
    "unnamed.csv": (lambda f: pd.DataFrame(POINTS).to_csv(f, index=False), NUMBERS),
    "unnamed-index.csv": (pd.DataFrame(POINTS).to_csv, NUMBERS),
    "named.tsv": (lambda f: NAMED.to_csv(f, sep="\t"), NAMES),
    "r.txt": (lambda f: NAMED.to_csv(f, sep=" ", index_label=False), NAMES),
    "excel.csv": (lambda f: NAMED.to_csv(f, sep=";", decimal=",", encoding="utf-8-sig"), NAMES),
    "classes.csv": (lambda f: FRAME.assign(kind="a", label=GROUPS).to_csv(f, index=False), NUMBERS),
    "ids.csv": (
        lambda f: FRAME.assign(sample_id=1000 * np.arange(40)).to_csv(f, index=False),
        [str(1000 * k) for k in range(40)],
    ),
    "counted.csv": (
        lambda f: FRAME.set_axis(pd.RangeIndex(500, 540, name="sample")).to_csv(f),
        [str(500 + k) for k in range(40)],
    ),
    "titled.csv": (lambda f: Path(f).write_text("Run 7,,,\n\n" + NAMED.to_csv()), NAMES),
    "p.parquet": (FRAME.to_parquet, NUMBERS),
    "named.parquet": (NAMED.rename_axis("cell").to_parquet, NAMES),
    "lists.parquet": (pd.DataFrame({"name": NAMES, "vector": list(POINTS)}).to_parquet, NAMES),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("file", SAVED)
def test_points_as_people_save_them(file):
    save, names = SAVED[file]
    save(file)
    fields = json.loads(run(f"cluster {file} --points -k 2 -o out.csv --json").stdout)
    assert sum(fields["volumes"]) == pytest.approx(VOLUME)
    assert rows("out.csv")[1:] in (
        [[name, str(label)] for name, label in zip(names, labels, strict=True)]
        for labels in (GROUPS, 1 - GROUPS)
    )


def test_the_options_are_those_of_knn_graph(backend):
    NAMED.to_csv("p.csv")
    flags = f"--neighbors 3 --metric cosine --weights plain --columns z,x --backend {backend}"
    fields = json.loads(run(f"info p.csv --points {flags} --json").stdout)
    expected = knn_graph(POINTS[:, [2, 0]], 3, metric="cosine", weights="plain")
    assert fields["n_edges"] == fields["total_weight"] == expected.n_edges
    assert fields["notes"] == [
        "read 2 columns as coordinates ('z', 'x'), and '' as names; ignored 'y'"
    ]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("x,y\n1.5,2\n3,NA\n4,5\n", "--points", "Line 3"),
        ("x,y\n1.5,2\n3,\n4,5\n", "--points", "Line 3"),
        ("1.5,\n3,2\n4,5\n", "--points", "Line 1"),
        ("x,y\n1.5,2\n3,1,1\n4,5\n", "--points", "Line 3"),
        ("name,x\na,1\nb,nan\nc,2\n", "--points", "Point 'b'"),
        ("0,1\n3,4\n5,2\n", "--points", "--header or --no-header"),
        ("a,b\nc,d\ne,f\n", "--points", "No column"),
        ("1,2\n", "--points", "at least 2"),
        ("1,2\n2,3\n", "--neighbors 3", "need --points"),
    ],
)
def test_bad_tables_are_refused(text, flags, message):
    Path("p.csv").write_text(text)
    assert message in run(f"info p.csv {flags}", 2).stderr


def test_an_array_of_objects_is_not_unpickled():
    np.save("p.npy", np.array([[1, None]] * 3))
    assert "no plain array" in run("info p.npy --points", 2).stderr
