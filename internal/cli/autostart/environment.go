package autostart

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assent/assent/internal/config"
	"github.com/assent/assent/internal/util/lazy"
)

// alwaysKept are the variables that the gate reads, or passes to every command. TMPDIR is not among
// them, since a shell's own may be gone by the next login.
const alwaysKept = "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ " +
	"XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME " +
	"HTTPS_PROXY HTTP_PROXY NO_PROXY https_proxy http_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR"

// postgresKept are the variables from which a PostgreSQL connection takes what its URL leaves out.
const postgresKept = "PGHOST PGPORT PGDATABASE PGUSER PGPASSWORD PGPASSFILE PGSERVICE PGSERVICEFILE PGOPTIONS PGAPPNAME PGTZ " +
	"PGCONNECT_TIMEOUT PGTARGETSESSIONATTRS PGSSLMODE PGSSLCERT PGSSLKEY PGSSLROOTCERT PGSSLPASSWORD PGSSLSNI PGSSLNEGOTIATION"

var variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Variable is one entry of a service's environment. Its value may be a secret.
type Variable struct{ Name, Value string }

// Environment returns what `assent serve` would use of this process's environment, sorted by name,
// since a service inherits none of it. Unset lists the variables that an `env` in assent.toml
// names, and this process lacks.
func Environment(c *config.Config, postgres bool) (kept []Variable, unset []string) {
	configured := slices.Clone(c.Chat.Env)
	for _, action := range c.Actions {
		configured = append(configured, action.Env...)
	}
	names := append(strings.Fields(alwaysKept), configured...)
	if postgres {
		names = append(names, strings.Fields(postgresKept)...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		value, set := os.LookupEnv(name)
		switch {
		case set:
			kept = append(kept, Variable{Name: name, Value: value})
		case slices.Contains(configured, name):
			unset = append(unset, name)
		}
	}
	return kept, unset
}

// check refuses what a service manager would drop or alter. It never echoes the value.
func (v Variable) check() error {
	if !variableName().MatchString(v.Name) {
		return fmt.Errorf("a service cannot have a variable named %q; use ASCII letters, digits and underscores, with no digit first", v.Name)
	}
	unfit := func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }
	if !utf8.ValidString(v.Value) || strings.ContainsFunc(v.Value, unfit) {
		return fmt.Errorf("a service cannot keep %s, whose value has a control character or is not UTF-8; correct it, or unset it", v.Name)
	}
	return nil
}
