package gate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash"

	"github.com/assent/assent/api"
	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/util/strictjson"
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

// essenceOf leaves out the words in which a coding agent describes a command afresh each time.
func essenceOf(canonical []byte) ([]byte, error) {
	if !toolcall.Read(canonical).Shell {
		return canonical, nil
	}
	return toolcall.Essence(canonical)
}

// identifyingArgs are what stays the same of a call's arguments from one of its stages to the next.
func identifyingArgs(tool string, canonical []byte) ([]byte, error) {
	trimmed, err := toolcall.TrimPatch(tool, canonical)
	if err != nil {
		return nil, err
	}
	return essenceOf(trimmed)
}

func (g *Gate) fingerprintText(parts ...string) string {
	var raw [][]byte
	for _, part := range parts {
		raw = append(raw, []byte(part))
	}
	return g.fingerprint(raw...)
}
