export { Assent, type AssentOptions, type DetachOptions, type Guarded } from "./assent.js";
export { verifyCallback, verifySignature, type Callback, type WebhookHeaders } from "./callback.js";
export {
  AssentError,
  NoAnswerError,
  NotApprovedError,
  NotYetError,
  RefusedError,
  SignatureError,
  UnreachableError,
} from "./errors.js";
export type { SignalOption, WaitOptions } from "./requests.js";
export type * from "./types.js";
