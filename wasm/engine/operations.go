//go:build js && wasm

package main

import (
	"time"

	"github.com/cdckeep/cdckeep/validate"
)

func indent(entry validate.Entry) string { return entry.Position().Indented() }

func sourceTime(entry validate.Entry) *time.Time {
	if at, ok := entry.Position().Time(); ok {
		return &at
	}
	return nil
}

func compare(sides [2]validate.Report) validate.Comparison {
	return validate.Compare(sides[0], sides[1])
}

type edit struct {
	Entry     validate.Entry `json:"entry"`
	Text      string         `json:"text"`
	AsWritten bool           `json:"as_written"`
}

type revision struct {
	Entry    validate.Entry    `json:"entry"`
	Findings validate.Findings `json:"findings"`
	Move     validate.Move     `json:"move"`
}

func revise(e edit) revision {
	revised, findings := e.Entry.Revise([]byte(e.Text), e.AsWritten)
	return revision{
		Entry:    revised,
		Findings: append(validate.Findings{}, findings...),
		Move:     e.Entry.Position().MoveTo(revised.Position()),
	}
}

type encoded struct {
	Data []byte `json:"data"`
	// Report is on Data, read back as the command line would read it.
	Report validate.Report `json:"report"`
}

func encode(entries []validate.Entry) encoded {
	data := validate.EncodeOffset(entries)
	return encoded{Data: data, Report: validate.Offset(data)}
}
