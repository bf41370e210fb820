"""What a check found, as it goes into the conclusion."""

from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal[
    "outside", "replicates", "confounder", "bookkeeping", "totals", "gaps", "left-out", "design", "test"
]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    sentence: str
    columns: list[str] = field(default_factory=list)
    # "overturns": there is no finding. "weakens": the classes differ, but the model's score is not theirs.
    effect: Literal["overturns", "weakens", "informs"] = "informs"
    figures: dict[str, float | None] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "effect": self.effect,
            "columns": self.columns,
            **self.figures,
            "sentence": self.sentence,
        }
