package cli

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/assent/assent/internal/util/lazy"
	"github.com/assent/assent/test/check"
)

var update = flag.Bool("update", false, "write docs/cli.md from the program's help")

const referenceFile = "../../docs/cli.md"

func TestTheCommandReferenceIsUpToDate(t *testing.T) {
	want := referencePage(new(app).root(nil))
	if *update {
		check.NoError(t, os.WriteFile(referenceFile, []byte(want), 0o644))
	}
	got, err := os.ReadFile(referenceFile)
	check.NoError(t, err)
	if string(got) != want {
		t.Error("docs/cli.md differs from the program's help; edit the help and not the page, and run `go generate ./internal/cli`")
	}
}

func TestTheCommandReferenceIsTheSameOnEveryMachine(t *testing.T) {
	before := referencePage(new(app).root(nil))
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "USER", "ASSENT_HOME", "ASSENT_URL", "ASSENT_TOKEN", "ASSENT_TOKEN_FILE"} {
		t.Setenv(name, t.TempDir())
	}
	t.Chdir(t.TempDir())
	if referencePage((&app{version: "v9.9.9"}).root(nil)) != before {
		t.Error("a help text or a flag's default depends on the environment, the directory or the version")
	}
}

func TestEveryCommandHasADescriptionAndAnExample(t *testing.T) {
	for _, cmd := range commandsUnder(new(app).root(nil)) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a description or an example", cmd.CommandPath())
		}
	}
}

const referenceOpening = `<!-- Generated from the program's help by "go generate ./internal/cli". Edit the help, and not this page. -->

# Commands

This page lists every command, with examples and flags. The program prints the same text:

~~~sh
assent help run
assent completion bash    # a completion script; also zsh, fish or powershell
~~~
`

// referencePage is docs/cli.md: a table of contents, each group of commands, and then what they share.
func referencePage(root *cobra.Command) string {
	shared := sharedFlags(root)
	contents := "| Section | Commands |\n|---|---|\n"
	var sections []string
	for _, group := range slices.Concat(root.Groups(), []*cobra.Group{{}}) {
		title := cmp.Or(group.ID, "Other")
		sections = append(sections, "## "+title)
		var links []string
		for _, top := range root.Commands() {
			if top.GroupID != group.ID || !top.IsAvailableCommand() {
				continue
			}
			links = append(links, fmt.Sprintf("[%s](#%[1]s)", top.Name()))
			for _, cmd := range slices.Concat([]*cobra.Command{top}, commandsUnder(top)) {
				sections = append(sections, commandSection(cmd, shared))
			}
		}
		contents += fmt.Sprintf("| %s | %s |\n", title, strings.Join(links, ", "))
	}
	sections = append(sections, "## What commands share")
	var links []string
	for _, topic := range helpTopics() {
		links = append(links, fmt.Sprintf("[%s](#%[1]s)", topic.Name()))
		sections = append(sections, "### "+topic.Name(), helpAsMarkdown(topic.Long))
	}
	contents += fmt.Sprintf("| What they share | %s, [flags](#shared-flags) |", strings.Join(links, ", "))
	everywhere := slices.Collect(maps.Values(flagRows(root.PersistentFlags())))
	sections = append(sections, "### Shared flags", "Every command takes `--home`. Where a flag is here twice, the second is for an admin's commands.", flagTable(slices.Concat(everywhere, shared)))
	return strings.ReplaceAll(referenceOpening, "~~~", "```") + "\n" + contents + "\n\n" + strings.Join(sections, "\n\n") + "\n"
}

// commandsUnder lists the commands that people run, each before its own subcommands.
func commandsUnder(parent *cobra.Command) []*cobra.Command {
	var all []*cobra.Command
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			all = append(all, cmd)
			all = append(all, commandsUnder(cmd)...)
		}
	}
	return all
}

func commandSection(cmd *cobra.Command, shared []string) string {
	parts := []string{"### " + strings.TrimPrefix(cmd.CommandPath(), "assent ")}
	flags := flagRows(cmd.LocalNonPersistentFlags())
	if cmd.HasAvailableSubCommands() && len(flags) == 0 { // it only holds others, whose examples follow
		return parts[0] + "\n\n" + markCode(cmd.Short) + "."
	}
	help := cmp.Or(cmd.Long, cmd.Short+".")
	opening, rest, _ := strings.Cut(help, "\n\n")
	if cmd.Use != cmd.Name() {
		parts = append(parts, "`"+cmd.Parent().CommandPath()+" "+cmd.Use+"`")
	}
	parts = append(parts, helpAsMarkdown(opening), fenced("sh", cmd.Example))

	var ownRows, sharedNames []string
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if slices.Contains(shared, flags[name]) {
			sharedNames = append(sharedNames, "`--"+name+"`")
		} else {
			ownRows = append(ownRows, flags[name])
		}
	}
	if len(ownRows) > 0 {
		parts = append(parts, flagTable(ownRows))
	}
	if len(sharedNames) > 0 {
		parts = append(parts, "[Shared flags](#shared-flags): "+strings.Join(sharedNames, ", ")+".")
	}
	if rest != "" {
		parts = append(parts, helpAsMarkdown(rest))
	}
	return strings.Join(parts, "\n\n")
}

// sharedFlags returns the rows of the flags that many commands have in the same words.
func sharedFlags(root *cobra.Command) []string {
	const many = 5
	uses := map[string]int{}
	for _, cmd := range commandsUnder(root) {
		for _, row := range flagRows(cmd.LocalNonPersistentFlags()) {
			uses[row]++
		}
	}
	maps.DeleteFunc(uses, func(_ string, count int) bool { return count < many })
	return slices.Collect(maps.Keys(uses))
}

// flagRows returns a table row for each flag, by its name.
func flagRows(flags *pflag.FlagSet) map[string]string {
	rows := map[string]string{}
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
			usage += " (default: `" + f.DefValue + "`)"
		}
		rows[f.Name] = fmt.Sprintf("| `%s` | %s |", strings.TrimSpace("--"+f.Name+" "+value), strings.ReplaceAll(markCode(usage), "|", `\|`))
	})
	return rows
}

func flagTable(rows []string) string {
	return "| Flag | Meaning |\n|---|---|\n" + strings.Join(slices.Sorted(slices.Values(rows)), "\n")
}

// helpAsMarkdown keeps an indented paragraph as it is laid out, and makes a heading of a lone line that ends in a colon.
func helpAsMarkdown(help string) string {
	paragraphs := strings.Split(help, "\n\n")
	for i, paragraph := range paragraphs {
		switch {
		case strings.HasPrefix(paragraph, "  "):
			paragraphs[i] = fenced("text", paragraph)
		case strings.HasSuffix(paragraph, ":") && !strings.Contains(paragraph, "\n"):
			paragraphs[i] = "#### " + strings.TrimSuffix(paragraph, ":")
		default:
			paragraphs[i] = markCode(paragraph)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

func fenced(language, indented string) string {
	return "```" + language + strings.ReplaceAll("\n"+indented, "\n  ", "\n") + "\n```"
}

// codeWord matches a code span, a flag, a variable, a redirection, an escape, or a name with a dot or an underscore.
var codeWord = lazy.Regexp("`[^`]+`" + `|--[a-z][a-z-]*|\$\w+|<[\w/]+|\\\w+|\b[A-Za-z]\w*(?:[._]\w+)+`)

// markCode puts code in backquotes, where Markdown leaves it alone.
func markCode(text string) string {
	return codeWord().ReplaceAllStringFunc(text, func(word string) string { return "`" + strings.Trim(word, "`") + "`" })
}
