"""Works out what a LangChain tool will be given, so that its card can show just that."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import math
from collections.abc import Collection, Mapping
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


def function_hints(tool: BaseTool) -> dict[str, Any]:
    """Returns the annotations of the function behind a tool, if there is one."""
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    return get_type_hints(function, include_extras=True) if function else {}


class ToolArguments:
    """Sorts one call's arguments into the model's, those that the app injects, and those that LangGraph does."""

    def __init__(self, tool: BaseTool, call_id: str | None) -> None:
        annotations = {**function_hints(tool), **get_all_basemodel_annotations(tool.get_input_schema())}
        self._parts = {name: _parts_of(annotation) for name, annotation in annotations.items()}
        self._from_graph = self._marked(InjectedState, InjectedStore, InjectedToolCallId, ToolRuntime)
        self._from_app = self._marked(InjectedToolArg) - self._from_graph
        self._schema: Any = tool.args_schema if isinstance(tool.args_schema, type) else None
        self._tool = tool
        self._call_id = call_id or ""

    @property
    def can_edit(self) -> bool:
        """LangChain checks arguments only against a Pydantic schema. Without one, nothing would check an edit."""
        return self._schema is not None

    def injected_by_tool_node(self, runtime: ToolRuntime[Any, Any]) -> dict[str, Any]:
        """Returns what ToolNode will lay over the call's arguments. Middleware comes before that."""
        injected: dict[str, Any] = {}
        for name, parts in self._parts.items():
            state = _find(parts, InjectedState)
            if name == "runtime" or _find(parts, ToolRuntime):
                injected[name] = runtime
            elif _find(parts, InjectedStore):
                injected[name] = runtime.store
            elif state and getattr(state, "field", None):
                injected[name] = state_field(runtime.state, state.field)
            elif state:
                injected[name] = runtime.state
        return injected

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
        runtimes = {name for name, value in args.items() if isinstance(value, ToolRuntime)}
        injected = self._from_graph | self._from_app | runtimes
        own = {name: value for name, value in args.items() if name not in injected}
        if self._schema is None:
            return _calls.snapshot_args(own)
        schema = self._schema_for(args)
        validate = getattr(schema, "model_validate", None) or schema.parse_obj
        parse = self._tool.model_copy(update={"args_schema": schema})._parse_input
        call_ids = dict.fromkeys(self._marked(InjectedToolCallId), self._call_id)

        def fresh_input() -> dict[str, Any]:  # a validator may change its input
            return {**args, **copy.deepcopy(own), **call_ids}

        try:
            validated = validate(fresh_input())
            passed_on = parse(fresh_input(), self._call_id)  # LangChain drops some fields, such as an excluded one
        except (pydantic.ValidationError, pydantic.v1.ValidationError) as error:
            faults = [".".join(map(str, fault["loc"])) + ": " + fault["msg"] for fault in error.errors()]
            raise bad_arguments(faults) from None
        return _calls.snapshot_args(_plain_fields(validated, set(passed_on) - injected))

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

    def _marked(self, *markers: type) -> set[str]:
        return {name for name, parts in self._parts.items() if _find(parts, *markers)}

    def _schema_for(self, args: Mapping[str, Any]) -> Any:
        """Returns the tool's schema, but with no need for the injected arguments that a later middleware may supply.

        The tool's `tool_call_schema` will not do, since it has lost the validators.
        """
        schema = self._schema
        to_come = (self._from_app & get_all_basemodel_annotations(schema).keys()) - args.keys()
        if not to_come:
            return schema
        optional = {"__annotations__": dict.fromkeys(to_come, Any), **dict.fromkeys(to_come)}
        return type(schema)(schema.__name__, (schema,), {"__module__": schema.__module__, **optional})


def state_field(state: object, name: str) -> Any:
    """Reads a field of a graph's state, which is a dict or an object. It is None if there is no such field."""
    return state.get(name) if isinstance(state, dict) else getattr(state, name, None)


def _parts_of(annotation: object) -> list[object]:
    """Lists the types and the marks in an annotation, also those inside a union."""
    inner = [part for argument in get_args(annotation) for part in _parts_of(argument)]
    return [get_origin(annotation) or annotation, *inner]


def _find(parts: list[object], *markers: type) -> Any:
    """Returns the first part that is one of the markers, as a class or as an instance, or None."""
    return next((part for part in parts if issubclass(part if isinstance(part, type) else type(part), markers)), None)


def _plain(value: Any) -> Any:
    """Turns a validated value into JSON's types. Pydantic's own dump would let a schema hide what the model sent."""
    if isinstance(value, pydantic.RootModel):
        return _plain(value.root)
    if isinstance(value, pydantic.BaseModel | pydantic.v1.BaseModel):
        return _plain_fields(value, [name for name, _ in value])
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


def _plain_fields(model: pydantic.BaseModel | pydantic.v1.BaseModel, names: Collection[str]) -> dict[str, Any]:
    return {name: _plain(item) for name, item in model if name in names and not _is_left_off_card(model, name)}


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
