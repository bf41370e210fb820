"""`save` and `load`: estimators to plain values and arrays, and back. Nothing in a file is ever run."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from ...errors import InputError
from ...stored_fields import Field, Invalid, labels, require
from ..output import PathLike
from .archive import VERSION, read_archive, write_archive
from .kinds import KIND_NAMES, KINDS, Kind
from .migrations import from_format_1

_DEEPEST = 8


@dataclass(frozen=True)
class ModelFile:
    """An estimator, with what `fewdim predict` needs to read new tables for it."""

    model: Any
    target: str | None
    aliases: dict[str, str]
    version: int
    written_by: str
    groups: list[str]


def save(
    model: Any,
    path: PathLike,
    *,
    target: str | None = None,
    aliases: Mapping[str, str] | None = None,
    groups: Iterable[str] | None = None,
) -> None:
    """Write a fitted fewdim estimator, such as the `model` of a comparison, to a file.

    The file holds only what prediction needs. For a neighbour method that includes the training rows.

    Parameters
    ----------
    model : Model, or any other fitted fewdim estimator
    path : path
    target : str, optional
        The name of the label column. `fewdim predict` reports the error on a table that has it.
    aliases : dict, optional
        From a variable's name to a code that new tables may use instead.
    groups : list of str, optional
        For a paired model, the columns in which `fewdim predict` finds the subjects.

    Raises
    ------
    InputError
        If the model is not fitted or not wholly fewdim's, or the path cannot be written.
    """
    pairs = [[str(name), str(code)] for name, code in (aliases or {}).items()]
    try:
        content = {
            "target": None if target is None else str(target),
            "aliases": pairs,
            "groups": [groups] if isinstance(groups, str) else [str(name) for name in groups or []],
            "model": stored_part(model),
        }
        _whole_model(content["model"], VERSION)  # never write what could not be read
    except Invalid as error:
        raise InputError(f"Cannot save this {type(model).__name__}: {error}.") from None
    write_archive(content, path)


def load(path: PathLike) -> Any:
    """The estimator that `save` or `--save` wrote. It predicts as it did, but has no tuning results.

    Raises
    ------
    InputError
        If the file is damaged, is no model file, or needs a newer fewdim.
    """
    return read_model_file(path).model


def read_model_file(path: PathLike) -> ModelFile:
    content = read_archive(path)
    target, aliases, written_by = (content.get(key) for key in ("target", "aliases", "written_by"))
    try:
        require(isinstance(written_by, str), "it does not say what wrote it")
        require(isinstance(target, str | None), "the target must be text")
        groups = content.get("groups", [])
        require(
            isinstance(groups, list) and all(isinstance(name, str) for name in groups),
            "the groups must be names",
        )
        model = _whole_model(content.get("model"), content["version"])
        return ModelFile(model, target, _aliases(aliases), content["version"], str(written_by), groups)
    except Invalid as error:
        raise InputError(f"{path} is damaged, or needs a newer fewdim: {error}.") from None


def _aliases(pairs: Any) -> dict[str, str]:
    require(
        isinstance(pairs, list)
        and all(isinstance(pair, list) and list(map(type, pair)) == [str, str] for pair in pairs),
        "the aliases must be pairs of names",
    )
    return dict(pairs)


def stored_part(model: Any) -> dict[str, Any]:
    node, fields = _template(model), {}
    for field in KINDS[node["kind"]].fields:
        if hasattr(model, field.attribute):
            fields[field.name] = _stored_value(getattr(model, field.attribute), field)
        else:
            require(field.optional, "it is not fitted. Call fit first")
    return node | {"fields": fields}


def _stored_value(value: Any, field: Field) -> Any:
    if isinstance(value, list):
        return [part if isinstance(part, str) else stored_part(part) for part in value]
    if isinstance(value, np.ndarray):
        return value if value.dtype.kind in "bif" and field.check is not labels else _plain(value)
    return _plain(value) if value is None or np.isscalar(value) else stored_part(value)


def _template(model: Any) -> dict[str, Any]:
    """The kind, and those parameters that are plain values or estimators themselves."""
    foreign = f"{type(model).__name__} is not one of fewdim's estimators, and a model file holds only those"
    require(type(model) in KIND_NAMES, foreign)
    parameters = {}
    for name, value in (model.get_params(deep=False) if isinstance(model, BaseEstimator) else {}).items():
        if isinstance(value, BaseEstimator):
            parameters[name] = _template(value)
        elif _is_setting(plain := _plain(value)):
            parameters[name] = plain
    return {"kind": KIND_NAMES[type(model)], "parameters": parameters}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [item.item() if isinstance(item, np.generic) else item for item in value]
    return value


def _is_setting(value: Any) -> bool:
    return all(
        item is None or type(item) in (str, int, bool) or (type(item) is float and math.isfinite(item))
        for item in (value if isinstance(value, list) else [value])
    )


def _whole_model(node: Any, version: int) -> Any:
    model = _rebuilt(node, 0, version)
    require(isinstance(model, BaseEstimator), "it holds no estimator")
    return model


def _rebuilt(node: Any, depth: int, version: int) -> Any:
    kind = _kind(node, depth)
    model = _unfitted(node, depth) if issubclass(kind.cls, BaseEstimator) else object.__new__(kind.cls)
    stored = node.get("fields")
    require(isinstance(stored, dict), f"{node['kind']} has no fields")
    if version == 1:
        stored = from_format_1(node["kind"], stored)
    # An unknown field might change the predictions, so it is not passed over.
    unknown = stored.keys() - {field.name for field in kind.fields}
    require(not unknown, f"{node['kind']} has the unknown field {min(unknown, default='')[:50]!r}")
    for field in kind.fields:
        if field.name not in stored:
            require(field.optional, f"{node['kind']} lacks {field.name!r}")
            continue
        value = _with_parts(stored[field.name], depth + 1, version)
        try:
            object.__setattr__(model, field.attribute, field.check(value, model))  # a domain is frozen
        except Invalid as error:
            raise Invalid(f"{field.name!r} of {node['kind']} {error}") from None
    return model


def _with_parts(value: Any, depth: int, version: int) -> Any:
    if isinstance(value, list):
        return [_rebuilt(item, depth, version) if isinstance(item, dict) else item for item in value]
    return _rebuilt(value, depth, version) if isinstance(value, dict) else value


def _kind(node: Any, depth: int) -> Kind:
    require(depth <= _DEEPEST, "its parts are nested too deeply")
    require(isinstance(node, dict) and isinstance(node.get("kind"), str), "a part has no kind")
    require(node["kind"] in KINDS, f"the kind {node['kind'][:50]!r} is unknown")
    return KINDS[node["kind"]]


def _unfitted(node: Any, depth: int) -> Any:
    """Predictions depend on fields alone, so a parameter that this release has dropped is passed over."""
    cls, stored = _kind(node, depth).cls, node.get("parameters")
    require(issubclass(cls, BaseEstimator) and isinstance(stored, dict), f"{node['kind']} has no parameters")
    parameters = {}
    for name, parameter in signature(cls).parameters.items():
        value = stored.get(name)
        if isinstance(value, dict):
            parameters[name] = _unfitted(value, depth + 1)
            continue
        require(parameter.default is not parameter.empty, f"{node['kind']} lacks its {name}")
        require(_is_setting(value), f"the parameter {name!r} of {node['kind']} is not a plain value")
        if name in stored:
            as_tuple = isinstance(parameter.default, tuple) and isinstance(value, list)
            parameters[name] = tuple(value) if as_tuple else value
    return cls(**parameters)
