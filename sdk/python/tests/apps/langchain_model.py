"""A scripted model for LangChain."""

from collections.abc import Callable

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


class ScriptedModel(BaseChatModel):
    """Makes each step's calls, given as (tool, args), and then ends. As some providers do, it reuses ids."""

    steps: list
    on_told: Callable = lambda text: None

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        step = sum(isinstance(message, AIMessage) for message in messages)
        if step < len(self.steps):
            calls = [{"name": name, "args": args, "id": f"call_{i}"} for i, (name, args) in enumerate(self.steps[step])]
            return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])
        for message in messages:
            if isinstance(message, ToolMessage):
                self.on_told(str(message.text))
        return ChatResult(generations=[ChatGeneration(message=AIMessage("That is all."))])
