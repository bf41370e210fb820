"""How the field's tools lay out their tables. Patterns match whole cells, regardless of case."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .cells import Cells, matching
from .layout import spread, upper_rows

_GEO_PAIR = r"(.+?): ?(.*?)(?:; ?(?=[^:;]+: )|$)"  # a cell may hold several


@dataclass(frozen=True)
class Tool:
    name: str
    sign: str  # ends in the header; it is sought in the top rows, with a tab on each side of every cell
    keys: tuple[str, ...]  # the columns that name the rows; later ones fill the gaps
    about: str = ""  # further columns that hold no measurements
    last_about: str = ""  # and all columns up to this one
    blocks: tuple[str, ...] = ("(.+)",)  # the measured columns, around their names; the first found is read
    skip: dict[str, str] = field(default_factory=dict)  # under each name, the values that mark what to skip
    once: str = ""  # rows that agree in these columns repeat a sample in a later block
    na: tuple[str, ...] = ()
    samples_in: str = "columns"
    headings: Callable[[Cells, int], np.ndarray] = Cells.row  # the header, as `blocks` is to see it
    describe: Callable[[Cells, int], dict[str, np.ndarray]] = upper_rows  # metadata of samples in columns


def _rows_above(cells: Cells, header: int, start: str) -> list[np.ndarray]:
    rows = np.flatnonzero(matching(cells.written(range(header), [0]), start))
    return [cells.row(row) for row in rows.tolist()]


def _geo_samples(cells: Cells, header: int) -> dict[str, np.ndarray]:
    """Characteristics are `name: value`, and shift between rows where a sample lacks one."""
    found: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.full(cells.width, "", dtype=object))
    for row in _rows_above(cells, header, "!Sample_.*"):
        title = row[0].removeprefix("!Sample_")
        for column in np.flatnonzero(row != "")[1:]:
            pairs = re.findall(_GEO_PAIR, row[column]) if "characteristics" in title else []
            for name, value in pairs or [(title, row[column])]:
                found[name, title][column] = f"{found[name, title][column]}; {value}".removeprefix("; ")
    varied = [place for place, row in found.items() if len(set(row[1:])) > 1 and place[0] != "geo_accession"]
    # The same name may occur in both channels, or among GEO's own.
    counts = Counter(name for name, _ in varied)
    return {name if counts[name] == 1 else f"{name} ({title})": found[name, title] for name, title in varied}


def _mwtab_samples(cells: Cells, header: int) -> dict[str, np.ndarray]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for row in _rows_above(cells, header, "SUBJECT_SAMPLE_FACTORS"):
        subject, sample, factors, further = [*row, "", "", ""][1:5]
        pairs = re.findall(r"([^|:]+):([^|]*)", factors) + re.findall(r"([^;=]+)=([^;]*)", further)
        for name, value in [("Subject", subject), *pairs]:
            if value.strip() != "-":
                found[name.strip()][sample] = value.strip()
    samples = cells.row(header)
    return {name: np.array([given.get(id, "") for id in samples], object) for name, given in found.items()}


def _kraken_headings(cells: Cells, header: int) -> np.ndarray:
    """The columns are numbered. Comments give each one's file, and its name unless that is S1, S2, …"""
    listed = [(row[0][1:], row[1]) for row in _rows_above(cells, header, "#.*") if row[1]]
    names = {f"{n}_all": path if name == f"S{n}" else name for n, (name, path) in enumerate(listed, 1)}
    return np.array([f"{names[text]}_all" if text in names else text for text in cells.row(header)], object)


