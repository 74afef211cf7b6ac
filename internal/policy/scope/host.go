package scope

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/approval"
	"github.com/assent/assent/internal/policy/toolcall"
	"github.com/assent/assent/internal/util/lazy"
)

var (
	// plainURL is a web address that every parser reads alike: it has no user, escape, backslash or
	// non-ASCII letter before its path, and no white space at all.
	plainURL = lazy.Regexp(`^([hH][tT][tT][pP][sS]?)://([a-zA-Z0-9_.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?([/?#][^\s\pZ\pC]*)?$`)
	// startsAsURL is any value that a tool might take for an address.
	startsAsURL = lazy.Regexp(`^\s*[a-zA-Z][a-zA-Z0-9+.-]*://`)
	// hostLike is a word that a model might fetch, though it has no scheme.
	hostLike = lazy.Regexp(`[\pL\pN][.。．｡][\pL\pN]|localhost|:[/\\0-9]`)
)

// urlsOf lists what a call gives as an address, whether or not it is a valid one.
func urlsOf(tool string, args arguments) []string {
	var urls []string
	args.eachValue(func(name string, value any) {
		text, _ := value.(string)
		switch {
		case text == "":
		case tool == "web_fetch" && name == "prompt":
			urls = append(urls, urlsInProse(text)...)
		case toolcall.WordsOf(name).EndIn("url urls uri uris href endpoint"),
			startsAsURL().MatchString(text) && !strings.HasPrefix(text, "file:///"):
			urls = append(urls, text)
		}
	})
	if len(urls) == 0 && (tool == "web_fetch" || tool == "WebFetch") {
		return []string{""} // it fetches something that cannot be told
	}
	return urls
}

// urlsInProse lists the words of a prompt that may be addresses. In Gemini's web_fetch, a model picks them out.
func urlsInProse(prompt string) []string {
	var urls []string
	for word := range strings.FieldsSeq(prompt) {
		if strings.Count(word, "://") > 1 {
			return []string{""}
		}
		if hostLike().MatchString(word) {
			urls = append(urls, word)
		}
	}
	return urls
}

// ofURLs is the scope of one host, or of the call alone unless all its addresses plainly name the same.
func (c Call) ofURLs(urls []string) Scope {
	origin := originOf(urls[0])
	if origin == "" || slices.ContainsFunc(urls, func(url string) bool { return originOf(url) != origin }) {
		return c.exact()
	}
	return Scope{Kind: approval.ScopeHost, Parts: []string{origin}, Name: strings.TrimPrefix(origin, "https://")}
}

// originOf is the scheme, host and port of an address, or empty if it is not a plain one.
func originOf(url string) string {
	found := plainURL().FindStringSubmatch(url)
	if found == nil {
		return ""
	}
	scheme, host, port := strings.ToLower(found[1]), strings.ToLower(found[2]), found[3]
	if scheme == "https" && port == ":443" || scheme == "http" && port == ":80" {
		port = ""
	}
	return scheme + "://" + host + port
}
