package validate

import (
	"bytes"
	"encoding/json"
	"strings"
)

// DecodeJSON returns JSON as UTF-8, from an encoding that [File] takes. The
// error is a [Finding] that says where and why the text is not JSON.
func DecodeJSON(data []byte) ([]byte, error) {
	text, _, err := parsePasted(data)
	return text, err
}

// parsePasted reads JSON as people copy and save it. Lines and columns count
// in the text that it returns. The error is a Finding.
func parsePasted(data []byte) (text []byte, root *node, err error) {
	if len(data) > maxJSONSize {
		return nil, nil, overLimit("the JSON is larger than %d MiB", maxJSONSize>>20)
	}
	if encoding := unreadEncoding(data); encoding != "" {
		return nil, nil, failure(codeJSONSyntax, "the text is in "+encoding, hintSaveAsUTF8)
	}
	text = decodeText(data)
	fault := prefixFault(text)
	if fault == nil {
		if root, fault = parseJSON(text); fault == nil {
			return text, root, nil
		}
		fault = pastedFault(text, fault)
	}
	f := fault.finding("")
	f.Line, f.Column = locate(text, fault.at)
	return nil, nil, f
}

// looksLikeJSON reports whether data opens as an object or an array, or with
// what is often copied along with one.
func looksLikeJSON(data []byte) bool {
	text := decodeText(data[:min(len(data), headSize)])
	text = bytes.TrimLeftFunc(text, isBlank)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[') || prefixFault(text) != nil
}

// checkPasted checks one position, or offsets from Kafka Connect's reply.
func checkPasted(c *collector, data []byte) []Entry {
	text, root, err := parsePasted(data)
	var items []*node
	if err == nil {
		items, err = connectItems(root)
	}
	switch {
	case err != nil:
		c.add(asFinding(err))
		return nil
	case items != nil:
		return checkConnectItems(c, text, items)
	}
	newPosition(text, root, nil).check(c)
	return []Entry{{Value: root.raw}}
}

// prefixFault names what was copied along in front of a JSON object.
func prefixFault(text []byte) *jsonFault {
	rest := bytes.TrimLeft(text, jsonSpace)
	before, inside, found := strings.Cut(string(rest[:min(len(rest), headSize)]), "{")
	fault := &jsonFault{at: len(text) - len(rest), fix: "keep only the text from the first { to the last }"}
	value, named := afterName(rest)
	switch {
	case named && isLoneObject(value):
		fault.problem = "a member's name comes before it"
	case named:
		return missingBraces(text)
	case !found:
		return nil
	case before == "" && strings.HasPrefix(inside, `\rtf`):
		fault.problem, fault.fix = "it was saved as rich text, as TextEdit and WordPad do", "save it as plain text"
	case strings.HasPrefix(before, "\x1b["):
		fault.problem, fault.fix = "it holds a terminal's colour codes", "print it again without colour, as with jq -M"
	case !strings.HasPrefix(strings.TrimLeft(inside, jsonSpace+`\`), `"`):
		return nil
	case before == "ï»¿":
		fault.problem = "a byte order mark comes before it, which an editor has saved as three letters"
	case strings.HasPrefix(before, "% Total"):
		fault.problem, fault.fix = "curl's progress meter comes before it", fault.fix+", or fetch it again with curl -s"
	case strings.Contains(before, "curl ") && !json.Valid(text):
		fault.problem = "the command that fetched it comes before it"
	case strings.HasPrefix(before, "HTTP/"):
		fault.problem = "HTTP headers come before it"
	case strings.HasPrefix(before, "```"):
		fault.problem = "it is inside a Markdown code fence"
	case strings.HasPrefix(before, "//"), strings.HasPrefix(before, "/*"):
		fault.problem = "a comment comes before it"
	case before == `"` && strings.HasPrefix(inside, `\`):
		fault.problem, fault.fix = "it is written as a string", `remove the outer quotes, and the backslash of each \"`
	case consistsOf(before, "\"'`"+curlyQuotes):
		fault.problem = "it is inside quotes"
	default:
		return nil
	}
	return fault
}

// isLoneObject reports whether text starts with an object that no further member follows.
func isLoneObject(text []byte) bool {
	end, fault := skipJSON(text, 0)
	return hasAt(text, 0, "{") && (fault != nil || !bytes.Contains(text[end:], []byte(":")))
}

// pastedFault rewords the parser's fault where the text is a position in another notation.
func pastedFault(text []byte, fault *jsonFault) *jsonFault {
	before := bytes.Trim(text[:fault.at], jsonSpace)
	name, _, assigns := bytes.Cut(text[fault.at:], []byte("="))
	switch {
	case fault.cause == causeTrailing && parseKey(before).root != nil && bytes.IndexByte(text[fault.at:], '{') >= 0:
		return &jsonFault{problem: "an entry's key comes before the position, as Kafka's consumers print it", fix: "keep only the object after the key"}
	case string(before) == "{" && assigns && consistsOf(string(bytes.ToLower(name)), "abcdefghijklmnopqrstuvwxyz_."):
		return &jsonFault{at: fault.at, problem: "it is a map as Java prints one in a log", fix: `write each name=value as "name":value, with text in double quotes`}
	}
	return fault.explained(text)
}
