package config

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/assent/assent/internal/util/lazy"
)

// tlsSection goes by lines, so that it is found even below a rule that does not parse. To miss it
// would send a token to the gate's port in the clear.
var tlsSection = lazy.Regexp(`(?m)^[ \t]*\[[ \t]*["']?tls["']?[ \t]*\].*(\n[ \t]*([^\[ \t\n].*)?$)*\n?`)

// ListenURL is Config.URL, from the top of assent.toml and its [tls] section alone. A running gate keeps
// its rules through a mistake elsewhere, so that must not cut its callers off; and a hook need not read every rule.
func (h Home) ListenURL() (string, error) {
	document, err := readFile(h.ConfigFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	top := beforeSections(document)
	c, err := parse(h, slices.Concat(top, tlsSection().Find(document[len(top):])))
	if err != nil {
		return "", err
	}
	return c.URL(), nil
}

func beforeSections(document []byte) []byte {
	var parser unstable.Parser
	for parser.Reset(document); parser.NextExpression(); {
		if expression := parser.Expression(); expression.Kind != unstable.KeyValue {
			name := expression.Key()
			name.Next()
			return document[:bytes.LastIndexByte(document[:name.Node().Raw.Offset], '\n')+1]
		}
	}
	return document
}
