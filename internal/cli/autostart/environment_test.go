//go:build unix

package autostart_test

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assent/assent/internal/cli/autostart"
	"github.com/assent/assent/test/check"
)

const awkwardValue = "http://ana:$p`a\"s\\s'%i<&>@127.0.0.1:9\n second line"

func expectPrivate(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	check.NoError(t, err)
	if info.Mode() != 0o600 {
		t.Errorf("%s has the mode %s", path, info.Mode())
	}
}

func TestOnlyTheVariablesThatTheGateUsesAreKept(t *testing.T) {
	c := homeWith(t, "[chat]\ncommand = ['sh']\nenv = ['CHAT_KEY', 'ABSENT_KEY']\n"+
		"[actions.mail]\ndescription = 'Mail'\ncommand = ['sh']\nenv = ['MAIL_KEY']\n")
	for _, name := range []string{"CHAT_KEY", "MAIL_KEY", "https_proxy", "PGPASSWORD", "UNRELATED", "ASSENT_TELEGRAM_TOKEN"} {
		t.Setenv(name, "x")
	}
	for postgres, want := range map[bool]string{false: "CHAT_KEY MAIL_KEY https_proxy", true: "CHAT_KEY MAIL_KEY PGPASSWORD https_proxy"} {
		kept, unset := autostart.Environment(c, postgres)
		var names []string
		for _, variable := range kept {
			if variable.Value == "x" {
				names = append(names, variable.Name)
			}
		}
		if strings.Join(names, " ") != want || !slices.Equal(unset, []string{"ABSENT_KEY"}) {
			t.Errorf("kept %q, and missed %q", names, unset)
		}
	}
}

func TestAUnitTakesItsVariablesFromAPrivateFile(t *testing.T) {
	s, user := scratch(t, "linux")
	home := filepath.Join(user, "a [b] 5%")
	check.NoError(t, os.Mkdir(home, 0o700))
	check.NoError(t, s.Install(t.Context(), "/bin/assent", home, autostart.Variable{Name: "HTTPS_PROXY", Value: awkwardValue}))

	file := filepath.Join(home, "service.env")
	expectPrivate(t, file)
	if want := "HTTPS_PROXY=\"http://ana:\\$p\\`a\\\"s\\\\s'%i<&>@127.0.0.1:9\n second line\"\n"; !strings.HasSuffix(read(file), want) {
		t.Errorf("the file holds %s", read(file))
	}
	unit := read(s.Path)
	if !strings.Contains(unit, "EnvironmentFile="+user+`/a \[b\] 5%%/service.env`+"\n") || strings.Contains(unit, "ana:") {
		t.Errorf("the unit is %s", unit)
	}
}

func TestAPropertyListWithVariablesIsPrivate(t *testing.T) {
	s, _ := scratch(t, "darwin")
	check.NoError(t, s.Install(t.Context(), "/bin/assent", "/h"))
	check.NoError(t, os.Chmod(s.Path, 0o644))
	check.NoError(t, s.Install(t.Context(), "/bin/assent", "/h", autostart.Variable{Name: "HTTPS_PROXY", Value: awkwardValue}))

	expectPrivate(t, s.Path)
	var plist struct {
		Name  string `xml:"dict>dict>key"`
		Value string `xml:"dict>dict>string"`
	}
	check.NoError(t, xml.Unmarshal([]byte(read(s.Path)), &plist))
	if plist.Name != "HTTPS_PROXY" || plist.Value != awkwardValue {
		t.Errorf("got %q", plist)
	}
}

func TestAVariableThatWouldBeAlteredIsRefusedWithoutItsValue(t *testing.T) {
	s, _ := scratch(t, "linux")
	for _, variable := range []autostart.Variable{{Name: "KEY", Value: "secret\r"}, {Name: "KEY", Value: "secret\xff"}, {Name: "1KEY", Value: "secret"}} {
		err := s.Check("/bin/assent", "/h", variable)
		if err == nil || !strings.Contains(err.Error(), "KEY") || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	}
}
