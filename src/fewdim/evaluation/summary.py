"""A result as plain numbers, text, lists and dictionaries."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .result import Comparison

_MOST_LISTED = 10
_FIGURES = (
    "error",
    "balanced_error",
    "interval",
    "n_features",
    "p_value",
    "auc",
    "auc_interval",
    "test_error",
    "test_balanced_error",
)


def method_rows(result: "Comparison") -> list[dict[str, Any]]:
    return [
        {"name": name, "status": outcome.status, "reason": outcome.reason}
        | (outcome.assessment.to_dict() if outcome.assessment else dict.fromkeys(_FIGURES))
        for name, outcome in result.methods.items()
    ]


def _data_summary(result: "Comparison") -> dict[str, Any]:
    data = result.study.data
    return {
        "n_samples": len(data.y),
        "n_features": result.study.n_variables,
        "classes": dict(zip(map(str, result.classes), np.bincount(data.y).tolist(), strict=True)),
        "n_groups": data.design.n_groups,
        "n_missing": result.study.n_missing,
        "notes": list(result.notes),
    }


def _recommended_summary(result: "Comparison") -> dict[str, Any]:
    found, names = result[result.recommended], result.study.names
    stability, substitutes = (
        ({}, {}) if result.is_overturned else (result.stability.to_dict(), result.substitutes)
    )
    entries: dict[str, Any] = {
        "name": result.recommended,
        "balanced_error": result.balanced_error,
        "interval": list(result.interval),
        "auc": found.auc,
        "auc_interval": found.auc_interval and list(found.auc_interval),
        "p_value": result.p_value,
        "features": list(stability),
        "stability": stability,
        "substitutes": {
            names[own]: names[others[:_MOST_LISTED]].tolist()
            for own, others in substitutes.items()
            if len(others)
        },
        "more_samples": result.more_samples,
        "verdict": result.verdict,
        "conclusion": result.conclusion(),
    }
    if result.new_sites and result.new_sites.pooled:
        entries["new_site"] = result.new_sites.pooled.figures()
    if result.positive is not None:
        entries["positive"] = str(result.classes[result.positive])
        entries |= result.decisions.rates(result.positive)
    if result.regions is not None and not result.is_overturned:
        entries["regions"] = result.regions.reset_index().to_dict("records")
    return entries


def _test_summary(result: "Comparison") -> dict[str, Any] | None:
    table, found = result.test_table, result.test
    if table is None or found is None:
        return None
    counts = {"classes": list(map(str, table.classes)), "confusion": found.confusion.astype(int).tolist()}
    return {"n_samples": len(table.y), "error": found.error} | found.figures() | counts


def summary(result: "Comparison") -> dict[str, Any]:
    preprocessor, added = result.model.preprocessor_, result.added_value
    return {
        "data": _data_summary(result),
        "validation": {"folds": len(result.repeats[0]), "repeats": len(result.repeats), "seed": result.seed},
        "preprocessing": {
            "kind": preprocessor.kind_,
            "transform": preprocessor.transformation_,
            "scale": preprocessor.scale_,
            "description": result.preprocessing,
        },
        "methods": method_rows(result),
        "recommended": _recommended_summary(result),
        "ladder": result.choices.rows(with_names=not result.is_overturned),
        "checks": [finding.to_dict() for finding in result.checks],
        "sites": result.new_sites and result.new_sites.rows(),
        "covariates": added and added.rows() | {"p_value": added.p_value},
        "threshold": result.threshold and result.threshold.to_dict(),
        "test": _test_summary(result),
        "permutation": result.permutation and result.permutation.to_dict(),
    }
