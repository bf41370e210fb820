"""The parts of a format 1 file as format 2 has them. The result is checked like any other part."""

from typing import Any

from ...stored_fields import Invalid


def from_format_1(kind: str, fields: dict[str, Any]) -> dict[str, Any]:
    if kind == "pairwise":  # its support now follows from its pairs
        return {name: value for name, value in fields.items() if name != "support"}
    if kind == "model":
        return fields | {"covariates": None, "method_temperature": 1.0}
    try:
        return _with_steps(dict(fields)) if kind == "preprocessor" else fields
    except (AttributeError, IndexError, KeyError, TypeError):
        raise Invalid("its preprocessor is incomplete") from None


def _with_steps(fields: dict[str, Any]) -> dict[str, Any]:
    """One set of fields, most of them over all variables, became steps over the observed ones."""
    observed = fields["observed"] != 0
    medians, mean, weights = (fields.pop(name)[observed] for name in ("medians", "mean", "scale_weights"))
    transform, offsets, scale = (fields.pop(name) for name in ("transform", "offsets", "scale"))
    steps = [
        ("fill", {"values": medians}),
        (transform, {} if transform == "snv" else {"offsets": offsets}),
        (scale, {"mean": mean, "weights": weights}),
    ]
    fields["steps"] = [
        {"kind": kind, "fields": {"n_inputs": len(medians), **own}} for kind, own in steps if kind != "none"
    ]
    return fields
