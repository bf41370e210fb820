"""What a column's name suggests. A name matters only where the values cannot decide."""

import re
import unicodedata
from collections.abc import Iterable

SUBJECTS = (
    "subject|subj|patient|participant|individual|person|donor|volunteer|speaker|animal|mouse|rat|host|"
    "family|litter|cage|pair|twin|pid|proband|paciente|paziente|sujet|sujeto"
)
_BATCHES = (
    "batch|plate|run|lot|chip|slide|lane|flowcell|kit|array|platform|instrument|machine|scanner|device|sequencer|"
    "operator|technician|lab|laboratory|site|cent(?:re|er|ro)|hospital|clinic|cohort|study|country|city|"
    "charge|platte|lauf|gerat|labor|zentrum|standort|klinik|plaque|serie|hopital|lote|placa|tanda|sitio|lotto|partia"
)
_BATCHES_UNSPACED = "批次|批号|中心|バッチ|ロット|施設|배치|партия|серия"
# The class can be their cause, so they may follow it without explaining anything.
_CONSEQUENCES = (
    "stage|staging|stadium|stade|estadio|grade|subtype|subclass|subgroup|severity|histology|diagnosis|"
    "symptom|outcome|survival|tnm|ajcc|gleason|class|label"
)
_NUMBERS = r"id|no|nr|num|\w*number|\w*nummer|numero|code|serial|accession|date|\w*datum|fecha"


def suggests_subject(name: str) -> bool:
    return bool(re.fullmatch(rf"(?:\w+ )*(?:{SUBJECTS})(?: ?(?:{_NUMBERS}|name))?", _words(name)))


def suggests_batch(texts: Iterable[str]) -> bool:
    """Whether each is named like a batch, a site or an instrument. A site in the body is none."""
    pattern = re.compile(
        rf"(?<!body )(?<!tumor )(?<!tumour )\b(?:{_BATCHES})(?:id|no)?\b|{_BATCHES_UNSPACED}"
    )
    return all(pattern.search(_words(text)) for text in texts)


def suggests_consequence(name: str) -> bool:
    return bool(re.search(rf"\b(?:{_CONSEQUENCES})s?\b", _words(name)))


def suggests_numbering(name: str) -> bool:
    return bool(re.search(rf"\b(?:{_NUMBERS})$", _words(name)))


def _words(name: str) -> str:
    """In lower case and without accents: 'SeqRun_2' becomes 'seq run'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", spaced))
    return " ".join(re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", plain).casefold()))
