package approval

import "slices"

// SureRules names the rules that do apply to the request. It is never nil.
func (r *Request) SureRules() []string {
	names := append([]string{}, r.DecidingRules...)
	for _, need := range r.Requirements {
		if need.Rule != "" && !need.Unsure {
			names = append(names, need.Rule)
		}
	}
	return names
}

// UnsureRules names the rules that matched only something that the call might turn out to be.
func (r *Request) UnsureRules() []string {
	sure := r.SureRules()
	var names []string
	for _, need := range r.Requirements {
		if need.Rule != "" && !slices.Contains(sure, need.Rule) {
			names = append(names, need.Rule)
		}
	}
	return names
}

// underRules names the request's rules in brackets, to follow a verdict. It is empty if there are none.
func (r *Request) underRules() string {
	sure, unsure := r.SureRules(), r.UnsureRules()
	switch {
	case len(sure) > 0 && len(unsure) > 0:
		return " (" + NameRules(sure) + "; " + NameRules(unsure) + " may apply)"
	case len(sure) > 0:
		return " (" + NameRules(sure) + ")"
	case len(unsure) > 0:
		return " (" + NameRules(unsure) + " may apply)"
	}
	return ""
}
