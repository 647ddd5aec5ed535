package layout

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// TimestampFormat is a checked format for the time in a backup's name. The zero
// value is the default, %Y%m%dT%H%M%SZ.
type TimestampFormat struct {
	pieces []piece
}

// A piece is literal text or one field. Pieces are rendered one by one because
// strftime merges neighbours into a Go layout, where %Y_%e turns into the day
// of the year.
type piece struct {
	text   string // the literal, or the field as the user wrote it
	shows  unit
	render func(time.Time) string // nil for a literal
}

// unit is a set of the things that a field can show.
type unit uint

const (
	year unit = 1 << iota
	weekYear
	month
	week
	day
	yearDay
	weekday
	hour24
	hour12
	minute
	second
	fraction
	epoch
	meridiem
	zoneName

	hour = hour24 | hour12
)

const examples = `use a format such as "%Y%m%dT%H%M%SZ" or "yyyy-MM-dd_HH-mm-ss"`

// ParseTimestampFormat reads a strftime format or, when it has no %, a Java
// one. It refuses a format that would give an unsafe or misleading name.
func ParseTimestampFormat(format string) (TimestampFormat, error) {
	parse := parseJava
	if strings.Contains(format, "%") {
		parse = parseStrftime
	}
	pieces, err := parse(format)
	if err != nil {
		return TimestampFormat{}, err
	}
	if err := checkText(pieces); err != nil {
		return TimestampFormat{}, err
	}
	if err := checkFields(pieces); err != nil {
		return TimestampFormat{}, err
	}
	return TimestampFormat{pieces: pieces}, nil
}

func (f TimestampFormat) render(t time.Time, zone *time.Location) string {
	if t = t.In(f.zoneOr(zone)); len(f.pieces) == 0 {
		return t.Format("20060102T150405Z")
	}
	var out strings.Builder
	for _, p := range f.pieces {
		out.WriteString(p.at(t))
	}
	return out.String()
}

// parse has Go's reference time rendered, which gives its layout. A field that Go lacks fails the way back.
func (f TimestampFormat) parse(stamp string, zone *time.Location) (time.Time, bool) {
	zone = f.zoneOr(zone)
	at, err := time.ParseInLocation(f.render(time.Date(2006, 1, 2, 15, 4, 5, 0, zone), zone), stamp, zone)
	return at.UTC(), err == nil && at.Year() > 0 && f.render(at, zone) == stamp
}

func (f TimestampFormat) zoneOr(zone *time.Location) *time.Location {
	if zone == nil || len(f.pieces) == 0 {
		return time.UTC
	}
	if last := f.pieces[len(f.pieces)-1]; last.render == nil && strings.HasSuffix(last.text, "Z") {
		return time.UTC
	}
	return zone
}

func (p piece) at(t time.Time) string {
	if p.render == nil {
		return p.text
	}
	return p.render(t)
}

// checkText judges what the pieces print, at a time when each is at its longest.
func checkText(pieces []piece) error {
	longest := time.Date(2027, time.September, 29, 22, 48, 59, 999999999, time.FixedZone("+1245", 45900))
	var sample string
	for _, p := range pieces {
		text := p.at(longest)
		if strings.ContainsAny(text, `/\`) {
			return fmt.Errorf("%q puts a path separator in a file name; separate fields with - or _, as in %%Y-%%m-%%d", p.text)
		}
		if strings.ContainsFunc(text, breaksName) {
			return fmt.Errorf("%q puts a control character in a file name; separate fields with - or _", p.text)
		}
		sample += text
	}
	if len(sample) > maxTimestamp {
		return fmt.Errorf("the timestamp takes %d bytes of the file name; shorten it to %d", len(sample), maxTimestamp)
	}
	if IsStandard(sample + automaticSuffix) {
		return fmt.Errorf("a name that ends in %s marks a standard backup; take that out of the format", standardMark)
	}
	return nil
}

// checkFields refuses the slips that give plausible but wrong names.
func checkFields(pieces []piece) error {
	fields := slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool { return p.shows == 0 })
	var all unit
	for _, p := range fields {
		all |= p.shows
	}
	if all&^(meridiem|zoneName) == 0 {
		return errors.New("the format has no date or time field, so every backup would get the same name; " + examples)
	}
	has := func(u unit) bool { return all&u != 0 }
	beside := func(i int, u unit) bool { return i >= 0 && i < len(fields) && fields[i].shows&u != 0 }
	for i, p := range fields {
		switch {
		case p.shows == hour12 && !has(meridiem):
			return p.wrongField("is the 12-hour clock, and without AM/PM 01:00 and 13:00 look the same", "%H", "HH")
		case p.shows == weekYear && !has(week):
			return p.wrongField("is the week-based year, which is wrong around New Year", "%Y", "yyyy")
		case p.shows == yearDay && has(month):
			return p.wrongField("is the day of the year, not of the month", "%d", "dd")
		case p.shows == minute && has(year|day) && !has(month) && !beside(i-1, hour):
			return p.wrongField("is the minute, not the month", "%m", "MM")
		case p.shows == month && !has(minute) && beside(i-1, hour) && !beside(i+1, year|day):
			return p.wrongField("is the month, not the minute", "%M", "mm")
		case p.shows == fraction && !has(second|epoch):
			return p.wrongField("is a fraction of a second, not the second", "%S", "ss")
		case p.shows == epoch && !has(second) && beside(i-1, minute):
			return p.wrongField("counts the seconds since 1970", "%S", "ss")
		}
	}
	return nil
}

// wrongField explains a wrong field and names the right one in the user's style.
func (p piece) wrongField(why, strftimeFix, javaFix string) error {
	if strings.HasPrefix(p.text, "%") {
		return fmt.Errorf("%s %s; use %s", p.text, why, strftimeFix)
	}
	return fmt.Errorf("%s %s; use %s", p.text, why, javaFix)
}
