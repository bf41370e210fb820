"""The options that commands share, each declared once, in groups that a command takes as one argument."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer


def _in_panel(panel: str) -> Callable[..., Any]:
    def option(metavar: str | None, help: str, *flags: str, **settings: Any) -> Any:
        return typer.Option(*flags, metavar=metavar, help=help, rich_help_panel=panel, **settings)

    return option


_read, _design, _validate, _write = map(_in_panel, ("Reading", "Study design", "Validation", "Output"))

_TRANSFORMS = (
    "auto, none, or a chain of log, log-share, rarefy, clr, snv, msc, baseline, derivative1, derivative2."
)

Text = str | None
Texts = list[str] | None

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A table (text, Excel or Parquet), or a folder of spectra.")
]
Json = Annotated[bool, _write(None, "Print the result as JSON.", "--json")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same result.")]
Absent = Annotated[Text, _read("zero", "Take variables that the new table lacks as 0, as for counts.")]


@dataclass
class Reading:
    """How to open any table. The names are those of `read_table`."""

    target: Annotated[Text, _read("COL", "The column, or row, that holds the classes.")] = None
    id: Annotated[Text, _read("COL", "The column of sample ids.")] = None
    labels: Annotated[Text, _read("FILE", "A file or sheet with the classes, joined by sample id.")] = None
    samples_in: Annotated[Text, _read("rows|columns", "Which way the table lies.")] = None
    sheet: Annotated[Text, _read("NAME", "A workbook's sheet, by name or by number from 1.")] = None
    na: Annotated[Texts, _read("TEXT", "Another spelling of a missing value. May be repeated.")] = None
    decimal: Annotated[Text, _read(".|,", "The decimal mark.")] = None


@dataclass
class Selecting:
    """What to take from a training table. The names are those of `read_table`."""

    groups: Annotated[Texts, _read("A,B", "Columns that mark replicates; or 'id-stem', or 'none'.")] = None
    variables: Annotated[Texts, _read("LIST", "Use only these: names, patterns, ranges or a file.")] = None
    drop: Annotated[Texts, _read("LIST", "Leave these out: names, patterns, ranges or a file.")] = None
    rank: Annotated[Text, _read("RANK", "The rank to take from nested taxa; by default species.")] = None
    classes: Annotated[Texts, _read("A,B", "Keep only these classes.")] = None
    names: Annotated[Text, _read("FILE|SHEET", "Maps the variables' codes to the names to show.")] = None


@dataclass
class Designing:
    """The study behind the table. The names are those of `compare`."""

    site: Annotated[Text, _design("COL", "The site, cohort, batch or instrument of each sample.")] = None
    covariates: Annotated[Texts, _design("A,B", "Columns such as age and sex, used beside the rest.")] = None
    paired: Annotated[bool, _design(None, "Compare within the subjects of --groups.", "--paired")] = False
    unchecked: Annotated[Texts, _design("A,B", "Columns known to be no confounder or bookkeeping.")] = None


@dataclass
class Validating:
    test: Annotated[Text, _validate("FILE", "A held-out table on which to score the final models.")] = None
    test_sheet: Annotated[Text, _validate("NAME", "Its sheet, if that is not --sheet.")] = None
    test_labels: Annotated[Text, _validate("FILE", "Its label file, if that is not --labels.")] = None
    absent: Absent = None
    max_variables: Annotated[
        int | None, _validate("K", "Recommend a model of at most K variables.", min=1)
    ] = None
    scale: Annotated[str, _validate("S", "auto, none, unit or pareto.")] = "auto"
    transform: Annotated[str, _validate("T,U", _TRANSFORMS)] = "auto"
    band_width: Annotated[float | None, _validate("W", "For spectra: select among bands this wide.")] = None
    specificity: Annotated[
        float | None, _validate("S", "Set the model's cut-off for this, such as 0.95.")
    ] = None
    folds: Annotated[int, _validate("N", "The number of outer folds.", min=2)] = 5
    repeats: Annotated[str, _validate("N", "Repeats of the folds; auto is 3, or 1 above 2,000 rows.")] = (
        "auto"
    )
    permutations: Annotated[int, _validate("N", "Repeat everything with N shuffled labellings.", min=0)] = 0
    positive: Annotated[Text, _validate("CLASS", "The class that sensitivity and signs refer to.")] = None
    seed: Seed = 0
    jobs: Annotated[int, _validate("N", "The number of threads; -1 is one for each core.")] = -1
    scheduler: Annotated[Text, _validate("ADDRESS", "Run on a Dask cluster, at tcp://HOST:PORT.")] = None


@dataclass
class Writing:
    report: Annotated[Text, _write("OUT.html", "Write a self-contained report.")] = None
    export: Annotated[Text, _write("DIR", "Write tables as CSV and figures as SVG.")] = None
    save: Annotated[Text, _write("MODEL", "Write the model, for 'fewdim predict'.")] = None
    json: Json = False


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass argument as options, and gather them again for the call."""
    own = signature(command).parameters
    groups: dict[str, Any] = {
        name: own[name].annotation for name in own if is_dataclass(own[name].annotation)
    }

    @wraps(command)
    def gathered(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in signature(group).parameters})
        command(**given)

    flat = [
        option.replace(kind=Parameter.KEYWORD_ONLY)
        for name in own
        for option in (signature(groups[name]).parameters.values() if name in groups else [own[name]])
    ]
    vars(gathered)["__signature__"] = Signature(flat)
    gathered.__annotations__ = {option.name: option.annotation for option in flat}
    return gathered
