package shell

import "strings"

// hostsIn words the hosts that arguments such as https://host/a and user@host:a name.
func hostsIn(args []Word) string {
	var hosts []string
	for _, arg := range args {
		address := arg.Text
		if isOption(address) {
			_, address, _ = strings.Cut(address, "=")
		}
		before, after, hasColon := strings.Cut(address, ":")
		switch {
		case !hasColon || strings.ContainsAny(address, " \n"):
		case strings.HasPrefix(after, "//"):
			host, _, _ := strings.Cut(after[2:], "/")
			hosts = withNew(hosts, host[strings.LastIndexByte(host, '@')+1:])
		case !strings.Contains(before, "/") && (strings.ContainsAny(before, "@.") || after == "" || strings.ContainsAny(after[:1], "/~.")):
			hosts = withNew(hosts, before[strings.LastIndexByte(before, '@')+1:])
		}
	}
	if len(hosts) == 0 {
		return ""
	}
	return " with " + strings.Join(hosts, " and ")
}

// Downloads lists the addresses that curl or wget fetches. It lists none if the command does more than download.
func Downloads(words []Word) (urls []string, isFetch bool) {
	var given arguments
	var harmless string
	switch Program(words[0].Text) {
	case "curl":
		given = grammar{valued: "omwA", long: "output max-time write-out retry"}.parse(words[1:])
		harmless = "-s -S -f -L -I -i -v -o -m -w -A --silent --show-error --fail --location --head --compressed --output --max-time --write-out --retry"
	case "wget":
		given = grammar{valued: "O"}.parse(words[1:])
		harmless = "-q -O --quiet"
	default:
		return nil, false
	}
	if words[0].Text != Program(words[0].Text) || !given.hasOnly(harmless) {
		return nil, true
	}
	return valuesOf(given.operands), true
}
