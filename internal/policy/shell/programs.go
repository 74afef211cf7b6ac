package shell

import (
	"slices"
	"strings"

	"github.com/assent/assent/internal/policy/toolcall"
)

// Action is what a command is known to do. Most commands have none, and may do anything.
type Action string

// The actions.
const (
	Look    Action = "look"    // it changes nothing, runs nothing, and reads only the files that it names
	Edit    Action = "edit"    // the same, but it may create or write the files that it names
	Discard Action = "discard" // it throws away work that Git could not bring back
)

// usage is what a program does with its arguments.
type usage struct {
	namesNoFile bool            // nor does it read its working directory
	paths       []Word          // the arguments that may name files: all but those known to be text
	access      toolcall.Access // empty if it may read or write them
	vague       bool            // the program is not known, so any of them may be no file at all
	namesOnly   bool
	search      *toolcall.Search // of the folders among them
	// searchesHere says that the search, with no folder named, is of the working directory.
	searchesHere bool
	writes       []string // files that it surely writes, beside its paths
	restores     bool     // a file among them loses its changes
	dir          string   // where it goes before it starts, if anywhere
	does         Action
}

// Programs by what they do, in lists that spaces separate.
const (
	// printers name no file.
	printers = "echo printf true false : sleep exit seq tr basename dirname which type whoami uname nproc id"
	// listers show a file's name or size.
	listers = "ls stat wc du df realpath readlink pwd cd test [ file tree"
	// readers show what a file holds, and can neither write nor run anything.
	readers = "cat head tail cmp comm cut nl tac od hexdump md5sum sha1sum sha256sum sha512sum shasum cksum paste rev fold column"
)

func usageOf(program string, args []Word) usage {
	u := usage{paths: args, access: toolcall.AccessRead}
	given := grammar{}.parse(args)
	switch program {
	case "git":
		return gitUsage(args)
	case "grep", "egrep", "fgrep":
		return grepUsage(args)
	case "rg":
		return ripgrepUsage(args)
	case "find":
		return findUsage(args)
	case "sed":
		return sedUsage(args)
	case "jq":
		return jqUsage(args)
	case "awk":
		return awkUsage(args)
	case "return", "shift", "set", "unset", "read", "wait", "kill":
		return usage{namesNoFile: true}
	case "date":
		u.does = lookIf(given.hasOnly("-u") && len(given.operands) <= 1 && strings.HasPrefix(given.operand(0)+"+", "+"))
	case "less", "more", "bat", "source", ".", "strings", "pushd":
	case "base64":
		if given.mayHave("-o --output") {
			u.access = ""
		}
	case "curl", "wget":
		return downloadUsage(program, args)
	case "ln":
		u.access, u.vague = "", given.has("-s --symbolic")
	case "diff":
		u.search, u.does = &toolcall.Search{FollowsLinks: true}, Look
	case "uniq", "xxd": // a second operand is written
		u.does = lookIf(len(given.operands) < 2 && !HasWildcard(given.operand(0)))
		if u.does != Look {
			u.access = ""
		}
	case "sort":
		u.does = lookIf(!given.mayHave("-o -T") && !slices.ContainsFunc(given.options, isLong))
		if given.mayHave("-o --output") {
			u.access = ""
		}
	case "rm", "rmdir", "unlink", "shred", "trash":
		u.access = toolcall.AccessDelete
	case "touch", "mkdir", "tee":
		u.access, u.does = toolcall.AccessWrite, Edit
	case "truncate", "chmod", "chown", "chgrp":
		u.access = toolcall.AccessWrite
	case "cp", "rsync":
		u.access, u.search = "", &toolcall.Search{FollowsLinks: given.mayHave("-L --dereference --copy-links")}
	case "mv", "install", "vi", "vim", "nano", "ed", "patch", "sponge":
		u.access = ""
	case "ag", "ack", "tar", "zip", "7z", "scp":
		u.access, u.vague, u.search = "", true, &toolcall.Search{FollowsLinks: program != "tar"}
		u.searchesHere = program == "ag" || program == "ack"
	default:
		return listedUsage(program, args, given)
	}
	return u
}

func listedUsage(program string, args []Word, given arguments) usage {
	switch {
	case isAmong(program, printers):
		return usage{namesNoFile: true, does: Look}
	case isAmong(program, readers):
		return usage{paths: args, access: toolcall.AccessRead, does: Look}
	case !isAmong(program, listers):
		return usage{paths: args, vague: true}
	}
	// These options write a file, or read the names of others from one, which an error then shows.
	doesMore := given.mayHave("--files0-from --files-from --fromfile --exclude-from") ||
		(program == "tree" && given.mayHave("-o -R")) || (program == "file" && given.mayHave("-C -f -m --compile --magic-file"))
	if doesMore {
		return usage{paths: args}
	}
	return usage{paths: args, access: toolcall.AccessRead, namesOnly: true, does: Look}
}

func isLong(option argument) bool { return strings.HasPrefix(option.name, "--") }

func lookIf(harmless bool) Action {
	if harmless {
		return Look
	}
	return ""
}

// downloadUsage is the usage of curl or wget, with the file that it is told to save to.
func downloadUsage(program string, args []Word) usage {
	saves := grammar{valued: "o", long: "output"}.parse(args).given("-o --output")
	if program == "wget" {
		saves = grammar{valued: "O", long: "output-document"}.parse(args).given("-O --output-document")
	}
	return usage{paths: args, vague: true, writes: valuesOf(saves)}
}

func jqUsage(args []Word) usage {
	u := usage{paths: args, access: toolcall.AccessRead}
	var texts []argument
	for i := 0; i+2 < len(args) && args[i].Text != "--"; i++ {
		if isAmong(args[i].Text, "--arg --argjson") {
			texts = append(texts, argument{at: i}, argument{at: i + 1}, argument{at: i + 2})
			i += 2
		}
	}
	rest := wordsWithout(args, texts...)
	given := grammar{long: "indent"}.parse(rest)
	if len(given.operands) == 0 || given.mayHave("-f -L --from-file --slurpfile --rawfile --run-tests") {
		return u
	}
	filter := given.operands[0]
	u.paths = wordsWithout(rest, filter)
	u.does = lookIf(!filterReadsMore(filter.value))
	return u
}

// filterReadsMore reports whether a filter of jq may read the environment, or load files of its own.
func filterReadsMore(filter string) bool {
	return HasWildcard(filter) || slices.ContainsFunc([]string{"env", "ENV", "import", "include", "modulemeta"}, func(word string) bool {
		return strings.Contains(filter, word)
	})
}

func awkUsage(args []Word) usage {
	given := grammar{valued: "Fvfe"}.parse(args)
	switch {
	case given.mayHave("-i -I --include --inplace"):
		return usage{paths: args}
	case len(given.operands) == 0 || !given.hasOnly("-F -v"):
		return usage{paths: args, access: toolcall.AccessRead}
	}
	return usage{paths: wordsWithout(args, append(given.given("-F"), given.operands[0])...), access: toolcall.AccessRead}
}
