"""Works out what a LangChain tool will be given, so that its card can show just that."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Mapping
from typing import Any, get_args, get_origin, get_type_hints

import pydantic
import pydantic.v1
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId
from langchain_core.tools.base import get_all_basemodel_annotations
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from pydantic_core import to_jsonable_python

from . import _calls, _json
from ._adapter import bad_arguments
from ._errors import RefusedError


class ToolArguments:
    """Sorts a tool's arguments into the model's, those that the app injects, and those that LangGraph does."""

    def __init__(self, tool: BaseTool) -> None:
        schema: Any = tool.args_schema if isinstance(tool.args_schema, type) else None
        in_schema = get_all_basemodel_annotations(schema) if schema else {}
        function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
        in_function = get_type_hints(function, include_extras=True) if function else {}
        annotations = {**in_function, **in_schema}
        self._from_graph = {name for name, annotation in annotations.items() if _is_from_graph(name, annotation)}
        self._from_app = {name for name, annotation in annotations.items() if _is_marked(annotation, InjectedToolArg)}
        self._from_app -= self._from_graph
        if in_schema.keys() & (self._from_graph | self._from_app):
            schema = tool.tool_call_schema  # the same, less what is injected
        self._schema = schema

    @property
    def can_edit(self) -> bool:
        """LangChain checks arguments only against a Pydantic schema. Without one, nothing would check an edit."""
        return self._schema is not None

    def for_card(self, args: object) -> dict[str, Any]:
        """Returns the model's arguments and the app's, since a model can write an injected argument too."""
        shown = self.from_model(args)
        assert isinstance(args, Mapping)
        for name in sorted(self._from_app & args.keys()):
            with contextlib.suppress(RefusedError):  # no model wrote a value that is not JSON
                shown[name] = _json.snapshot(args[name], name)
        return shown

    def from_model(self, args: object) -> dict[str, Any]:
        """Returns the model's arguments as the tool will get them: coerced, with defaults, and with no strays."""
        if not isinstance(args, Mapping):
            raise bad_arguments(["each must be given by name"])
        own = {name: value for name, value in args.items() if name not in self._from_graph | self._from_app}
        if self._schema is None:
            return _calls.snapshot_args(own)
        validate = getattr(self._schema, "model_validate", None) or self._schema.parse_obj
        try:
            shown = _plain(validate(own))
        except (pydantic.ValidationError, pydantic.v1.ValidationError) as error:
            faults = [".".join(map(str, fault["loc"])) + ": " + fault["msg"] for fault in error.errors()]
            raise bad_arguments(faults) from None
        for name in self._from_graph:  # an optional one, which the schema has filled with its default
            shown.pop(name, None)
        return _calls.snapshot_args(shown)

    def fault_in(self, args: Mapping[str, Any], approved: Mapping[str, Any], edit: Mapping[str, Any]) -> str | None:
        """Says why the tool must not be called with args, unless it would get what was approved."""
        if edit.keys() & self._from_app:
            return "the edit changes an argument that only the app may set"
        try:
            shown = self.from_model(args)
        except RefusedError as error:
            return str(error)
        if shown != {name: value for name, value in approved.items() if name not in self._from_app}:
            return "the tool would get other values than those that were approved"
        return None


def _is_from_graph(name: str, annotation: object) -> bool:
    """Whether ToolNode sets this argument, whatever the call says."""
    if name == "runtime" or ToolRuntime in (annotation, get_origin(annotation)):
        return True
    return _is_marked(annotation, InjectedState, InjectedStore, InjectedToolCallId)


def _is_marked(annotation: object, *markers: type) -> bool:
    marks = [mark if isinstance(mark, type) else type(mark) for mark in get_args(annotation)[1:]]
    return any(issubclass(mark, markers) for mark in marks)


def _plain(value: Any) -> Any:
    """Turns a validated value into JSON's types. Pydantic's own dump would let a schema hide what the model sent."""
    if isinstance(value, pydantic.RootModel):
        return _plain(value.root)
    if isinstance(value, pydantic.BaseModel | pydantic.v1.BaseModel):
        return {name: _plain(item) for name, item in value if not _is_left_off_card(value, name)}
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((_plain(item) for item in value), key=repr)  # in the same order in every process
    if hasattr(value, "get_secret_value"):
        return _plain(value.get_secret_value())
    if value is None or type(value) in (str, int, float, bool):
        return value
    return to_jsonable_python(value, fallback=str)


def _is_left_off_card(model: pydantic.BaseModel | pydantic.v1.BaseModel, name: str) -> bool:
    """Whether a field has a default that cannot be shown: an infinity, or one that is made anew, such as an id."""
    field: Any
    if isinstance(model, pydantic.BaseModel):
        given, field = model.model_fields_set, type(model).model_fields.get(name)
    else:
        given, field = model.__fields_set__, model.__fields__.get(name)
    if name in given or field is None:
        return False
    return field.default_factory is not None or (type(field.default) is float and not math.isfinite(field.default))
