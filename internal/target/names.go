package target

import (
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/problem"
)

// checkName admits only the bare name of what looks like an offset file.
func checkName(name string) error {
	if err := checkBare(name); err != nil {
		return err
	}
	switch lower := strings.TrimSuffix(strings.ToLower(name), ".age"); {
	case strings.Contains(lower, "history"):
		return errName(name, "is that of a history, which is never edited", "name the offset file beside it")
	case !strings.Contains(lower, "offset"):
		return errName(name, `lacks "offset"`, "for an offset file of another name, add a flow to the config")
	case strings.HasSuffix(lower, ".zip"), strings.HasSuffix(lower, ".zip.pin"), disk.IsWorking(lower):
		return errName(name, "is that of a backup or a working file", "name a connector's offset file")
	}
	return nil
}

// checkBare is all that is asked of the name of a file which the config calls an offset.
func checkBare(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errName(name, "is blank", "name an offset file")
	case strings.ContainsAny(name, `/\`), strings.Contains(name, ".."):
		return errName(name, "holds a separator or ..", "give the bare name, and any subfolder with %s", problem.Option("dir"))
	case strings.ContainsFunc(name, unicode.IsControl):
		return errName(name, "holds a control character", "rename the file, or add a flow for it")
	}
	return nil
}

func errName(name, why, next string, steps ...any) error {
	return problem.Misuse("bad-file-name", "the file name %q %s", name, why).Then(next, steps...)
}

var offsetWord = regexp.MustCompile(`(?i)offset`)

// historyName returns the path of the history that is named after an offset, as in History.DAT for Offset.DAT.
func historyName(offset string) string {
	dir, name := filepath.Split(offset)
	return dir + offsetWord.ReplaceAllStringFunc(name, func(word string) string {
		switch {
		case word == "OFFSET":
			return "HISTORY"
		case word[0] == 'O':
			return "History"
		}
		return "history"
	})
}

// confine refuses a path that leads out of root, by any symlink on its way.
func confine(path, root string) error {
	realRoot, err := disk.Resolve(root)
	if err != nil {
		return err
	}
	resolved, err := disk.Resolve(path)
	if err != nil {
		return err
	}
	if inside, err := filepath.Rel(realRoot, resolved); err != nil || !filepath.IsLocal(inside) {
		return problem.Misuse("outside-data-folder", "%s leads to %s, outside %s", path, resolved, root).
			Then("only a flow of the config can name a file there")
	}
	return nil
}

// under follows the symlinks of a confined path, but leaves root as the config writes it.
func under(root, path string) string {
	inside, err := filepath.Rel(disk.Identify(root).Path, disk.Identify(path).Path)
	if err != nil {
		return path
	}
	return filepath.Join(root, inside)
}
