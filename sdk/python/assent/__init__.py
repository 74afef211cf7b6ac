"""Ask a person before an agent's tool runs.

    from assent import Assent

    Assent().guard("refund", {"amount": 40}, lambda args: refund(args["amount"]))

The adapters are in `assent.langchain` and `assent.openai_agents`.
"""

from ._adapter import ToolCall
from ._callbacks import Callback, verify_callback, verify_signature
from ._client import Assent, AsyncAssent
from ._errors import (
    AssentError,
    NoAnswerError,
    NotApprovedError,
    NotYetError,
    RefusedError,
    SignatureError,
    UnreachableError,
)
from ._fields import CallFields, NoticeFields, ProposalFields, QuestionFields
from ._request import Receipt, Request

__all__ = [
    "Assent",
    "AssentError",
    "AsyncAssent",
    "CallFields",
    "Callback",
    "NoAnswerError",
    "NotApprovedError",
    "NotYetError",
    "NoticeFields",
    "ProposalFields",
    "QuestionFields",
    "Receipt",
    "RefusedError",
    "Request",
    "SignatureError",
    "ToolCall",
    "UnreachableError",
    "verify_callback",
    "verify_signature",
]
