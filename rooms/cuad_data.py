"""Reading CUAD v1: real contracts, and where its lawyers found each kind of clause."""

import ast
import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rootstill.core.errors import RootstillError
from rootstill.core.files import read_text, workspace, write_text
from rootstill.core.progress import note
from rootstill.rooms.kinds import KINDS

CREDIT = "Contracts and labels from CUAD v1, by The Atticus Project (Hendrycks, Burns, Chen and Ball, 2021), CC BY 4.0."
COLUMNS = {key: kind.cuad_column for key, kind in KINDS.items() if kind.cuad_column}
LABELS_FILE = "master_clauses.csv"
DATASET, TEXTS_FILE = "theatticusproject/cuad", "CUAD_v1.json"
"""The dataset has text files for only 200 of its 510 contracts, and every text in this one file."""


@dataclass(frozen=True)
class Contract:
    name: str
    text: str
    clauses: dict[str, list[str]]
    """The labelled passages of each kind that the contract has, with white space collapsed."""
    row: dict[str, str] = field(default_factory=dict, compare=False, repr=False)
    """Its whole row of the table, by the plain name of each column."""

    def cell(self, column: str) -> str:
        return self.row.get(plain_name(column), "")

    @property
    def filer(self) -> str:
        """The company that filed it, which starts the file's name."""
        return plain_name(re.split(r"_| - ", self.name)[0])


def plain_name(name: str) -> str:
    """Strip a name of case, accents and punctuation, in which the table and the text files disagree."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", name).lower())


def _table_in(folder: Path) -> Path | None:
    return next(folder.rglob(LABELS_FILE), None) if folder.is_dir() else None


def is_cuad(folder: Path) -> bool:
    return _table_in(folder) is not None


def fetch_cuad(folder: Path) -> None:
    """Download CUAD's labels and texts from its publisher's Hugging Face dataset, unless `folder` has them."""
    if is_cuad(folder):
        return
    from huggingface_hub import hf_hub_download

    note(f"rooms: downloading CUAD (44 MB) from the Hugging Face dataset {DATASET} into {folder}")
    try:
        with workspace(folder) as scratch:
            labels, texts = (
                read_text(Path(hf_hub_download(DATASET, f"CUAD_v1/{name}", repo_type="dataset", local_dir=scratch)))
                for name in (LABELS_FILE, TEXTS_FILE)
            )
        contracts = {it["title"]: it["paragraphs"][0]["context"] for it in json.loads(texts)["data"]}
    except Exception as error:  # The hub's errors and its HTTP library's share no other base.
        raise RootstillError(
            f"could not download CUAD from the Hugging Face dataset {DATASET} ({error}); "
            f"get CUAD_v1.zip from https://zenodo.org/records/4595826 and unpack it in {folder}"
        ) from None
    for title, text in contracts.items():
        write_text(folder / "CUAD_v1" / "full_contract_txt" / f"{title.replace('/', '_')}.txt", text)
    write_text(folder / "CUAD_v1" / LABELS_FILE, labels)  # Last, so that half a download is not taken for CUAD.


def read_cuad(folder: Path) -> list[Contract]:
    if (table := _table_in(folder)) is None:
        raise RootstillError(f"there is no {LABELS_FILE} in or below {folder}; unpack CUAD v1 there, or fix the path")
    files = {plain_name(path.stem): path for path in sorted(table.parent.glob("full_contract_txt/**/*.txt"))}
    contracts, missing = {}, []
    for name, clauses, row in _labels(table):
        if (key := plain_name(re.sub(r"(?i)\.pdf\W*$", "", name))) in files:
            contracts[key] = Contract(files[key].stem, read_text(files[key]), clauses, row)
        else:
            missing.append(name)
    if not contracts:
        raise RootstillError(
            f"no row of {table} has its text in {table.parent / 'full_contract_txt'}; unpack all of CUAD"
        )
    if missing:
        note(f"left out {len(missing)} labelled contracts that have no text file, such as {missing[0]}")
    return [contracts[key] for key in sorted(contracts)]


def _labels(table: Path) -> Iterator[tuple[str, dict[str, list[str]], dict[str, str]]]:
    rows = csv.reader(io.StringIO(read_text(table)))
    try:
        header = [plain_name(title) for title in next(rows, [])]
        for column in ("Filename", *COLUMNS.values()):
            if header.count(plain_name(column)) != 1:
                raise RootstillError(
                    f"{table} needs one column {column} in its comma-separated header; use the file as CUAD ships it"
                )
        for cells in rows:
            if not any(cell.strip() for cell in cells):
                continue
            if len(cells) < len(header) or any(cells[len(header) :]):
                raise ValueError(f"it has {len(cells)} cells and the header {len(header)}")
            row = dict(zip(header, cells, strict=False))
            clauses = {kind: quoted_passages(row[plain_name(column)]) for kind, column in COLUMNS.items()}
            yield row["filename"].strip(), {kind: passages for kind, passages in clauses.items() if passages}, row
    except (csv.Error, ValueError) as error:
        raise RootstillError(f"{table}, line {rows.line_num}: {error}; use the file as CUAD ships it") from None


def quoted_passages(cell: str) -> list[str]:
    try:
        spans = ast.literal_eval(cell.strip() or "[]")
    except (SyntaxError, ValueError):
        spans = None
    if not isinstance(spans, list) or not all(isinstance(span, str) for span in spans):
        raise ValueError(f"the cell {cell[:40]!r} is not a list of quoted clauses")
    return [" ".join(piece.split()) for span in spans for piece in span.split("<omitted>") if piece.strip()]
