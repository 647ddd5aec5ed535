package validate

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// headSize is enough to recognise any sound file.
const headSize = 4 << 10

// recognizeStream returns what it has read: the start of a zip, a history or a dump, and
// of anything else the whole, or enough to pass its limit.
func recognizeStream(name string, r io.Reader) (kind Kind, head []byte, err error) {
	kind = KindUnknown
	var read bytes.Buffer
	// A history whose first line is damaged shows itself only in a later one.
	for _, size := range []int{headSize, 256 * headSize, maxLineSize + headSize} {
		read.Grow(size - read.Len() + bytes.MinRead)
		if _, err := read.ReadFrom(io.LimitReader(r, int64(size-read.Len()))); err != nil {
			return kind, nil, err
		}
		head = read.Bytes()
		if kind = sniff(head); len(head) < size || kind == KindBackup || kind == KindHistory || kind == KindDump {
			break
		}
	}
	if len(head) == 0 || allZero(head) {
		kind = kindByName(name)
	}
	return kind, head, nil
}

func sniff(data []byte) Kind {
	switch {
	case isZip(data):
		return KindBackup
	case bytes.HasPrefix(data, []byte(streamMagic[:1])), isFence(data), isTextModeCopy(data):
		return KindOffset
	case isOtherFormat(data): // a history may show through a tar archive
		return KindUnknown
	case looksLikeHistory(data):
		return KindHistory
	case looksLikeDump(data):
		return KindDump
	case looksLikeJSON(data):
		return KindJSON
	}
	return KindUnknown
}

// isZip allows one wrong byte in the signature, so that such a zip is reported as damaged.
func isZip(head []byte) bool {
	matching := 0
	for i := range min(len(head), len(zipHeaderSignature)) {
		if head[i] == zipHeaderSignature[i] {
			matching++
		}
	}
	return matching >= len(zipHeaderSignature)-1 || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func kindByName(path string) Kind {
	switch name := baseName(path); {
	case strings.HasSuffix(name, ".zip"):
		return KindBackup
	case strings.Contains(name, "history"):
		return KindHistory
	case strings.Contains(name, "offset"):
		return KindOffset
	}
	return KindUnknown
}

// baseName returns the last element of a path from any system, in lower case.
func baseName(path string) string {
	return strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
}

// otherFormats are what people hand over in place of state, known by a signature at a fixed place.
var otherFormats = []struct {
	at                  int
	signature, is, hint string
}{
	{0, "\x1f\x8b", "compressed with gzip", hintUnpack},
	{0, "7z\xbc\xaf", "a 7-Zip archive", hintUnpack},
	{257, "ustar\x00", "a tar archive", hintUnpack},
	{257, "ustar  \x00", "a tar archive", hintUnpack},
	{0, "rO0AB", "a Java object in base64, as Kubernetes shows an offset file; " + wouldRefuse, "decode it with base64 -d"},
	{0, "\x00\x05\x16\x07", "what macOS keeps about another file", "use the file of the same name with no ._ before it"},
	{0, "<html", webPage, hintWebPage},
	{0, "<!DOCTYPE html", webPage, hintWebPage},
	{0, "<!doctype html", webPage, hintWebPage},
}

const (
	hintSaveAsUTF8 = "save it as UTF-8"
	hintUnpack     = "unpack it and check what it holds"
	webPage        = "a web page, as a proxy or a login sends in place of a reply"
	hintWebPage    = "read it for the reason, then fetch the offsets or the file again"
)

func otherFormat(head []byte) (f Finding, found bool) {
	if bytes.HasPrefix(head, []byte("age-encryption.org/")) || bytes.HasPrefix(head, []byte("-----BEGIN AGE ENCRYPTED")) {
		return failure(codeEncrypted, "the file is encrypted with age, so nothing in it can be checked without its key",
			"decrypt it with age -d -i KEY_FILE -o backup.zip FILE, and check that"), true
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(head[min(format.at, len(head)):], []byte(format.signature)) {
			return failure(codeUnrecognized, "the file is "+format.is, format.hint), true
		}
	}
	if encoding := unreadEncoding(head); encoding != "" {
		return failure(codeUnrecognized, "the file begins as text in "+encoding, hintSaveAsUTF8), true
	}
	return Finding{}, false
}

func isOtherFormat(head []byte) bool {
	_, found := otherFormat(head)
	return found
}

func unrecognized(data []byte) Finding {
	if f, found := otherFormat(data); found {
		return f
	}
	switch {
	case len(data) == 0:
		return failure(codeEmpty,
			"the file is empty (0 bytes); Debezium would silently treat an empty offset file as a first start, and an empty history as missing",
			hintMaybeRacing)
	case allZero(data):
		return failure(codeZeroFilled,
			"the file holds only zero bytes, as a crash or power loss can leave it; as an offset file or a history, Debezium could not load it", hintRestore)
	case len(bytes.TrimFunc(decodeText(data), isBlank)) == 0:
		return failure(codeUnrecognized, "the file holds only blank space", "check that the command or the copy that made it worked")
	}
	return failure(codeUnrecognized,
		fmt.Sprintf("not an offset file, a schema history, a backup, a JSON position or a dump of the offsets topic: it starts with %s", nearby(data, 0)), "check that this is the right file")
}
