package validate

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cdckeep/cdckeep/internal/words"
)

const (
	byteOrderMark = "\xef\xbb\xbf"
	jsonSpace     = " \t\r\n"
	hexDigits     = "0123456789abcdefABCDEF"
)

// locate turns a byte offset into a line and a column of characters.
func locate(text []byte, at int) (line, column int) {
	before := text[:at]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return bytes.Count(before, []byte("\n")) + 1, utf8.RuneCount(before[lineStart:]) + 1
}

// isBlank is true of spaces, and of the characters with no shape that copied text picks up.
func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// excerpt makes text from a file short and safe enough to go in a message.
func excerpt(s string) string {
	const width = 80
	count := 0
	for i := range s {
		if count++; count > width {
			return words.Printable(s[:i]) + "..."
		}
	}
	return words.Printable(s)
}

// replaced applies pairs of old and new text in turn. A strings.Replacer would add 10 kB to the page's engine.
func replaced(s string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		s = strings.ReplaceAll(s, pairs[i], pairs[i+1])
	}
	return s
}

func quoted(s string) string { return `"` + excerpt(s) + `"` }

func consistsOf(s, alphabet string) bool { return s != "" && strings.Trim(s, alphabet) == "" }

func isDecimal(s string) bool { return consistsOf(s, "0123456789") }

func isHex(s string) bool { return consistsOf(s, hexDigits) }

func allZero(data []byte) bool { return len(data) > 0 && len(bytes.TrimLeft(data, "\x00")) == 0 }
