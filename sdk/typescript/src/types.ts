/** A value that the gate can hold. A whole number past 2^53 is a bigint. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;

export interface JsonObject {
  [name: string]: Json;
}

/** Where a request comes from, and how long it may wait. */
export interface Labels {
  project?: string | undefined;
  /** The conversation or run. A person can approve for a session, or stop one. */
  session?: string | undefined;
  cwd?: string | undefined;
  /** A duration such as "90s" or "2h". It can only shorten the gate's own expiry. */
  expiresIn?: string | undefined;
  /** Host tokens only: a person's name, or an account such as "telegram:111". */
  initiator?: string | undefined;
  /** Host tokens only: where to ask, such as "telegram:-100123". */
  chat?: string | undefined;
}

/** What a request for approval holds beside the call itself. */
export interface CallFields extends Labels {
  /** The agent's own words. The card shows them beside the arguments. */
  summary?: string | undefined;
  /** Asks a person even where the gate's default is to allow. */
  ask?: boolean | undefined;
  /** False keeps people from editing the call before they approve it. */
  editable?: boolean | undefined;
}

/** A call that needs approval. */
export interface Call<Args extends object = object> extends CallFields {
  tool: string;
  args?: Args | undefined;
}

export interface Question extends Labels {
  question: string;
  choices?: readonly string[] | undefined;
  /** Lets the person pick several choices. */
  multiple?: boolean | undefined;
  /** Lets the person type an answer instead of a choice. */
  other?: boolean | undefined;
}

/** A call of one of the gate's own actions, which the gate runs once a person confirms it. */
export interface Proposal extends Labels {
  action: string;
  args?: object | undefined;
  summary?: string | undefined;
}

export type NoticeLabels = Pick<Labels, "project" | "session" | "initiator">;

/** A later gate may add values. Take one that you do not know as "not approved". */
export type Status = "pending" | "approved" | "answered" | "denied" | "expired" | "cancelled" | "undeliverable";

export type Outcome = "running" | "succeeded" | "failed" | "unknown" | "not_run";

/** A request as the HTTP API shows it, with the API's names, and with secrets masked. */
export interface AssentRequest {
  id: string;
  kind: "parked" | "staged" | "question";
  status: Status;
  /** What became of an approved request. It is absent until the claim. */
  outcome?: Outcome;
  /** Why it stands so, as a stable code. */
  reason?: string;
  /** How it stands, as a sentence for the model. It tells of an edit, and holds a person's comment. */
  message: string;
  result?: string;
  detached?: boolean;

  agent: string;
  tool: string;
  /** Masked, so never run these. */
  args: JsonObject;
  /** The arguments of which `args` has only the beginning, since no person was asked about the call. */
  shortened?: { arg: string; bytes: number; sha256: string }[];
  summary?: string;
  project?: string;
  session?: string;
  cwd?: string;
  initiator?: string;
  chat?: string;

  question?: string;
  choices?: string[];
  answer?: string[];

  editable?: boolean;
  /** The top-level arguments that a person replaced. */
  edit?: JsonObject;
  edited_by?: string;

  comment?: string;
  decided_by?: string;
  decided_at?: string;
  created_at: string;
  expires_at: string;

  /** The API's other fields. */
  [field: string]: unknown;
}
