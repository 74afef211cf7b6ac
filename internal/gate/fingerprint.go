package gate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash"
	"path"
	"slices"
	"strings"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/strictjson"
	"github.com/assent/assent/internal/toolcall"
)

// fingerprint stands for real values that are not stored. Each part goes in after its length, so
// that no two lists of parts share a fingerprint. Stored grants depend on this form.
func (g *Gate) fingerprint(parts ...[]byte) string {
	mac, reused := g.macs.Get().(hash.Hash)
	if !reused {
		mac = hmac.New(sha256.New, g.store.FingerprintKey())
	}
	defer g.macs.Put(mac)
	mac.Reset()
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write(part)
	}
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// canonicalArgs spells arguments one way, whatever their key order and white space.
func canonicalArgs(args []byte) ([]byte, error) {
	if len(args) == 0 {
		return nil, approval.Refuse(api.CodeInvalid, "args is missing; send the tool's arguments as a JSON object, or {} for none")
	}
	canonical, err := strictjson.Canonical(args)
	switch {
	case errors.Is(err, strictjson.ErrTooDeep):
		return nil, approval.Refuse(api.CodeTooDeep, "args: %v", err)
	case errors.Is(err, strictjson.ErrDuplicateKey):
		return nil, approval.Refuse(api.CodeDuplicateKey, "args: %v", err)
	case err != nil:
		return nil, approval.Refuse(api.CodeMalformed, "args: %v", err)
	case canonical[0] != '{':
		return nil, approval.Refuse(api.CodeInvalid, `args must be a JSON object; name each argument, as in {"path": "a.txt"}`)
	}
	return canonical, nil
}

// scopeOf says what "Always" on a call would cover. Its essence is its arguments without a
// description of a command.
func (g *Gate) scopeOf(tool string, canonical, essence []byte, cwd string) approval.Scope {
	exact := g.fingerprint(essence, []byte(cwd))
	if toolcall.Read(canonical).Shell && !toolcall.IsPatch(tool) {
		return approval.Scope{Kind: approval.ScopeCommand, Key: exact}
	}
	if toolcall.RunsCode(canonical) {
		return approval.Scope{Kind: approval.ScopeCall, Key: exact}
	}
	files, named := toolcall.Files(tool, canonical, cwd)
	elsewhere := func(f toolcall.File) bool { return f.Glob || f.Unreadable || !inside(cwd, f.Path) }
	switch {
	case !named && !toolcall.IsPatch(tool):
		return approval.Scope{Kind: approval.ScopeTool}
	case cwd == "": // there is no folder to keep a grant inside
		return approval.Scope{Kind: approval.ScopeCall, Key: exact}
	case len(files) == 0 || slices.ContainsFunc(files, elsewhere):
		return approval.Scope{}
	}
	return approval.Scope{Kind: approval.ScopeFiles, Key: g.fingerprint([]byte(cwd))}
}

// keptInside withholds a grant on a folder that is outside the agent's project.
func keptInside(r *approval.Request, root string) approval.Scope {
	if r.Scope.Kind == approval.ScopeFiles && root != "" && !inside(root, path.Clean(r.Cwd)) {
		return approval.Scope{}
	}
	return r.Scope
}

func inside(dir, file string) bool {
	dir = path.Clean(dir)
	return path.IsAbs(dir) && (file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, "/")+"/"))
}

// essenceOf leaves out the words in which a coding agent describes a command afresh each time.
func essenceOf(canonical []byte) ([]byte, error) {
	if !toolcall.Read(canonical).Shell {
		return canonical, nil
	}
	return toolcall.Essence(canonical)
}

func (g *Gate) fingerprintText(parts ...string) string {
	var raw [][]byte
	for _, part := range parts {
		raw = append(raw, []byte(part))
	}
	return g.fingerprint(raw...)
}
