package validate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// binlogEntry gives an entry of Kafka Connect's reply if name is empty.
func binlogEntry(name, server string, pos int) Entry {
	return Entry{
		Key:   fmt.Appendf(nil, `[%q,{"server":%q}]`, name, server),
		Value: fmt.Appendf(nil, `{"file":"binlog.000001","pos":%d}`, pos),
	}
}

func reportOf(entries ...Entry) Report { return Report{Valid: true, Entries: entries} }

func TestLoneEntriesAlwaysPair(t *testing.T) {
	for name, tc := range map[string]struct {
		to        Entry
		invalid   bool
		direction Direction
		rekeyed   bool
	}{
		"the same key":           {to: binlogEntry("orders", "a", 900), direction: Forward},
		"a reply":                {to: binlogEntry("", "a", 900), direction: Forward},
		"a bare position":        {to: Entry{Value: binlogEntry("", "", 900).Value}, direction: Forward},
		"a renamed connector":    {to: binlogEntry("renamed", "a", 900), direction: Forward, rekeyed: true},
		"another server's reply": {to: binlogEntry("", "b", 900), direction: Incomparable, rekeyed: true},
		"another server's file":  {to: binlogEntry("orders", "b", 900), direction: Incomparable, rekeyed: true},
		"an invalid side":        {to: binlogEntry("orders", "a", 900), invalid: true, direction: Incomparable},
	} {
		t.Run(name, func(t *testing.T) {
			changed := Compare(reportOf(binlogEntry("orders", "a", 4)), Report{Valid: !tc.invalid, Entries: []Entry{tc.to}}).Changed
			require.Len(t, changed, 1)
			assert.Equal(t, tc.direction, changed[0].Move.Direction)
			assert.Equal(t, tc.rekeyed, changed[0].Rekeyed)
			assert.Len(t, changed[0].Move.Fields, 1)
		})
	}
}

func TestAnEntryThatSeveralCouldMatchIsAChoice(t *testing.T) {
	file := reportOf(binlogEntry("old", "a", 4), binlogEntry("new", "a", 900))
	for _, pasted := range []Entry{binlogEntry("", "a", 500), {Value: binlogEntry("", "", 500).Value}} {
		result := Compare(file, reportOf(pasted))
		require.Len(t, result.Choices, 1)
		require.Len(t, result.Choices[0], 2)
		assert.Equal(t, Forward, result.Choices[0][0].Move.Direction)
		assert.Equal(t, Backward, result.Choices[0][1].Move.Direction)
		assert.Empty(t, result.Unmatched)
		assert.Len(t, Compare(reportOf(pasted), file).Choices, 1)
	}
}

func TestDifferencesAreApartFromWhatIsTheSame(t *testing.T) {
	var from, to []Entry
	for n := range 300 {
		from, to = append(from, binlogEntry("orders", fmt.Sprint(n), 4)), append(to, binlogEntry("orders", fmt.Sprint(n), 4))
	}
	to[250] = binlogEntry("orders", "250", 900)
	result := Compare(reportOf(from...), reportOf(append(to, binlogEntry("added", "a", 4))...))
	require.Len(t, result.Changed, 1)
	assert.Equal(t, &to[250], result.Changed[0].To)
	require.Len(t, result.Unmatched, 1)
	assert.Nil(t, result.Unmatched[0].From)
	assert.Len(t, result.Same, 299)
}

func TestUnreadableValuesAreNotTheSame(t *testing.T) {
	result := Compare(Offset(offsetOf("{1")), Offset(offsetOf("{2")))
	assert.Len(t, result.Changed, 1)
}
