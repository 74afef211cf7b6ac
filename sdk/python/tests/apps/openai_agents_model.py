"""A scripted model for OpenAI Agents."""

import json

from agents import Model, ModelResponse, Usage, set_tracing_disabled
from openai.types.responses import (
    Response,
    ResponseCompletedEvent,
    ResponseFunctionToolCall,
    ResponseOutputMessage,
    ResponseOutputText,
)

set_tracing_disabled(True)


class ScriptedModel(Model):
    """Makes each step's calls, given as (tool, args), and then ends. As some providers do, it reuses ids."""

    def __init__(self, steps, on_told):
        self.steps = list(steps)
        self.on_told = on_told

    async def get_response(self, system_instructions, input, *args, **kwargs):
        return ModelResponse(output=self._output(input), usage=Usage(requests=1), response_id=None)

    async def stream_response(self, system_instructions, input, *args, **kwargs):
        response = Response.model_construct(id="response", output=self._output(input), usage=None)
        yield ResponseCompletedEvent(type="response.completed", response=response, sequence_number=0)

    def _output(self, input):
        if self.steps:
            return [self._call(i, name, args) for i, (name, args) in enumerate(self.steps.pop(0))]
        for item in input:
            if item.get("type") == "function_call_output":
                self.on_told(item["output"])
        text = ResponseOutputText(type="output_text", text="That is all.", annotations=[])
        return [ResponseOutputMessage(id="end", type="message", role="assistant", status="completed", content=[text])]

    def _call(self, index, name, args):
        arguments = args if isinstance(args, str) else json.dumps(args)
        return ResponseFunctionToolCall(type="function_call", call_id=f"call_{index}", name=name, arguments=arguments)
