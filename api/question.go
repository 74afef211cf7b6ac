package api

// Limits on a question and its answer. Texts are counted in characters.
const (
	MaxQuestion = 2000
	MaxChoices  = 10
	MaxChoice   = 64
	MaxAnswer   = 4096 // all of its texts together
)

// Question is the body of POST /v1/questions. Its last fields mean what they do in a Submission.
type Question struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices,omitempty" doc:"With none, the answer is typed."`
	Multiple bool     `json:"multiple,omitempty" doc:"The answer may hold several of the choices."`
	Other    bool     `json:"other,omitempty" doc:"The answer may be typed, although there are choices."`

	Project   string   `json:"project,omitempty"`
	Session   string   `json:"session,omitempty"`
	Cwd       string   `json:"cwd,omitempty"`
	ExpiresIn Duration `json:"expires_in,omitempty"`
	Initiator string   `json:"initiator,omitempty"`
	Chat      string   `json:"chat,omitempty"`
	Detached  bool     `json:"detached,omitempty"`
}

// Answer is the body of POST /v1/requests/{id}/answer.
type Answer struct {
	Answer []string `json:"answer" doc:"The texts of the choices, or one typed text."`
}

// TakesText reports whether the request is a question whose answer may be typed.
func (r Request) TakesText() bool { return r.Kind == KindQuestion && (len(r.Choices) == 0 || r.Other) }

// PlanTool is the tool with which Claude Code asks to act on its plan.
const PlanTool = "ExitPlanMode"

// IsPlan reports whether the request asks to approve a coding agent's plan. To deny it with a
// comment asks for a change.
func (r Request) IsPlan() bool {
	return r.Kind == KindParked && r.Tool == PlanTool && r.Origin.Program != ""
}
