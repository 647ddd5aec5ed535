package discover

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/validate"
)

const (
	maxPropertiesSize = 1 << 20
	maxFaults         = 10 // noted for one file
)

var (
	surrogatePair = regexp.MustCompile(`\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})`)
	lineNumber    = regexp.MustCompile(`^properties: Line (\d+)`)
	commentLine   = regexp.MustCompile(`(?m)^[ \t]*[#!][^\x00\r\n]+`)
	markedSetting = regexp.MustCompile(`^\x{feff}[ \t]*[^\s#!]`)
)

// fileTraits are how a file was saved, as far as Java would read it otherwise than it was meant.
type fileTraits struct {
	faults []string
	// text tells a character that is written out from one that is escaped. It is empty for UTF-16, where none survives.
	text string
}

// parseSettings returns the settings as they were meant, whichever editor saved them. Its errors quote nothing.
func parseSettings(data []byte, text string) (settings, fileTraits, error) {
	traits := fileTraits{text: text}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		traits = fileTraits{faults: []string{"is UTF-16, in which Debezium and Kafka Connect would find no settings; save it as UTF-8 with no byte order mark"}}
	} else if markedSetting.Match(data) {
		traits.faults = []string{"begins with a byte order mark, so Debezium and Kafka Connect would miss its first setting; save it without one"}
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	loaded, err := loader.LoadBytes([]byte(joinSurrogates(text) + "\n\n"))
	if err != nil {
		if line := lineNumber.FindStringSubmatch(err.Error()); line != nil {
			return nil, traits, fmt.Errorf(`line %s has no key, or a bad \u escape`, line[1])
		}
		return nil, traits, errors.New("it is not in .properties syntax")
	}
	values := settings{}
	for _, key := range loaded.Keys() {
		meant := strings.TrimFunc(key, func(r rune) bool { return !unicode.IsPrint(r) })
		if meant != key && plainName().MatchString(meant) && len(traits.faults) < maxFaults {
			traits.faults = append(traits.faults, meant+" has a non-breaking space or other invisible character beside it, so Java would not find that key; retype the line")
		}
		if meant != "" {
			values[meant], _ = loaded.Get(key)
		}
	}
	return values, traits, nil
}

func readSmall(path string) ([]byte, error) {
	file, _, err := disk.OpenRegular(path, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPropertiesSize+1))
	if len(data) > maxPropertiesSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxPropertiesSize>>20)
	}
	return data, err
}

// readText returns a small file as it is stored, and as text.
func readText(path string) (data []byte, text string, err error) {
	if data, err = readSmall(path); err != nil {
		return nil, "", err
	}
	// Latin-1 is Connect's own encoding, and does no harm in a comment.
	if err := validate.CheckText(commentLine.ReplaceAll(data, []byte("#"))); err != nil {
		return nil, "", fmt.Errorf(`%w; save it as UTF-8, with accents as \u escapes in a .properties file`, err)
	}
	return data, string(validate.DecodeText(data)), nil
}

// latin1 returns what Kafka Connect makes of text in UTF-8.
func latin1(raw string) string {
	text, _ := charmap.ISO8859_1.NewDecoder().String(raw) // every byte is a character
	return text
}

// misreading says what a host would make of the accents in a value, if not what was meant.
// Debezium Server reads UTF-8, and how an application that embeds the engine reads its file is its own affair.
func (s fileTraits) misreading(value string, kind setupKind) string {
	first := strings.IndexFunc(value, func(r rune) bool { return r > unicode.MaxASCII })
	if first < 0 || kind == engineKind || kind == serverKind {
		return ""
	}
	r, _ := utf8.DecodeRuneInString(value[first:])
	if !strings.ContainsRune(s.text, r) {
		return ""
	}
	return fmt.Sprintf(`has %c in UTF-8, but Kafka Connect reads Latin-1, so the connector uses another name; a \u escape is read alike by all, but move any file that it has written before you change the line`, r)
}

// joinSurrogates corrects the parser, which takes each half of an escaped pair for a character of its own.
func joinSurrogates(text string) string {
	return surrogatePair.ReplaceAllStringFunc(text, func(pair string) string {
		high, _ := strconv.ParseUint(pair[2:6], 16, 16)
		low, _ := strconv.ParseUint(pair[8:], 16, 16)
		return string(utf16.DecodeRune(rune(high), rune(low)))
	})
}
