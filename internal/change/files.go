package change

import (
	"github.com/cdckeep/cdckeep/internal/change/audit"
	"github.com/cdckeep/cdckeep/validate"
)

// A fileIndex finds the files of a backup, which may have thousands.
type fileIndex struct {
	byPath, bySum map[string]validate.ManifestFile
}

func indexFiles(m validate.Manifest) fileIndex {
	index := fileIndex{map[string]validate.ManifestFile{}, map[string]validate.ManifestFile{}}
	for _, file := range m.Files {
		index.byPath[file.Path], index.bySum[file.SHA256] = file, file
	}
	return index
}

// find returns the file with the wanted bytes: the one from the same path, unless the flow has moved since.
func (x fileIndex) find(want audit.File) (validate.ManifestFile, bool) {
	if file := x.byPath[want.Path]; file.SHA256 == want.SHA256 {
		return file, true
	}
	file, found := x.bySum[want.SHA256]
	return file, found
}
