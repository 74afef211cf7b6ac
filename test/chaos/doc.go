// Package chaos holds no code, only the tests that try to break the gate's promises from outside:
// chaos among real processes, a check of linearizability, and a sweep of store faults.
// docs/guarantees.md says what each shows, and how to run the long forms.
package chaos