_LABELLED = (
    r"Reporter.intensity.corrected.(\d+\W.+)",
    r"Reporter.intensity.corrected.(\d+)",
    "Ratio.H.L.normalized.(?!by PSM)(.+)",
)
_MWTAB = "Samples?|Bin range.*|Metabolite.name"
TOOLS = [
    Tool(
        "MetaPhlAn",
        r"\t#?clade_name\t(?!.*[kd]__)",
        ("#?clade_name",),
        about=".*tax_?id|additional_species|coverage|estimated_number_of_reads.*",
        skip={"#?clade_name": "#.*|WARNING.*"},
    ),
    Tool(
        "Kraken",
        r"\t#?perc\ttot_all\t",
        ("name",),
        blocks=("(?!tot_)(.+)_all",),
        skip={"lvl_type": "U?"},
        headings=_kraken_headings,
    ),
    Tool(
        "Bracken", r"\tname\ttaxonomy_id\ttaxonomy_lvl\t", ("name",), blocks=("(.+)_num", "(new_est_reads)")
    ),
    Tool("mothur", r"\tlabel\tGroup\tnum\w+\t", ("Group",), "label|num\\w+", once="Group", samples_in="rows"),
    Tool("mothur", r"\ttaxlevel\trankID\ttaxon\t", ("taxon",), last_about="total"),
    Tool("featureCounts", r"\tGeneid\tChr\tStart\tEnd\t", ("Geneid",), last_about="Length"),
    Tool("GEO", r"(?s:\t!Sample_.*?)\n\tID_REF\t", ("ID_REF",), describe=_geo_samples),
    Tool(
        "MaxQuant",
        r"\t(?:(?:Majority.)?protein.IDs|N-term cleavage window|Positions within proteins)\t",
        ("Protein.IDs", "Majority.protein.IDs", "Sequence", "Proteins|Positions within proteins"),
        blocks=("LFQ.intensity.(.+)", *_LABELLED, "Intensity.(?!.*___)(.+)", "iBAQ.(?!peptides)(.+)"),
        skip={"Reverse|Decoy|(?:Potential.)?contaminant|Only.identified.by.site": r"\+"},
    ),
    Tool(
        "DIA-NN",
        r"\t(?:Protein\.Group|Genes)\t(?:Protein\.Ids|Protein\.Names|N\.Sequences)\t",
        ("Precursor.Id", "Protein.Group", "Genes"),
        about=r"(?:First\.)?Protein\..*|N\..*Sequences|Proteotypic|\w+\.Sequence|Precursor\.Charge",
    ),
    Tool(
        "Olink",
        r"\tAssay\t(?=.*\n\t(?:Uniprot|OlinkID))",
        ("Assay",),
        about="Plate.ID|QC.Warning|QC.Deviation.*|.*Ctrl.*",
        skip={"Assay": "Uniprot.*|OlinkID|Unit|.*LOD|[LU]LOQ|(?:Missing|Assay|Lowest) .*|Normali.ation"},
        na=("No Data",),
        samples_in="rows",
    ),
    Tool(
        "MZmine",
        r"\trow.ID\trow.m.z\t|\trow.m.z\trow.retention.time\t|\tid\t.*\t(?:mz_range:min|datafile:.*)\t",
        ("row.ID|row.m.z|row.retention.time", "id|mz|rt"),
        blocks=("(.+).Peak.area", "(.+).Peak.height", "datafile:(.+):area", "datafile:(.+):height"),
    ),
    Tool(
        "MS-DIAL",
        r"\tAlignment ID\tAverage ",
        ("Metabolite name", r"Alignment ID|Average Rt.*|Average Mz|Quant mass"),
        last_about="MS/MS spectrum|EI spectrum",
        skip={"File type": "|NA|QC|Blank|Standard", "Batch ID": "Average|Stdev"},
    ),
    Tool(
        "Progenesis",
        r"\t(?:Normali[sz]ed|Raw) abundance\t.*\n.*\n(?=.*\t(?:Compound|Accession|m/z)\t)",
        ("Compound", "#|Sequence", "Accession"),
        about="Accepted .*|Adducts|Formula|.*Score|.* Error .*|Isotope Similarity|Compound Link",
        blocks=("Normali[sz]ed abundance (.+)", "Raw abundance (.+)"),
        headings=lambda cells, header: spread(cells.row(header - 2)) + " " + cells.row(header),
        describe=lambda cells, header: {"Condition": spread(cells.row(header - 1))},
    ),
    Tool(
        "Biocrates",
        r"\t(?:Plate|Sample) bar ?code\t.*\b(?:Sample bar ?code|Measurement time)\t",
        ("Sample identification", "Sample bar ?code"),
        about=".* (?:Status|Number|Position)|(?:Sample|Plate) .*",
        last_about="Measurement time",
        skip={"Sample type": "(?:(?:QC|Standard|Blank|Zero).*)?", "Plate bar ?code": ""},
        once=".* bar ?code|Sample identification|Well position|Measurement time",
        na=("< LOD", "< LLOQ", "> ULOQ", "Infinity", "-Infinity", "∞"),
        samples_in="rows",
    ),
    Tool(
        "MetaboLights",
        r"\tdatabase_identifier\t.*\bmetabolite_identification\t",
        ("metabolite_identification", "mass_to_charge|retention_time|chemical_shift", "database_identifier"),
        last_about="smallmolecule_abundance_.*|search_engine.*|reliability|retention_time|chemical_shift",
    ),
    Tool("mwTab", r"_DATA_START\t+\n", (_MWTAB,), skip={_MWTAB: "Factors"}, describe=_mwtab_samples),
]
