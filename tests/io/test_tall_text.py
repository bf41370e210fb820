"""The quick route for large files must agree with the usual one, or leave the file to it."""

import numpy as np
import pandas as pd
import pytest

from fewdim import InputError, read_table
from fewdim.io.formats import tall_text


def lines(label=lambda row: "ab"[row % 2]):
    values = np.random.default_rng(0).normal(size=(400, 6)).round(4)
    return ["id,class,a,b,c,d,e,f"] + [
        f"{row:04},{label(row)}," + ",".join(map(str, values[row])) for row in range(400)
    ]


def late(row):
    return [*lines()[:390], row, *lines()[390:]]


QUICK = {
    "plain": lines(),
    "titled": ["Study 7", "", *lines()],
    "integer labels": lines(lambda row: row % 3),
    "NA as a late class": lines(lambda row: "NA" if row > 380 else row % 2),
    "decimal commas": [line.replace(",", ";").replace(".", ",") for line in lines()],
    "Windows line ends": [line + "\r" for line in lines()],
    "R's short header": [lines()[0].removeprefix("id,"), *lines()[1:]],
    "missing cells": late("9000,a,NA,,1,2,3,"),
    "padded, quoted label": late('9000," b ",1,2,3,4,5,6'),
}
USUAL = {
    "short row": late("9000,a,1,2,3"),
    "long row": late("9000,a,1,2,3,4,5,6,7"),
    "empty line": late(""),
    "empty cells": late(",,,,,,,"),
    "comment": late("# second batch"),
    "repeated header": late(lines()[0]),
    "stray text": late("9000,a,<LOD,2,3,4,5,6"),
    "infinity": late("9000,a,inf,2,3,4,5,6"),
    "thousands": late('9000,a,"1,234.5",2,3,4,5,6'),
}


def outcome(path):
    try:
        table = read_table(path, "class")
    except InputError as error:
        return str(error)
    return pd.concat([table.X, table.y], axis=1).to_csv(), table.ids.tolist(), table.notes


@pytest.mark.parametrize("name", QUICK | USUAL)
def test_both_routes_read_alike(name, tmp_path, monkeypatch):
    path = tmp_path / "table.csv"
    path.write_bytes("\n".join([*(QUICK | USUAL)[name], ""]).encode())
    expected = outcome(path)
    monkeypatch.setattr(tall_text, "LEAST_BYTES", 0)
    assert (tall_text.tall_grid(path, [], None) is not None) == (name in QUICK)
    assert outcome(path) == expected
