"""Reads the exports as users do."""
import csv
import sqlite3
from collections import defaultdict
from contextlib import closing


def query(path, sql, *parameters):
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql, parameters).fetchall()


def columns(path, table):
    return ",".join(name for name, in query(path, "SELECT name FROM pragma_table_info(?)", table))


def read_csv(path):
    """The rows as dicts; none if the file is absent."""
    if not path.exists():
        return []
    with path.open(newline="", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, strict=True))
    assert all(None not in row and None not in row.values() for row in rows), f"{path} has ragged rows"
    return rows


def header(path):
    return path.read_text().partition("\n")[0]


def sums(rows):
    """Of rows (key, number, ...): key: (sum, ...)."""
    found = defaultdict(list)
    for key, *numbers in rows:
        found[key].append([int(number) for number in numbers])
    return {key: tuple(map(sum, zip(*numbers))) for key, numbers in found.items()}
