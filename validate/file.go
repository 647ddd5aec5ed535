package validate

import (
	"bytes"
	"io"
	"strings"
)

// File recognises an offset file, a history, a backup, JSON text or a dump of
// Kafka Connect's offsets topic by its content, and checks it. A failed read becomes a finding.
//
// The name decides the kind only where the content cannot: in a file that is
// empty or all zeros, and invalid whatever it was.
func File(name string, r io.ReaderAt, size int64) Report {
	return Stream(name, io.NewSectionReader(r, 0, size), func(io.Reader) (io.ReaderAt, int64, error) { return r, size, nil })
}

// Stream is [File] for input that can be read only once, and may never end. A
// zip is read from its end, so a zip, and nothing else, is handed to hold to be stored.
func Stream(name string, r io.Reader, hold func(zip io.Reader) (io.ReaderAt, int64, error)) Report {
	report := checkStream(name, r, hold)
	report.File = name
	return report
}

func checkStream(name string, r io.Reader, hold func(io.Reader) (io.ReaderAt, int64, error)) Report {
	kind, head, err := recognizeStream(name, r)
	if err != nil {
		return rejected(kind, err)
	}
	whole := io.MultiReader(bytes.NewReader(head), r)
	switch kind {
	case KindOffset:
		return Offset(head)
	case KindHistory:
		report, err := History(whole)
		if err != nil {
			return rejected(kind, err)
		}
		return report
	case KindDump:
		report, err := checkDump(whole)
		if err != nil {
			return rejected(kind, err)
		}
		if namedAsOffset(name) {
			report.Findings = append(report.Findings, warning(codeOffsetIsDump,
				"this is a dump of a topic under an offset file's name; the connector needs the binary form and would refuse to start from it", hintRestoreDump))
		}
		return report
	case KindBackup:
		held, size, err := hold(io.LimitReader(whole, maxZipSize+1))
		if err != nil {
			return rejected(kind, err)
		}
		return checkZip(held, size)
	case KindJSON:
		return checkJSONFile(name, head)
	default:
		return rejected(kind, unrecognized(head))
	}
}

func namedAsOffset(path string) bool {
	name := baseName(path)
	return strings.HasSuffix(name, ".dat") || strings.HasSuffix(name, ".offsets")
}

func checkJSONFile(path string, data []byte) Report {
	var c collector
	entries := checkPasted(&c, data)
	if namedAsOffset(path) {
		c.add(warning(codeOffsetIsJSON,
			"this is JSON text under an offset file's name; the connector needs the binary form and would refuse to start from it",
			"if a connector reads this file, restore it, then change the position with cdckeep edit"))
	}
	return c.finish(Report{Kind: KindJSON, Entries: entries})
}
