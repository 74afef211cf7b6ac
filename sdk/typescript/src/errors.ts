import type { AssentRequest } from "./types.js";

/** The base of this package's errors. After one from `guard` or `resume`, nothing has run, unless the function itself threw it. */
export class AssentError extends Error {
  override name = "AssentError";
}

/** An error whose cause is how a request stands. Its message is written for the model. */
export class RequestError extends AssentError {
  readonly request: AssentRequest;

  constructor(request: AssentRequest, message = request.message) {
    super(message);
    this.request = request;
  }
}

/** The call was denied, expired, was cancelled or reached nobody, or the gate is paused. */
export class NotApprovedError extends RequestError {
  override name = "NotApprovedError";
}

/** The question was skipped, expired, was cancelled or reached nobody. */
export class NoAnswerError extends RequestError {
  override name = "NoAnswerError";
}

/** The detached request is still pending, or the gate is paused. It stands, so come back later. */
export class NotYetError extends RequestError {
  override name = "NotYetError";
}

/** The gate refused the call itself, or would have. */
export class RefusedError extends AssentError {
  override name = "RefusedError";
  /** One of the HTTP API's codes, such as "unauthorized" or "already_claimed", or else "unusable_edit". */
  readonly code: string;
  /** The request, when its state is the cause. */
  readonly request: AssentRequest | undefined;

  constructor(code: string, message: string, request?: AssentRequest) {
    super(message);
    this.code = code;
    this.request = request;
  }
}

/** No working gate answered. */
export class UnreachableError extends AssentError {
  override name = "UnreachableError";
}

/** A message is not one that the gate signed just now, or is not a callback. */
export class SignatureError extends AssentError {
  override name = "SignatureError";
}

/** The words of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  const message = thrown instanceof Error ? thrown.message : thrown;
  return typeof message === "string" ? message : "";
}
