"""The files that the field's tools write. Every name and number in them is invented."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewdim.errors import InputError
from fewdim.io.table import read_new_samples, read_table

EXPORTS = Path(__file__).parent / "exports"
LABELLED = {"target": "class", "labels": EXPORTS / "labels.csv"}
MZMINE = {"target": "ATTRIBUTE_class", "labels": EXPORTS / "mzmine_meta.txt"}
MOTHUR = {"target": "state", "labels": EXPORTS / "mothur_meta.tsv"}


def assert_new_samples_read_alike(path, table):
    new = read_new_samples(path, table.X.columns, target=table.target)
    pd.testing.assert_frame_equal(new.X, table.X)
    assert new.ids.tolist() == table.ids.tolist()


@pytest.mark.parametrize(
    ("name", "options", "n_variables", "first_name", "first_value", "metadata"),
    [
        ("metaphlan_ranks.txt", LABELLED, 8, "k__Z|p__a|c__a|o__a|f__a|g__a|s__a", 16.9, []),
        ("metaphlan_ranks.txt", LABELLED | {"rank": "Phylum"}, 8, "k__Z|p__a", 16.9, []),
        ("metaphlan_comments.txt", LABELLED, 4, "k__Z|p__Vora", 13.1, []),
        ("htseq.tsv", LABELLED, 14, "ZQA1", 189, []),
        ("proteinGroups.txt", LABELLED, 5, "Z0A111", 189846, []),
        ("progenesis_two_blocks.csv", LABELLED, 6, "8.52_386.5531m/z", 1314.1, ["Condition"]),
        ("progenesis_two_blocks.csv", {}, 6, "8.52_386.5531m/z", 1314.1, []),
        ("maf.tsv", LABELLED, 8, "zanic acid", 1056, []),
        ("olink_wide.csv", LABELLED, 5, "ZQA1", 3.69, ["Plate ID", "QC Warning"]),
        ("msdial.txt", {}, 9, "0_7.794_157.9109", 1091, ["File type", "Injection order", "Batch ID"]),
        ("mzmine_quant.csv", MZMINE, 6, "41_270.2871_2.125", 1702.3, []),
        ("geo_series_matrix.txt", {"target": "colour"}, 6, "1000_at", 5.98, ["title", "age"]),
        ("mwtab.txt", {"target": "Colour"}, 5, "zanic acid", 819.4, []),
        ("mothur.shared", MOTHUR, 12, "Otu001", 46, ["label", "numOtus", "mid"]),
        ("weka.arff", {"target": "class"}, 4, "zan", 4.8, []),
        ("orange.csv", {}, 6, "1500", 0.594, []),
        ("uci.data", {"target": "2"}, 5, "3", 3.7, []),
    ],
)
def test_exports_are_read_as_they_are(name, options, n_variables, first_name, first_value, metadata):
    table = read_table(EXPORTS / name, **options)
    assert table.groups is None
    assert table.y.value_counts().tolist() == ([12, 12] if options is MOTHUR else [6, 6])
    assert (table.X.shape[1], table.X.columns[0], table.X.iloc[0, 0]) == (
        n_variables,
        first_name,
        first_value,
    )
    assert list(table.metadata) == metadata
    assert_new_samples_read_alike(EXPORTS / name, table)


def test_biocrates_keeps_its_bookkeeping_as_metadata():
    table = read_table(EXPORTS / "biocrates.csv", "Tissue")
    assert (list(table.X), table.ids[0]) == (["Zan", "Orv", "Pelt", "Q2", "Q4:1", "Mur-OH"], "7705909")
    assert table.metadata["Sample Volume"].tolist() == [10] * 12
    assert_new_samples_read_alike(EXPORTS / "biocrates.csv", table)


@pytest.mark.parametrize(
    ("name", "block"), [("progenesis_two_blocks.csv", "Normalised abundance"), ("proteinGroups.txt", "LFQ")]
)
def test_a_note_names_the_block(name, block):
    assert block in read_table(EXPORTS / name, **LABELLED).notes[0]


def test_ranks():
    species = read_table(EXPORTS / "metaphlan_ranks.txt", **LABELLED).X
    np.testing.assert_allclose(species.sum(axis=1), 100, atol=0.2)
    with pytest.raises(InputError, match=r"no totals for the rank 'tribe'.*'genus'"):
        read_table(EXPORTS / "metaphlan_ranks.txt", rank="tribe", **LABELLED)
    with pytest.raises(InputError, match="no totals for the rank 'genus'"):
        read_table(EXPORTS / "htseq.tsv", rank="genus", **LABELLED)


IDS = ["wa", "wb", "wc", "wd"]
VALUES = [[10, 50], [25, 60], [30, 75], [45, 80]]
A, B = "10|25|30|45", "50|60|75|80"


def each(form):
    return "|".join(form.format(id) for id in IDS)


@pytest.fixture
def save(tmp_path):
    """Writes a table in which | stands for a tab and ¦ for a bar, and gives the options to read it with."""
    (tmp_path / "labels.csv").write_text("id,class\nwd,y\nwc,y\nwb,x\nwa,x\n")

    def write(text):
        (tmp_path / "export").write_text(text.replace("|", "\t").replace("¦", "|") + "\n", "utf-8")
        return {"path": tmp_path / "export", "target": "class", "labels": tmp_path / "labels.csv"}

    return write


OLINK_ROWS = [
    f"{id}|SAMPLE|OID{n}|{name}|{kind}|p1|{value}"
    for id, (a, b) in zip(IDS, VALUES, strict=True)
    for n, (name, kind, value) in enumerate([("α", "assay", a), ("b", "assay", b), ("Ext", "ext_ctrl", 1)])
]
LAYOUTS = {
    "featureCounts": f'# Program:featureCounts v2.0; Command:"featureCounts" "-a" "x.gtf"\n'
    f"Geneid|Chr|Start|End|Strand|Length|gene_name|{each('out/{}Aligned.sortedByCoord.out.bam')}\n"
    f"α|1;1|5;90|40;120|+;+|66|Zan|{A}\nb|2|7|80|-|73|Orv|{B}",
    "HTSeq with a header": f"|{each('bam/{}.bam')}\nα|{A}\nb|{B}\n__no_feature|1|2|3|4\n__ambiguous|0|0|0|0",
    "STAR": f"gene|{each('{}_S1_L001')}\nN_unmapped|9|9|9|8\nα|{A}\nb|{B}",
    "Bracken": f"name|taxonomy_id|taxonomy_lvl|{each('{0}.bracken_num|{0}.bracken_frac')}\n"
    "α|7|S|10|0.1|25|0.2|30|0.3|45|0.4\nb|9|S|50|0.9|60|0.8|75|0.7|80|0.6",
    "DIA-NN 1.8": "Protein.Group|Protein.Ids|Protein.Names|Genes|First.Protein.Description|"
    + each("D:\\raw\\{}.d")
    + f"\nα|α|A_X|ZAN|Zan, long|{A}\nb|b|B_X|||{B}",
    "DIA-NN 2": "Protein.Group|Protein.Names|Genes|First.Protein.Description|N.Sequences|"
    f"N.Proteotypic.Sequences|{each('/raw/2031_{}.raw')}\nα|A_X|ZAN|Zan|4|3|{A}\nb|B_X|ORV|Orv|9|9|{B}",
    "DIA-NN precursors": "Protein.Group|Protein.Ids|Proteotypic|Stripped.Sequence|Precursor.Charge|"
    f"Precursor.Id|{each('{}.mzML')}\nP|P|1|AK|2|α|{A}\nP|P|1|GK|2|b|{B}",
    "MaxQuant without LFQ": f"Protein IDs|Intensity|{each('Intensity {}')}|iBAQ|{each('iBAQ {}')}|"
    f"Only identified by site|Contaminant\nα|9|{A}|9|{B}\nb|9|{B}|9|{A}||\nc|9|{B}|9|{A}|+|",
    "MaxQuant through R": f"Protein.IDs|{each('LFQ.intensity.{}')}|Reverse\n1|α|{A}|\n2|b|{B}|\n3|c|{B}|+",
    "MaxQuant with reporters": f"Protein IDs|Reporter intensity corrected 1|"
    f"{each('Reporter intensity corrected 1 {}')}|{each('Intensity {}')}\nα|9|{A}|{B}\nb|9|{B}|{A}",
    "MZmine 3": f"id|mz_range:min|{each('datafile:{0}.mzML:height|datafile:{0}.mzML:area')}\n"
    "α|1|1|10|1|25|1|30|1|45\nb|1|2|50|2|60|2|75|2|80",
    "MS-DIAL 3": "||||Class|1|1|2|2|2\n||||File type|Sample|Sample|Sample|Sample|Blank\n"
    f"Alignment ID|Average Rt(min)|Metabolite name|S/N|MS/MS spectrum|{each('{}')}|water\n"
    f"0|1.5|α|9|5:1|{A}|1\n1|2.5|b|9||{B}|2",
    "Progenesis": f"||Raw abundance|||||\n||one||two|||\nCompound|m/z|{each('{}')}|Formula|Score\n"
    f"α|99.5|{A}|CH4|31\nb|88.5|{B}||",
    "MAF for NMR": "database_identifier|metabolite_identification|chemical_shift|taxid|"
    f"smallmolecule_abundance_sub|{each('{}')}\n|α|1.5|9606||{A}\nb|unknown||9606||{B}",
    "Olink, long": "SampleID|SampleType|OlinkID|Assay|AssayType|PlateID|NPX\n"
    + "\n".join([*OLINK_ROWS, "NC1|NEGATIVE_CONTROL|OID0|α|assay|p1|0.1"]),
    "Olink, wide": "run|Manager 2\nNPX data\nPanel|P|P|P|P\nAssay|α|b|Plate ID|QC Deviation from median\n"
    "Uniprot ID|Z1|Z2||Inc Ctrl\nOlinkID|OID1|OID2||\n\nwa|10|50|p|0.1\nwb|25|60|p|0.2\nwc|30|75|p|0.1\n"
    "wd|45|80|p|0.3\n\nLOD|1|2||\nMissing Data freq.|0%|25%||\nNormalization|IPC|IPC||",
    "Biocrates": "#MetIDQ Concentration [uM]||||||||\n"
    "Plate Bar Code|Sample Type|Sample Identification|Run Number|Measurement Time|α|α Status|b|b Status\n"
    "||||Class|acids||acids|\n||||LOD (calc.)|1||2|\n7|Standard L4|Cal4|1|t|5|Valid|-Infinity|No Intercept\n"
    "7|Sample|wa|1|t|10|Valid|50|Valid\n7|Sample|wb|1|t|25|< LOD|60|Valid\n"
    "7|Sample|wc|2|t|30|Valid|75|Valid\n7|Sample|wd|2|t|45|Valid|80|Valid\n"
    "#MetIDQ Intensity||||||||\n7|Sample|wa|1|t|1000|Valid|5000|Valid",
    "mothur at two distances": "label|Group|numOtus|α|b\n0.03|wa|2|10|50\n0.03|wb|2|25|60\n0.03|wc|2|30|75\n"
    "0.03|wd|2|45|80\n0.05|wa|1|60\n0.05|wb|1|85",
    "GEO with values only": f'"ID_REF"|{each("{}")}\nα|{A}\nb|{B}',
    "MAF with a total": f"database_identifier|metabolite_identification|retention_time|{each('{}')}\n"
    f"|α|1.5|{A}\n|b|2|{B}\nTotal||3.5|60|85|105|125",
    "ids in folders too": f"gene|{each('wd/{}.bam')}\nα|{A}\nb|{B}",
    "MaxQuant with SILAC": f"Protein IDs|{each('Ratio H/L normalized {}')}|{each('Intensity {}')}\n"
    f"α|{A}|{B}\nb|{B}|{A}",
    "MaxQuant sites": f"Proteins|Positions within proteins|{each('Intensity {0}|Intensity {0}___1')}"
    "|Reverse\nα||10|1|25|1|30|1|45|1|\nb||50|2|60|2|75|2|80|2|\n||1|1|2|2|3|3|4|4|+",
    "blocks under titles": f"|Raw||||Normalised|||\nname|{each('{}')}|{each('{}')}\nα|{B}|{A}\nb|{A}|{B}",
    "Olink, long, all marked alike": "Sample ID|Sample_Type|Olink ID|Assay|AssayType|PlateID|NPX\n"
    + "\n".join(OLINK_ROWS).replace("SAMPLE", "CONTROL"),
    "a total and decoys": f"name|{each('{}')}\nα|{A}\nREV__c|1|1|2|2\nb|{B}\nTotal|61|86|107|127",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_variations_of_the_layouts(save, layout):
    options = save(LAYOUTS[layout])
    table = read_table(**options)
    assert table.X.to_dict("split", index=False) == {"columns": ["α", "b"], "data": VALUES}
    assert table.y.tolist() == list("xxyy")
    assert_new_samples_read_alike(options["path"], table)


@pytest.mark.parametrize("names", [IDS, ["S1", "S2", "S3", "S4"]])
def test_combined_kraken_reports(save, names):
    listed = "".join(f"#{name}|reports/{id}.kreport\n" for name, id in zip(names, IDS, strict=True))
    columns = "|".join(f"{n}_all|{n}_lvl" for n in range(1, 5))
    options = save(
        f"#Number of Samples: 4\n{listed}#perc|tot_all|tot_lvl|{columns}|lvl_type|taxid|name\n"
        "1.5|4|4|1|1|1|1|1|1|1|1|U|0|unclassified\n98.5|375|0|60|0|85|0|105|0|125|0|R|1|root\n"
        "98.5|375|0|60|0|85|0|105|0|125|0|G|5|  Zana\n30.5|110|9|10|2|25|2|30|2|45|3|S|6|    Zana alba\n"
        "1.5|9|9|8|8|23|23|28|28|42|42|S1|8|      Zana alba K2\n"
        "68.0|265|265|50|50|60|60|75|75|80|80|S|7|    Zana"
    )
    table = read_table(**options)
    assert table.X.to_dict("split", index=False) == {"columns": ["s__Zana alba", "s__Zana"], "data": VALUES}
    genera = read_table(**options, rank="genus")
    assert genera.X.to_dict("list") == {"g__Zana": [60, 85, 105, 125]}
    assert_new_samples_read_alike(options["path"], genera)


def test_a_bracken_table_has_one_rank(save):
    assert read_table(**save(LAYOUTS["Bracken"]), rank="species").X.shape == (4, 2)
    with pytest.raises(InputError, match="Choose from 'species'"):
        read_table(**save(LAYOUTS["Bracken"]), rank="genus")


def test_named_features_at_the_ends_of_an_export_stay(save):
    names = ["zanic acid", *["Unknown"] * 30, "orvine"]
    rows = "".join(f"\n{n}|1.5|{name}||{n + 1}|{n * n}|7|{50 - n}" for n, name in enumerate(names))
    header = f"Alignment ID|Average Rt(min)|Metabolite name|MS/MS spectrum|{each('{}')}"
    assert read_table(**save(header + rows)).X.shape == (4, 32)


def test_a_mothur_summary_has_ranks(save):
    head = f"taxlevel|rankID|taxon|daughterlevels|total|{each('{}')}\n1|0.1|Z|2|375|60|85|105|125"
    table = read_table(**save(f"{head}\n2|0.1.1|α|0|110|{A}\n2|0.1.2|b|0|265|{B}"))
    assert table.X.to_dict("split", index=False) == {"columns": ["p__α", "p__b"], "data": VALUES}


def test_lineages_as_r_writes_them(save):
    rows = "".join(f"\n{id}|100|{n}|{100 - n}" for id, n in zip(IDS, [9, 2, 70, 30], strict=True))
    assert list(read_table(**save(f"id|k__Z|k__Z.p__a|k__Z.p__b{rows}")).X) == ["k__Z.p__a", "k__Z.p__b"]


def test_merged_classes_are_no_blocks(save):
    path = save("class|x|||y||\nname|p|q|r|p|q|r\nα|1|5|2|9|7|8\nb|4|4|1|3|6|2")["path"]
    assert read_table(path, "class").y.tolist() == list("xxxyyy")


def test_a_block_may_number_its_files(save):
    areas = [f"{block} F{n} {id}" for block in ("Area", "Norm. area") for n, id in enumerate(IDS)]
    table = read_table(**save(f"name|{'|'.join(areas)}\nα|{B}|{A}\nb|{A}|{B}"))
    assert table.X.to_numpy().tolist() == VALUES


def test_names_come_from_a_column_that_tells_the_variables_apart(save):
    rows = "".join(f"\nFalse|v{letter}|{n}|{n * n}|7|{9 - n}" for n, letter in enumerate("abcdefgh"))
    assert list(read_table(**save(f"Checked|Name|{each('{}')}{rows}")).X)[:2] == ["va", "vb"]


def test_a_feature_table_is_inspected_with_samples_in_columns(save):
    assert read_table(save(f"#OTU ID|{each('{}')}\nα|{A}\nb|{B}")["path"], ask=False).ids.tolist() == IDS


def test_a_long_table_is_not_one_variable(save):
    rows = "".join(f"\n{id}|{name}|{len(name) + n / 7}" for n, id in enumerate(IDS) for name in "αbc")
    with pytest.raises(InputError, match="a row for each sample and 'analyte'"):
        read_table(**save(f"sample|analyte|value{rows}"))
    assert read_table(**save(f"sample|analyte|value{rows}"), samples_in="rows").X.shape == (12, 1)


def test_lineages_that_are_not_nested_all_stay(save):
    table = read_table(**save(f"#OTU ID|{each('{}')}\nk__Z;p__a|{A}\nk__Z;p__a;c__b|{B}\nUnassigned|1|0|1|3"))
    assert table.X.shape == (4, 3)


def test_nested_taxa_with_samples_in_rows(save):
    rows = "".join(f"\n{id}|{n + 30}.5|100|{n}|{100 - n}" for id, n in zip(IDS, [9, 2, 70, 30], strict=True))
    table = read_table(**save(f"clade_name|x|k__Z|k__Z¦p__a|k__Z¦p__b{rows}"))
    assert (list(table.X), list(table.metadata)) == (["k__Z|p__a", "k__Z|p__b"], ["x"])


def test_an_olink_sample_on_two_plates_has_two_rows(save):
    again = "\nwa|SAMPLE|OID0|α|assay|p2|11\nwa|SAMPLE|OID1|b|assay|p2|51"
    table = read_table(**save(LAYOUTS["Olink, long"] + again), groups="none")
    assert (table.ids.tolist(), table.X.iloc[-1].tolist()) == ([*IDS, "wa"], [11, 51])
    assert table.metadata["PlateID"].tolist() == ["p1", "p1", "p1", "p1", "p2"]


GEO = (
    f"!Series_title|Invented\n!Sample_title|{each('{}')}\n"
    "!Sample_characteristics_ch1|age: 30|class: x|age: 50|age: 45\n"
    "!Sample_characteristics_ch1|class: x||class: y|class: y\n"
    "!series_matrix_table_begin\nID_REF|G1|G2|G3|G4\n"
)


def test_geo_characteristics_are_found_in_any_row(save):
    table = read_table(save(f"{GEO}α|{A}\nb|50|null|75|80\n!series_matrix_table_end")["path"], "class")
    assert table.y.tolist() == list("xxyy")
    np.testing.assert_array_equal(table.metadata["age"], [30, np.nan, 50, 45])


def test_geo_characteristics_may_share_a_cell_or_a_name(save):
    second = "!Sample_characteristics_ch2|class: ref|class: ref|class: ref|class: ref\n"
    text = second + GEO.replace("age: 50", "age: 50; sex: f; m")
    table = read_table(save(f"{text}α|{A}\nb|{B}")["path"], "class")
    assert (table.y.tolist(), table.metadata.loc[2, "sex"]) == (list("xxyy"), "f; m")


def test_a_series_without_values_gives_the_labels(save, tmp_path):
    series = save(f"{GEO}!series_matrix_table_end")["path"].rename(tmp_path / "series")
    with pytest.raises(InputError, match=r"only describes samples.*--labels"):
        read_table(series, "class")
    table = read_table(save(f"gene|{each('{}')}\nα|{A}\nb|{B}")["path"], "class", labels=series)
    assert (table.y.tolist(), table.X.to_numpy().tolist()) == (list("xxyy"), VALUES)


def test_mwtab_factors_and_further_data(tmp_path):
    text = (EXPORTS / "mwtab.txt").read_text().replace("Invented", '"Quoted and never closed')
    (tmp_path / "study").write_text(text.replace("-\twa\tColour:red\t", "p1\twa\tColour:red | Day:3\tAge=41"))
    table = read_table(tmp_path / "study", "Colour")
    assert table.metadata.iloc[0].to_dict() == {"Subject": "p1", "Day": 3, "Age": 41}
    (tmp_path / "study").write_text(text.partition("#MS_METABOLITE_DATA")[0])
    with pytest.raises(InputError, match="only describes samples"):
        read_table(tmp_path / "study")
    assert read_table(EXPORTS / "htseq.tsv", "Colour", labels=tmp_path / "study").X.shape == (12, 14)
    (tmp_path / "study").write_text(text.partition("MS_METABOLITE_DATA_END")[0])
    with pytest.raises(InputError, match="ends within its data"):
        read_table(tmp_path / "study")


def test_arff_quotes_gaps_and_comments(save):
    head = (
        "@RELATION r\n@ATTRIBUTE 'α, 1' REAL\n@attribute b numeric % mg\n@attribute class {'very ill',well}\n"
    )
    table = read_table(save(head + "@DATA\n1.5,?, 'very ill'\n% note\n2,3,well\n4,5,?")["path"], "class")
    assert (list(table.X), table.y.tolist()) == (["α, 1", "b"], ["very ill", "well"])
    np.testing.assert_array_equal(table.X, [[1.5, np.nan], [2, 3]])
    with pytest.raises(InputError, match="sparse"):
        read_table(save(head + "@data\n{0 1.5}")["path"])


def test_orange_roles(save):
    path = save("a|dose|kind|sex\ncontinuous|c|ill well|d\n|meta|class|\n1.5|2|ill|f\n?|3|well|m\n2|1|ill|f")
    table = read_new_samples(path["path"], ["a"], metadata="dose")
    np.testing.assert_array_equal(table.X["a"], [1.5, np.nan, 2])
    table = read_table(path["path"])
    assert (list(table.X), table.target, list(table.metadata)) == (["a"], "kind", ["dose", "sex"])


def test_orange_roles_in_the_names(save):
    table = read_table(save("C#a|mC#dose|cD#kind|b\n1.5|2.5|ill|4\n?|3|well|9\n2|1|ill|2")["path"])
    assert (list(table.X), table.target, list(table.metadata)) == (["a", "b"], "kind", ["dose"])


def test_text_in_an_export_is_named_where_it_is(save):
    with pytest.raises(InputError, match=r"column 9, row 'α': 'oops'"):
        read_table(**save(LAYOUTS["featureCounts"].replace("|25|", "|oops|")))
    with pytest.raises(InputError, match="row 4 has 10 cells"):
        read_table(**save(LAYOUTS["featureCounts"].removesuffix("|80")))


def test_biom_alone_and_in_an_artifact(tmp_path):
    with zipfile.ZipFile(EXPORTS / "table.qza") as archive:
        (tmp_path / "table.biom").write_bytes(archive.read(archive.namelist()[-1]))
    artifact, alone = (
        read_table(path, **LABELLED) for path in (EXPORTS / "table.qza", tmp_path / "table.biom")
    )
    assert (artifact.X.shape, artifact.ids[0]) == ((12, 4), "wa")
    pd.testing.assert_frame_equal(artifact.X, alone.X)
    assert_new_samples_read_alike(EXPORTS / "table.qza", artifact)


@pytest.mark.parametrize("form", ["BIOM as JSON", "BIOM as HDF5", "dense AnnData", "sparse AnnData"])
def test_containers_keep_their_samples_metadata(tmp_path, form):
    import anndata
    import biom
    import h5py
    from scipy import sparse

    path, about = tmp_path / "table", pd.DataFrame({"class": list("xxyy"), "age": [30.5, 41, 52, 28]}, IDS)
    counts = biom.Table(np.transpose(VALUES), ["α", "b"], IDS, sample_metadata=about.to_dict("records"))
    if form == "BIOM as JSON":
        path.write_text(json.dumps(json.loads(counts.to_json("test")), indent=1))
    elif form == "BIOM as HDF5":
        with h5py.File(path, "w") as file:
            counts.to_hdf5(file, "test")
    else:
        matrix = np.array(VALUES) if form == "dense AnnData" else sparse.csr_matrix(VALUES)
        with pd.option_context("future.infer_string", False):  # which older anndata cannot write
            obs = pd.DataFrame(about.to_dict("list"), IDS)
            anndata.AnnData(matrix, obs, pd.DataFrame(index=["α", "b"])).write_h5ad(path)
    table = read_table(path)
    assert table.X.to_dict("split", index=False) == {"columns": ["α", "b"], "data": VALUES}
    assert (table.y.tolist(), table.ids.tolist()) == (list("xxyy"), IDS)
    assert table.metadata.to_dict("list") == {"age": [30.5, 41, 52, 28]}


def test_anndata_in_its_first_format(tmp_path):
    import h5py

    with h5py.File(tmp_path / "old.h5ad", "w") as file:
        file["X"] = np.array(VALUES, "f4")
        file["obs"] = np.array(list(zip(IDS, "xxyy", strict=True)), [("index", "S2"), ("class", "S1")])
        file["var"] = np.array([("a",), ("b",)], [("index", "S1")])
    table = read_table(tmp_path / "old.h5ad")
    assert (table.X.to_numpy().tolist(), table.y.tolist()) == (VALUES, list("xxyy"))


@pytest.mark.parametrize(
    "error", [MemoryError(), RuntimeError("Unknown error: Failed to launch worker thread: try again")]
)
def test_a_lack_of_memory_is_no_damage(monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("pyarrow.csv.read_csv", fail)
    with pytest.raises(InputError, match="does not fit in memory"):
        read_table(EXPORTS / "htseq.tsv")


def test_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "biom", None)
    with pytest.raises(InputError, match=r'fewdim\[omics\].*pip install "\.\[omics\]"'):
        read_table(EXPORTS / "table.qza")


def test_an_artifact_loads_no_methods():
    read = f"fewdim.read_table({str(EXPORTS / 'table.qza')!r}, ask=False)"
    code = f"import sys, fewdim; {read}; sys.exit(bool({{'sklearn', 'numba'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_oversized_matrix_is_refused_unread(tmp_path):
    import h5py

    with h5py.File(tmp_path / "huge.h5ad", "w") as file:
        file.create_dataset("X", (100_000, 100_000), "f4", chunks=True)
    with pytest.raises(InputError, match="too large"):
        read_table(tmp_path / "huge.h5ad")


def zipped(name, content=b"a"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


UNREAD = {
    "R data.*write.csv": b"X\n\0\0\0\3\0\4",
    "SPSS.*CSV": b"$FL2@(#) SPSS DATA FILE",
    "MATLAB.*writetable": b"MATLAB 5.0 MAT-file",
    "raw mass spectra.*peak table": b'<?xml version="1.0"?>\n<mzML>',
    "Matrix Market.*h5ad": b"%%MatrixMarket matrix coordinate\n2 2 1\n",
    "SOFT.*series matrix": b"^SERIES = GSE900000\n",
    "ADAT.*SomaDataIO": b"!Checksum\tab\n^HEADER\n",
    "mzTab": b"COM\tinvented\nMTD\tmzTab-version\t2.0\n",
    "long report.*pg_matrix": b"File.Name\tRun\tPrecursor.Id\na\tb\tc\n",
    "Kraken report.*combine_kreports": b" 12.50\t5\t5\tU\t0\tunclassified\n",
    "JSON.*CSV": b'[{"a": 1, "class": "x"}]',
    "no FeatureTable.*qiime tools export": zipped("0000/metadata.yaml"),
    "zip archive of 'a.csv'. Unpack": zipped("a.csv"),
    "times its size": zipped("0000/data/feature-table.biom", bytes(60_000_000)),
}


@pytest.mark.parametrize("message", UNREAD)
def test_what_is_not_read_is_named_with_the_way_out(tmp_path, message):
    (tmp_path / "file").write_bytes(UNREAD[message])
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "file")
