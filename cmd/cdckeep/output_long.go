package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"iter"
	"strings"
	"unicode/utf8"
)

// printJSONArray is printJSON for a list that is too long to hold. After an error, what it has begun has no end.
func printJSONArray[T any](a *app, items iter.Seq2[T, error]) error {
	out := bufio.NewWriterSize(a.stdout, 64<<10) // it keeps its first error
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = out.WriteByte('[')
	for item, err := range items {
		if err := cmp.Or(err, encoder.Encode(item)); err != nil {
			return err
		}
		text.Truncate(text.Len() - 1) // its newline
		a.printed = a.printed || text.Len() > out.Available()
		if err := writeWhole(out, text.Bytes()); err != nil {
			return err
		}
		text.Reset()
		text.WriteByte(',')
	}
	a.printed = true
	_, _ = out.WriteString("]\n")
	return out.Flush()
}

// writeWhole never splits the text, since visible would escape the halves of a character.
func writeWhole(out *bufio.Writer, text []byte) error {
	if len(text) > out.Available() {
		_ = out.Flush() // out keeps its first error
	}
	_, err := out.Write(text)
	return err
}

// printLongTable prints what a table would, and reports whether there was a row. It holds none, so it goes through them twice.
func printLongTable(to io.Writer, head []string, rows iter.Seq2[[]string, error]) (found bool, _ error) {
	const gap = 2
	widths := make([]int, len(head)-1)
	measure := func(cells []string) {
		for i := range widths {
			widths[i] = max(widths[i], utf8.RuneCountInString(oneLine(cells[i])))
		}
	}
	measure(head)
	for cells, err := range rows {
		if err != nil {
			return false, err
		}
		measure(cells)
		found = true
	}
	if !found {
		return false, nil
	}

	out := bufio.NewWriterSize(to, 64<<10)
	var line []byte
	write := func(cells []string) error {
		line = line[:0]
		for i, cell := range cells {
			cell = oneLine(cell)
			if line = append(line, cell...); i < len(widths) {
				line = append(line, strings.Repeat(" ", gap+max(0, widths[i]-utf8.RuneCountInString(cell)))...)
			}
		}
		return writeWhole(out, append(bytes.TrimRight(line, " "), '\n'))
	}
	_ = write(head) // out keeps its first error
	for cells, err := range rows {
		if err == nil {
			err = write(cells)
		}
		if err != nil {
			return true, cmp.Or(err, out.Flush())
		}
	}
	return true, out.Flush()
}
