package audit

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/cdckeep/cdckeep/internal/disk"
	"github.com/cdckeep/cdckeep/internal/statedir"
)

// Pins have a log of their own, since they take no lock on the state.
const pinsFile = "pinned.jsonl"

// A Pin says who has pinned or unpinned a backup.
type Pin struct {
	Time   time.Time `json:"time"`
	Action string    `json:"action"` // "pin" or "unpin"
	Backup string    `json:"backup"`
	Label  string    `json:"label,omitempty"`
	Who    string    `json:"who"`
}

// AddPin durably records a Pin.
func AddPin(home statedir.Home, pin Pin) error {
	return appendLine(home.Path(pinsFile), line{Format: format, Pin: &pin})
}

// ReadPins returns those that can be read, oldest first.
func ReadPins(home statedir.Home) (pins []Pin) {
	data, _ := disk.ReadFile(home.Path(pinsFile))
	for text := range bytes.Lines(data) {
		var l line
		if json.Unmarshal(text, &l) == nil && l.Pin != nil {
			pins = append(pins, *l.Pin)
		}
	}
	return pins
}

// MovePins gives the log of pins to a flow's new home.
func MovePins(from, to statedir.Home) error {
	for _, pin := range ReadPins(from) {
		if err := AddPin(to, pin); err != nil {
			return err
		}
	}
	return disk.Remove(from.Path(pinsFile))
}
