package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	readme = "../../README.md"
	docs   = "../../docs"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^ *```\\w*\n(.*?)^ *```$")
	inlineCode = regexp.MustCompile("`([^`]+)`")
	link       = regexp.MustCompile(`\]\(([^)]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInSlug  = regexp.MustCompile(`[^\p{L}\p{N} _-]`)

	// A call begins a line, a pipe's stage or a hint, and ends where the shell or a comment takes over.
	call = regexp.MustCompile(`(?m)(?:^ *|\| |\$\(|(?:next|Run|run): )(?:sudo |bin/)?cdckeep ([^\n#>;)]+)`)
	// A word may be quoted, or bracketed as in a usage line.
	word = regexp.MustCompile(`"[^"]*"|'[^']*'|[^\s\[\]{}"]+`)
)

func TestManualLinksResolve(t *testing.T) {
	linked := map[string]bool{readme: true}
	for _, page := range pages(t) {
		for _, target := range captures(link, inlineCode.ReplaceAllString(prose(t, page), "code")) {
			if strings.Contains(target, "://") {
				continue
			}
			name, anchor, _ := strings.Cut(target, "#")
			path := page
			if name != "" {
				path = filepath.Join(filepath.Dir(page), name)
				linked[path] = true
			}
			if assert.FileExists(t, path, "a link in %s", page) && anchor != "" {
				assert.Contains(t, anchors(t, path), anchor, "%s links to %s", page, target)
			}
		}
	}
	for _, page := range pages(t) {
		assert.True(t, linked[page], "nothing links to %s", page)
	}
}

func TestEveryAlertNamesARunbook(t *testing.T) {
	for _, alert := range strings.Split(readPage(t, docs+"/alerts.yml"), "- alert: ")[1:] {
		match := regexp.MustCompile(`runbook: ([\w/-]+\.md)#?(\S*)`).FindStringSubmatch(alert)
		require.NotNil(t, match, alert)
		assert.Contains(t, append(anchors(t, filepath.Join(docs, match[1])), ""), match[2], alert)
	}
}

func TestManualNamesRealCommandsAndFlags(t *testing.T) {
	root := newApp(nil, nil, nil).root()
	root.InitDefaultCompletionCmd()
	for _, page := range append(pages(t), docs+"/alerts.yml") {
		for _, line := range commandLines(t, root, page) {
			words := word.FindAllString(line, -1)
			if words[0] == "COMMAND" {
				continue
			}
			command, rest, err := root.Find(words)
			if !assert.NoError(t, err, "%s: cdckeep %s", page, line) {
				continue
			}
			for _, arg := range rest {
				if arg == "--" { // another program follows
					break
				}
				if strings.HasPrefix(arg, "-") && arg != "-" {
					assert.True(t, takes(command, arg), "%s: cdckeep %s: no flag %s", page, line, arg)
				} else {
					assert.False(t, command != root && command.HasSubCommands(), "%s: cdckeep %s: no command %s", page, line, arg)
				}
			}
		}
	}
}

func TestManualListsEveryCommand(t *testing.T) {
	page := readPage(t, docs+"/reference/commands.md")
	for _, command := range newApp(nil, nil, nil).root().Commands() {
		if !command.Hidden {
			assert.Regexp(t, "(?m)^\\| [^|]*`"+command.Name()+"[ `]", page)
		}
	}
}

// commandLines returns the arguments of each call in a page. Prose may leave out the program before a flag, as in `restore --at`.
func commandLines(t *testing.T, root *cobra.Command, page string) []string {
	t.Helper()
	code := []string{readPage(t, page)}
	if filepath.Ext(page) == ".md" {
		code = captures(fencedCode, code[0])
		for _, span := range captures(inlineCode, prose(t, page)) {
			span = strings.Join(strings.Fields(span), " ")
			if slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool { return strings.HasPrefix(span, c.Name()+" ") }) &&
				strings.Contains(span, " -") {
				span = "cdckeep " + span
			}
			code = append(code, span)
		}
	}
	lines := captures(call, strings.Join(code, "\n"))
	for i := range lines {
		lines[i], _, _ = strings.Cut(lines[i], " | ")
	}
	return lines
}

func takes(command *cobra.Command, flag string) bool {
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	flag, _, _ = strings.Cut(flag, "=")
	if name, long := strings.CutPrefix(flag, "--"); long {
		return command.Flags().Lookup(name) != nil
	}
	return len(flag) == 2 && command.Flags().ShorthandLookup(flag[1:]) != nil
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, title := range captures(heading, prose(t, page)) {
		names = append(names, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title), ""), " ", "-"))
	}
	return names
}

func pages(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(docs + "/*/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return append(paths, readme)
}

func prose(t *testing.T, page string) string {
	t.Helper()
	return fencedCode.ReplaceAllString(readPage(t, page), "")
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// captures returns the first group of each match.
func captures(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}
