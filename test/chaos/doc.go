// Package chaos holds no code, only the tests that try to break the gate's promises from outside.
// docs/guarantees.md has the promises, and how to run the long forms.
//
// # Chaos
//
// TestChaos runs real gates: one on SQLite, and three on PostgreSQL. Agents ask, race for claims,
// claim with other arguments and cancel. Some detach, and claim once they are called back. People
// approve, deny, edit and give rival answers, by tap, by reply and by API, and intruders try to.
// Meanwhile gates are killed and frozen, PostgreSQL crashes, and Telegram and Slack drop, delay,
// repeat and rate-limit. After each fault something changes between approvals and their claims: an
// approver is replaced by a namesake, a grant is revoked, the gate is paused, or the rules tighten.
//
// Runs, ballots and acknowledgements are counted outside the gate. At the end the test demands:
//
//   - no run without an approval that still held, and none twice;
//   - no run of arguments that too few people were shown, or typed, and approved;
//   - one answer to a question, the same for its agent, its cards, the audit and whoever gave it;
//   - no acknowledged decision or edit lost, and no waiting caller dropped;
//   - one callback for each decision and ending of a detached request, a question or a proposal, in
//     order, and no other;
//   - every card true, and an audit that agrees with all of it and whose chain verifies.
//
// It also fails if too little happened. It uses polling mode and a command action. It leaves out
// chat turns, hooks, Slack's dialogs, questions with several choices, limited people, admins and
// escalations, which have tests of their own.
//
// # Linearizability
//
// Callers race to decide, edit, answer, cancel, claim and read one request, while a fake clock
// passes its deadlines. Porcupine checks each history against a sequential model. The gates share
// one process, each with its own connections: one on SQLite, and three on PostgreSQL.
//
// # Store faults
//
// Each story is told again for every N, with the store's Nth statement failing, once before and
// once after it takes effect. Each telling must reach the right end, with the audit in step.
// Background work makes N vary a little in the stories of a tap and of an external action.
package chaos
