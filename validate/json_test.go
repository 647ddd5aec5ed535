package validate

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everyToken = `{"a":[true,false,null,{},[]], "é\n\u00e9":-0.5e+10,"n":0}`

func TestParserKeepsOrderAndSpans(t *testing.T) {
	const text = "{ \"z\" : 9007199254740993,\n \"a\":\"\\u0041\", \"z\":1.0 }"
	root, fault := parseJSON([]byte(text))
	require.Nil(t, fault)
	var members []string
	for _, member := range root.children {
		members = append(members, text[member.nameAt:member.at+len(member.raw)])
	}
	assert.Equal(t, []string{`"z" : 9007199254740993`, `"a":"\u0041"`, `"z":1.0`}, members)
	assert.Equal(t, "A", root.get("a").text())
	assert.Equal(t, typeFloat, root.get("z").typ)
}

func TestParserKnowsACutAtEveryLength(t *testing.T) {
	for length := range len(everyToken) {
		_, fault := parseJSON([]byte(everyToken[:length]))
		require.NotNil(t, fault, length)
		assert.Equal(t, causeCut, fault.cause, everyToken[:length])
	}
}

func TestPastedMistakesAreNamed(t *testing.T) {
	for _, tc := range []struct {
		text         string
		line, column int
		fix          string
	}{
		{"{\r\n\t\"é\": 1,\r\n}", 2, 8, "remove this comma"},
		{`{“pos”:1}`, 1, 2, "curly"},
		{`{"file”:1,"pos":2}`, 1, 7, "curly"},
		{`{'pos':1}`, 1, 2, "single quotes"},
		{`{\"pos\":1}`, 1, 2, "backslashes"},
		{`{pos:1}`, 1, 2, "double quotes"},
		{`{"a":True}`, 1, 6, "lower case"},
		{"{\"a\":\u00a01}", 1, 6, "plain space"},
		{"{\n// note\n}", 2, 1, "comments"},
		{`{"a":1 "b":2}`, 1, 8, "comma"},
		{`{"a":"C:\data"}`, 1, 9, `\\`},
		{"{\"a\":\"b\n}", 1, 6, `write "b"`},
		{"{\"a\":\"\xe9t\"}", 1, 7, "UTF-8"},
		{`{"a":1}%`, 1, 8, "remove it"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			f := only(t, checkBytes("-", []byte(tc.text)), "error json-syntax")
			assert.Equal(t, []int{tc.line, tc.column}, []int{f.Line, f.Column})
			assert.Contains(t, f.Hint, tc.fix)
		})
	}
}

func TestJSONLimits(t *testing.T) {
	for _, text := range []string{
		strings.Repeat("[", 1<<20),
		"[" + strings.Repeat("0,", maxJSONValues) + "0]",
		"{" + strings.Repeat(" ", maxJSONSize) + "}",
	} {
		_ = only(t, checkBytes("-", []byte(text)), "error limit-exceeded")
	}
}

func FuzzParserAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{everyToken, `-`, `1.`, `1e`, `01`, `"\u12g4"`, "\"\t\"", `[1,]`, `{"a"}`, `nul`, ` 1 `, "1\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, keep := range []int{1, maxJSONDepth} {
			if _, fault := parseJSONTo(text, keep); fault == nil || fault.cause != causeLimit {
				require.Equal(t, json.Valid(text) && utf8.Valid(text), fault == nil)
			}
		}
	})
}
