"""`--prevalence`, and what `fewdim predict` says of how it decides."""

import re
from typing import Any

from ..errors import InputError, brief_list
from ..model.model import Model


def parse_prevalence(text: str | None, model: Any) -> float | dict[str, float] | None:
    if text is None:
        return None
    if not isinstance(model, Model):
        raise InputError("--prevalence needs a model from --save, or a fewdim.Model.")

    def share(number: str) -> float:
        return float(number.strip().removesuffix("%").replace(",", ".")) / (100 if "%" in number else 1)

    parts = [part.rpartition("=") for part in re.findall(r".+?=\s*(?:0,\d+(?![^,])|[^,]*)(?:,|$)", text)]
    try:
        named = {name.strip(): share(number.removesuffix(",")) for name, _, number in parts}
        if len(named) < len(parts) or "".join(map("".join, parts)) not in ("", text):
            raise ValueError(text)
        return named or share(text)
    except ValueError:
        raise InputError(
            f"--prevalence is a share such as 0.02, or several as in A=0.1,B=0.3; not {text!r}."
        ) from None


def decision_notes(model: Any, prevalence: Any) -> list[str]:
    if not isinstance(model, Model):
        return []
    notes = []
    if prevalence is not None:
        shares = zip(model.classes_, model.class_shares(prevalence), strict=True)
        notes.append(
            "The probabilities are for these shares: "
            f"{brief_list([f'{name} {own:.3g}' for name, own in shares], 8)}."
        )
    if (cut_off := model.cut_off_) is not None:
        notes.append(
            f"For a specificity of {cut_off.specificity:g}, a sample is "
            f"{str(model.classes_[cut_off.positive])!r} only "
            "above a probability of "
            f"{cut_off.probability:.4g}{'' if prevalence is None else ' before that adjustment'}."
        )
    return notes
