package validate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In each text, ▸ marks the place of the finding.
func TestATypingSlipIsNamedAtItsPlaceWithTheRightFix(t *testing.T) {
	const uuid, otherUUID = "3e11fa47-71ca-11e1-9e33-c80aa9429562", "be11fa47-71ca-11e1-9e33-c80aa9429563"
	for _, tc := range []struct{ text, cause, fix string }{
		{"{\n  \"file\": \"bin.000042▸”,\n  \"pos\": 4\n}", "curly quote", fixCurly},
		{"{\r\n  \"pos\": 4,\r\n  \"file\": \"bin.000042▸”\r\n}", "curly quote", fixCurly},
		{"{\n  \"pos▸”: 4\n}", "curly quote", fixCurly},
		{`{"pos":4,"file":"bin.000042▸”}`, "curly quote", fixCurly},
		{`{"file":"bin.000042▸”, "pos":4}`, "curly quote", fixCurly},
		{`{"note":"it’s▸”, “pos”:4}`, "curly quote", fixCurly},
		{`{"note":"it’s" ▸"pos":4}`, "expected a comma", "write a comma or } here"},
		{"{\n  \"file\": \"bin.000042▸',\n  \"pos\": 4\n}", "closed with '", `replace it with a straight double quote (")`},

		{"{\n  \"file\": ▸\"bin.000042,\n  \"pos\": 4\n}", "no closing quote", `write "bin.000042"`},
		{"{\n  \"file\": ▸\"bin.000042\n}", "no closing quote", `write "bin.000042"`},
		{`{"file":▸"bin.000042,"pos":4}`, "no closing quote", `write "bin.000042"`},
		{`{"pos":4,"file":▸"bin.000042}`, "no closing quote", `write "bin.000042"`},
		{`{▸"pos:4,"file":"bin.000042"}`, "no closing quote", `write "pos"`},
		{`{"file":▸bin.000042","pos":4}`, "neither", `write "bin.000042"`},
		{"{\"gtids\":▸\"" + uuid + ":1-5,\n" + otherUUID + ":1-3\"}", "not closed on its line", "join the lines if the value goes on in the next; otherwise close it with a straight double quote"},
		{`{"pos":4,"file":▸"bin.0000`, "ends inside", fixCut},
		{`{"file":"bin.000042","pos":15▸`, "ends where", fixCut},
		{`{"▸"file"":""bin.000042""}`, "doubled", `write each "" as "`},
		{`{"file":"bin.000042▸"","pos":4}`, "doubled", `write each "" as "`},
		{`{"vgtid":"[{▸"keyspace":"a"}]"}`, "ends the string", `write each quote inside the string as \"`},

		{`{"lsn": ▸0/16E9058}`, "0/16E9058", "write 24023128, which is 0/16E9058 as a number"},
		{"{\n  \"lsn_proc\": ▸A/B374D848 ,\n  \"txId\": 7\n}", "A/B374D848", "write 45960452168, which is A/B374D848 as a number"},
		{`{"offsets":[{"partition":{},"offset":{"lsn_commit":▸16/0}}]}`, "16/0", "write 94489280512, which is 16/0 as a number"},
		{`{"lsn":▸0/16E90G8}`, "0/16E90G8", "write a whole number, with no quotes, point or exponent"},
		{`{"commit_lsn":▸00000027:00000758:0005}`, "neither", `write "00000027:00000758:0005"`},
		{`{"file":▸bin.000042,"pos":4}`, "neither", `write "bin.000042"`},
		{`{"gtids":▸0-1-5,1-2-7,"pos":4}`, "neither", `write "0-1-5,1-2-7"`},
		{`{"gtids":▸` + uuid + `:1,` + otherUUID + `:3}`, "neither", `write "` + uuid + `:1,` + otherUUID + `:3"`},
		{`{"pos":▸1,234,567,"row":1}`, "1,234,567", "write 1234567"},
		{`{"pos":▸1 234}`, "1 234", "write 1234"},
		{`{"pos":▸1,23}`, "1,23", "write a whole number, with no quotes, point or exponent"},
		{`{"pos":▸1547L}`, "1547L", "write 1547"},
		{`{"pos":▸0x1F}`, "0x1F", "write 31, which is 0x1F as a number"},
		{`{"pos":▸0154}`, "0154", "write 154"},
		{`{"own":▸007}`, "007", `write 7 if it is a number, or "007" if it is text`},
		{`{"txId":▸None}`, "None", "write null"},
		{`{"pos":▸,"row":1}`, "no value", "write its value after the colon"},

		{"▸\"file\": \"bin.000042\",\n\"pos\": 4", "no braces", "put { before the first and } after the last"},
		{`  ▸"lsn": 7`, "no braces", "put { before the first and } after the last"},
		{`▸"partition": {"server":"a"}, "offset": {"lsn":7}`, "no braces", "put { before the first and } after the last"},
		{`▸"offsets": [{"partition":{"server":"a"},"offset":{"lsn":7}}]`, "no braces", "put { before the first and } after the last"},
		{`▸"file":"bin.000042","pos":4}`, "no opening brace", "put { before the first"},
		{`{"file":"bin.000042"▸},"pos":4`, "before its last fields", "move it after the last field"},
		{`{"lsn":7} ▸{"lsn":8}`, "second object", "keep the one that you mean; items of Kafka Connect's reply need [ and ] around them"},

		{`{"file":"bin.000042",▸,"pos":4}`, "two commas", "remove this comma"},
		{"{\"pos\":4,\n  ▸,\"row\":1}", "two commas", "remove this comma"},
		{`{▸,"pos":4}`, "before the first", "remove this comma"},
		{`{"pos":▸:4}`, "two colons", "remove this colon"},
		{`{"pos":4▸;"row":1}`, "expected a comma", "replace it with a comma or }"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			text := []byte(strings.Replace(tc.text, "▸", "", 1))
			line, column := locate(text, strings.Index(tc.text, "▸"))
			f := only(t, checkBytes("", text), "error json-syntax")
			assert.Equal(t, []int{line, column}, []int{f.Line, f.Column})
			assert.Contains(t, f.Message, tc.cause)
			assert.Equal(t, tc.fix, f.Hint)

			_, edited := entry(shopKey, binlogValue).Revise(text, false)
			assert.Equal(t, Findings{f}, edited)
			stored := only(t, Offset(offsetOf(string(text))), "error json-syntax")
			assert.Equal(t, tc.fix, stored.Hint)
		})
	}
}

func FuzzExplainedFaultLiesInTheText(f *testing.F) {
	for _, seed := range []string{everyToken, `{"lsn": 0/16E9058}`, `{"a":"b”,"c":1,2 3}`, `"a":{"b":"\`, `{"a":1},"b"`} {
		for length := range len(seed) + 1 {
			f.Add([]byte(seed[:length]))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if _, fault := parseJSON(text); fault != nil {
			fault = fault.explained(text)
			require.LessOrEqual(t, fault.at, len(text))
			require.NotEmpty(t, fault.fix)
		}
	})
}
