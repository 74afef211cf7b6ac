package config

import (
	"bytes"
	"errors"
	"io/fs"

	"github.com/pelletier/go-toml/v2/unstable"
)

// ListenURL is Config.URL, from the top of assent.toml alone. A running gate keeps its rules through
// a mistake further down, so that must not cut its callers off; and a hook need not read every rule.
func (h Home) ListenURL() (string, error) {
	document, err := readFile(h.ConfigFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	c, err := parse(h, beforeSections(document))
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
