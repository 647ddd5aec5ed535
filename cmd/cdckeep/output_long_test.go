package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALongTableLooksLikeAnyOther(t *testing.T) {
	rows := [][]string{{"TIME", "NOTE", "POSITION"}, {"1", "", "two\nlines"}, {"größer als", "DDL, suspect", ""}, {"\xff", "", "last"}}
	var want, got strings.Builder
	found, err := printLongTable(&got, rows[0], func(yield func([]string, error) bool) {
		for _, row := range rows[1:] {
			yield(row, nil)
		}
	})
	require.NoError(t, err)
	(&table{out: &want, rows: rows}).print()
	assert.True(t, found)
	assert.Equal(t, want.String(), got.String())
}
