package policy

import (
	"strings"
	"testing"
	"time"

	"github.com/assent/assent/test/check"
)

func callAt(instant string) Call {
	c := call("deploy", `{"zone":"Mars/Olympus"}`)
	c.Now = check.Must(time.Parse(time.RFC3339, instant))
	return c
}

func TestNowIsReadInANamedZoneOnTheDaysThatTheClocksChange(t *testing.T) {
	for instant, when := range map[string]string{
		"2030-03-31T00:59:59Z":      `now.getHours("Europe/Berlin") == 1`,
		"2030-03-31T01:00:00Z":      `now.getHours("Europe/Berlin") == 3`, // that day has no hour 2
		"2030-10-27T00:30:00Z":      `now.getHours("Europe/Berlin") == 2`,
		"2030-10-27T01:30:00Z":      `now.getHours("Europe/Berlin") == 2`, // and this one has two
		"2030-03-30T17:00:00Z":      `now.getHours("Europe/Berlin") == 18 && now.getHours("America/New_York") == 13`,
		"2030-03-31T16:00:00Z":      `now.getHours("Europe/Berlin") == 18 && now.getHours("+01:00") == 17`,
		"2030-03-30T23:30:00Z":      `now.getDayOfWeek("Europe/Berlin") == 0 && now.getDayOfWeek() == 6`,
		"2030-01-01T00:00:00Z":      `now.getMinutes("Asia/Kathmandu") == 45 && now.getMonth("UTC") == 0 && now.getDate("UTC") == 1`,
		"2030-12-24T09:00:00+09:00": `now.getHours() == 0 && now >= timestamp("2030-12-24T00:00:00Z") && string(now).endsWith("Z")`,
	} {
		p := compile(t, Deny, Rule{When: when, Effect: Allow})
		expect(t, p, Allow, callAt(instant))
		expect(t, p, Deny, callAt("2030-06-05T10:10:00Z"))
	}
}

func TestAZoneThatIsWrittenOutMustBeKnown(t *testing.T) {
	for _, zone := range []string{"Europe/Berlim", "Berlin", "Local", "localtime", "+25:00", "../etc/localtime"} {
		for _, when := range []string{`now.getHours("ZONE") > 9`, `[1].exists(d, now.getDayOfWeek("ZONE") == d)`} {
			_, err := Compile([]Rule{{When: strings.ReplaceAll(when, "ZONE", zone), Effect: Ask}}, Options{})
			if err == nil || !strings.Contains(err.Error(), `"`+zone+`" is not a time zone`) {
				t.Errorf("%s in %s gave %v", zone, when, err)
			}
		}
	}
}

func TestAnUnknownZoneOrTimeFailsClosed(t *testing.T) {
	const when = `now.getHours(args.zone) >= 0`
	unknownZone, unknownTime := callAt("2030-06-05T10:00:00Z"), call("deploy", `{"zone":"UTC"}`)
	expect(t, compile(t, Ask, Rule{When: when, Effect: Allow}), Ask, unknownZone, unknownTime)
	denying := compile(t, Allow, Rule{Name: "freeze", When: "!(" + when + ")", Effect: Deny})
	expect(t, denying, Deny, unknownZone, unknownTime)
	check.DeepEqual(t, denying.Judge(unknownZone).Notes,
		[]string{"the condition of rule freeze failed (a time zone is not known), so it counts as matched"})
}

func TestOnlyARuleThatReadsNowDependsOnTime(t *testing.T) {
	p := compile(t, Ask,
		Rule{Tool: []string{"deploy"}, When: `[1].all(n, now.getHours() > n)`, Effect: Deny},
		Rule{Tool: []string{"rooted"}, When: `.now.getHours() > 1`, Effect: Deny},
		Rule{Tool: []string{"refund"}, When: `args.now == "now"`, Effect: Deny})
	for tool, want := range map[string]bool{"deploy": true, "Deploy": true, "rooted": true, "refund": false, "other": false} {
		check.DeepEqual(t, p.DependsOnTime(tool, "bot", ""), want, tool)
	}
	check.DeepEqual(t, p.DependsOnTime(" deploy", "bot", ""), true, "with a stray space")
}
