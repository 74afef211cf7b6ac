package inbox

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/gate"
)

// answerQuestion takes choices by their places, since a page shows their texts escaped.
func (in *Inbox) answerQuestion(_ http.ResponseWriter, r *http.Request, session approval.Token) error {
	request, err := in.view(session).Request(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	choices := request.Question.Choices
	var texts []string
	for place := range strings.FieldsSeq(r.PostForm.Get("choices")) {
		i, err := strconv.Atoi(place)
		if err != nil {
			return errNoSuchChoice()
		}
		if i < 0 || i >= len(choices) {
			return errNoSuchChoice()
		}
		texts = append(texts, choices[i])
	}
	typed := r.PostForm.Get("comment")
	if strings.TrimSpace(typed) != "" {
		texts = append(texts, typed)
	}
	_, err = in.core.Gate.Answer(r.Context(), gate.Attempt{RequestID: request.ID, Who: who(session)}, texts)
	return err
}

func errNoSuchChoice() error {
	return approval.Refuse(api.CodeInvalid, "This question has no such choice. Open it again.")
}
