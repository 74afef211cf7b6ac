package card

import (
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
)

const planLabel = "Plan"

// planBlocks puts a plan's text first, as prose. It returns none for a plan that has no text.
func planBlocks(r api.Request) []block {
	plan := stringMember(members([]byte(r.Args), maxSpreadValues), "plan")
	if plan == "" {
		return nil
	}
	return append([]block{{kind: proseBlock, path: planLabel, text: plan}}, argumentBlocks(r.Args, "", "plan")...)
}

// planHeading is a plan's first line, without the marks of a heading.
func planHeading(plan string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(plan), "\n")
	return strings.TrimSpace(strings.TrimLeft(first, "#"))
}

// PlanParts is a plan that is too long for its card, as quoted messages, which a phone shows more
// readably than a file. They take the place of Document, and go before the card. There are none for
// any other request, or if they and the card together could not show all of it.
func PlanParts(r *approval.Request) []Message {
	if !r.IsPlan() {
		return nil
	}
	c := callOf(r)
	if !c.plan || c.fits(r) || !c.withoutPlan().fits(r) {
		return nil
	}
	parts, whole := QuoteReply(c.blocks[0].text)
	if !whole {
		return nil
	}
	return parts
}

// withoutPlan is a plan's call for a card that follows the plan's text. It keeps only the heading.
func (c call) withoutPlan() call {
	const longest = 200
	parts, _ := QuoteReply(c.blocks[0].text)
	c.planPartsAbove = len(parts)
	c.blocks = slices.Clone(c.blocks)
	c.blocks[0].text = approval.Shorten(planHeading(c.blocks[0].text), longest)
	return c
}
