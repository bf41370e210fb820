"""What a column's name says about its role."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...checks.names import SUBJECTS
from ..formats.cells import matching

_GAP = r"[\s_.#-]*"
_NUMBER = rf"(?:{_GAP}(?:id|no|nr|num|number|code|name|index|idx|order|key))?{_GAP}"
_SAMPLES = "sample|specimen|spectrum|file|id|uid|name|barcode|accession|record|case|obs|observation"
_RUNS = (
    "batch|plate|well|run|injection|inj|acquisition|measurement|analysis|replicate|rep|repeat|block|lot|rack|"
    "vial|position|scan|seq|sequence|serial|visit|session|fold|site|center|centre|operator|instrument|year"
)

LABEL = rf"(?i)(?:class|label|target|category|diagnosis|outcome)(?:{_GAP}(?:label|name|id|code))?"
WEAK_LABEL = "(?i)group|treatment|condition|status|type|species|phenotype|genotype|disease|response|y"
ROW_NAMES = rf"(?i)|unnamed{_GAP}:?{_GAP}\d+|__index_level_\d+__|level_0|row{_GAP}names?|\.\.\.1"
COUNTER = rf"#|[Nn]o\.?|(?i:(?:row|line|index|idx|order|nr|number|s\.?no){_NUMBER})"  # NO is nitric oxide
SAMPLE_ID = rf"(?i){_GAP}(?:{_SAMPLES}){_NUMBER}"
SUBJECT = rf"(?i)(?:{SUBJECTS}|group){_NUMBER}|.*[\s_.-](?:{SUBJECTS}){_GAP}(?:id|no|number|code)"
ANY_ID = r".*(?:[\s_.-](?i:id)|[a-z]I[Dd])"
DATE = r"(?i)(?:.*[\s_.-])?(?:date|datetime|timestamp)|date[\s_.-].*"
RUN = rf"(?i)(?:(?:sample|{_RUNS}){_GAP})?(?:{_RUNS}|study|cohort){_NUMBER}"
IDS = (SAMPLE_ID, SUBJECT, ANY_ID)
BOOKKEEPING = (ROW_NAMES, COUNTER, *IDS, RUN, LABEL)
STATISTIC = r"(?:grand )?total|sum|mean|average|avg|median|sd|std?\.? ?dev|std|sem|%?cv|%?rsd"
HTSEQ_TALLY = "(?:__)?(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
NO_VARIABLE = (HTSEQ_TALLY, "N_(?:unmapped|multimapping|noFeature|ambiguous)", "(?:REV__|CON__|contam_).*")
AXIS = r"(?i)(?:x|nm|ppm)?[ _]?0[ _]?(?:nm|ppm|cm.*)?"  # the shapes of such a series
TAXON = r"(?i)[a-z]__.*|D_\d+__.*|un(?:assigned|classified|known)(?:[;|.].*)?"
VARIABLE_ID = rf"(?i){_GAP}(?:otu|asv|feature|gene|probe|protein|metabolite|compound|taxon){_NUMBER}"
DEMOGRAPHIC = r"(?i)(?:age|sex|gender|bmi|(?:body.)?weight|height)(?:\s?[_.(\[].*| (?:at|in) .*| \S+)?"


def shapes_of(names: Sequence[str]) -> list[str]:
    """Each name with 0 for its numbers, so that M1 and M236 are both M0. Taxa all have one shape."""
    digits = r"-?\d(?:[\d.,_/-]*\d)?(?: \(\d+\))?"
    shapes = pc.replace_substring_regex(pa.array(names, pa.string()), digits, "0")
    return pc.replace_substring_regex(shapes, f"^(?:{TAXON})$", "k__").to_pylist()


def series(names: Sequence[str]) -> tuple[str, np.ndarray]:
    """The shape that most names share, and where they are."""
    shapes = shapes_of(names)
    shape, size = max(Counter(shapes).items(), key=lambda item: item[1], default=("", 0))
    return shape, np.flatnonzero(
        (np.array(shapes, dtype=object) == shape) & (size >= max(8, 0.75 * len(names)))
    )


def named(names: Sequence[str] | np.ndarray, *patterns: str) -> np.ndarray:
    """The indices of the names that fit any of the patterns."""
    return np.flatnonzero(matching(names, "|".join(f"(?:{pattern})" for pattern in patterns)))
