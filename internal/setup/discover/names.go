package discover

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const maxNameLength = 40 // in characters

var (
	roleWord     = regexp.MustCompile(`^(db|database|schema|sc)?(histor(y|ies))$|^(offsets?|schema|dat)$`)
	genericWords = []string{
		"cdc", "config", "connect", "data", "debezium", "etc", "file", "home", "kafka", "lib", "mnt", "opt",
		"server", "srv", "standalone", "state", "storage", "tmp", "var",
	}
)

// splitWords splits text into lower-case runs of letters and digits.
func splitWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M)
	})
}

func label(text string) string {
	return strings.Join(slices.DeleteFunc(splitWords(text), roleWord.MatchString), "-")
}

// stem is the label of a file's name: orders for orders_offsets.dat and for orders-history.jsonl.
func stem(path string) string {
	name := filepath.Base(path)
	if extension := filepath.Ext(name); !strings.ContainsAny(extension, "0123456789") {
		name = strings.TrimSuffix(name, extension)
	}
	return label(name)
}

func isDistinctive(label string) bool {
	return slices.ContainsFunc(splitWords(label), func(word string) bool {
		return !slices.Contains(genericWords, word) && strings.ContainsFunc(word, unicode.IsLetter)
	})
}

// namesFromPath lists those that a file and its folders suggest.
func namesFromPath(name, dir string) (choices []string) {
	if isDistinctive(name) {
		choices = append(choices, name)
	} else if !strings.ContainsAny(name, "0123456789") {
		name = ""
	}
	for range 4 {
		if folder := label(filepath.Base(dir)); isDistinctive(folder) || strings.ContainsAny(folder, "0123456789") {
			name = strings.TrimSuffix(folder+"-"+name, "-")
			choices = append(choices, name)
		}
		dir = filepath.Dir(dir)
	}
	return choices
}

// nameChoices lists the names that would suit a flow, the best first.
func (d *draft) nameChoices() (choices []string) {
	if d.inServer() {
		u := d.setups[0]
		choices = []string{label(u.topicPrefix), label(u.pod.name), label(u.pod.namespace + "-" + cmp.Or(u.topicPrefix, u.pod.name))}
		choices = append(slices.DeleteFunc(choices, func(name string) bool { return name == "" }), namesFromPath("", u.home())...)
	} else {
		choices = namesFromPath(stem(d.offset.path), filepath.Dir(d.offset.path))
	}
	if prefixes := d.offset.topicPrefixes(); len(prefixes) == 1 && label(prefixes[0]) != "" {
		choices = slices.Insert(choices, min(len(choices), 2), label(prefixes[0]))
	}
	if c := d.container(); c != nil {
		service, project := label(c.Name), label(c.Project.Name)
		choices = append(slices.DeleteFunc([]string{service, project, label(project + "-" + service)}, func(name string) bool { return !isDistinctive(name) }), choices...)
	}
	for i, choice := range choices {
		if runes := []rune(choice); len(runes) > maxNameLength {
			choices[i] = strings.TrimRight(string(runes[:maxNameLength]), "-")
		}
	}
	return append(slices.Compact(choices), "flow")
}

// flowNames gives each flow the first of its choices that no other flow could claim.
func flowNames(drafts []*draft) []string {
	choices := make([][]string, len(drafts))
	claims := map[string]int{}
	for i, d := range drafts {
		choices[i] = d.nameChoices()
		for _, choice := range slices.Compact(slices.Sorted(slices.Values(choices[i]))) {
			claims[choice]++
		}
	}
	names := make([]string, len(drafts))
	for i := range drafts {
		if unique := slices.IndexFunc(choices[i], func(choice string) bool { return claims[choice] == 1 }); unique >= 0 {
			names[i] = choices[i][unique]
			continue
		}
		for n := 1; names[i] == "" || claims[names[i]] > 0; n++ {
			names[i] = choices[i][0] + "-" + strconv.Itoa(n)
		}
		claims[names[i]] = len(drafts) + 1
	}
	return names
}

// lazyRegexp is for a pattern with long counts or Unicode classes, whose compiling would slow the start of every command.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
