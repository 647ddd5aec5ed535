package main

import (
	"iter"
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

func TestALongListingKeepsEveryCharacterWhole(t *testing.T) {
	const count = 5000
	item := strings.Repeat("語", 33)
	var table, list strings.Builder
	_, err := printLongTable(visible{&table}, []string{item}, repeated([]string{item}, count-1))
	require.NoError(t, err)
	require.NoError(t, printJSONArray(&app{stdout: visible{&list}}, repeated(item, count)))
	assert.Equal(t, count, strings.Count(table.String(), item))
	assert.Equal(t, count, strings.Count(list.String(), item))
}

func repeated[T any](item T, count int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for range count {
			yield(item, nil)
		}
	}
}
