"""The SDK's errors. When `guard` or `resume` raises one of its own, the function has not run."""

from __future__ import annotations

from ._request import Request


class AssentError(Exception):
    """The base of the SDK's errors."""


class _RequestError(AssentError):
    """An error whose cause is how a request stands, and whose text is the request's message."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.request = request

    def __str__(self) -> str:
        return self.request.message


class NotApprovedError(_RequestError):
    """The call was denied, expired, was cancelled or reached nobody, or the gate is paused. Tell the model its text."""


class NoAnswerError(_RequestError):
    """The question was skipped, expired, was cancelled or reached nobody. Tell the model its text."""


class NotYetError(_RequestError):
    """A detached request is still pending, or the gate is paused. The request stands: resume it later."""


class RefusedError(AssentError):
    """The gate refused the call itself, or would have. `code` is the stable name of the problem."""

    def __init__(self, code: str, detail: str, request: Request | None = None) -> None:
        super().__init__(code, detail, request)
        self.code = code
        self.detail = detail
        self.request = request

    def __str__(self) -> str:
        return self.detail


class UnreachableError(AssentError):
    """No working gate answered."""


class SignatureError(AssentError):
    """A message is not a fresh callback from the gate."""
