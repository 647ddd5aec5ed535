package manual

import (
	"encoding/json"
	"errors"
	"math/big"
	"regexp"
	"strings"

	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/source"
	"github.com/cdckeep/cdckeep/validate"
)

// unknownStart is the answer of a server that cannot tell where the connector's log starts.
const unknownStart = "unknown"

// A dialect is how one kind of database names a place in its log. A coordinate is such a name, in one spelling.
type dialect struct {
	query          string
	form           string // completes "this is not ..."
	oldest, newest string // examples

	// parse makes a coordinate of any spelling.
	parse func(text string) (coordinate string, ok bool)
	// parseStart, if set, takes spellings that only the log's start can have.
	parseStart func(text string) (coordinate string, ok bool)
	// locate returns where the connector would start to read, and then any other places that it has seen.
	locate func(position fields) ([]string, error)
	// order is Backward if to does not reach as far as from.
	order func(from, to string) validate.Move

	whyUnknown string // if set, why the query may answer unknownStart
	goneCaveat string // ends the reason for the verdict gone

	skipsAhead   bool // the server takes a position that is too old, and starts later
	partialOrder bool // two coordinates of one log may have no order that we can see
}

var dialects = map[string]*dialect{
	"mysql": &mySQL, "mariadb": &mariaDB, "vitess": &vitess, "postgres": &postgres, "mongodb": &mongoDB, "sqlserver": &sqlServer,
	"db2": &db2, "oracle": &oracle, "oso-oracle": &osoOracle, "informix": &informix, "ibmi": &ibmi,
}

func dialectOf(entry validate.Entry) (*dialect, error) {
	d := dialects[entry.Position().Connector()]
	if d == &mySQL && fieldsOf(entry)["gtids"] == "" {
		return &binlogFiles, nil // the server may well be MariaDB
	}
	if d != nil {
		return d, nil
	}
	return nil, problem.Fail("connector-unknown", "cdckeep does not know which database the position %s is of", entry.Position().Summary()).
		Then("compare it with the source by hand; docs/reference/connectors.md lists the connectors that cdckeep knows")
}

func (d *dialect) parseOldest(text string) (string, bool) {
	if d.whyUnknown != "" && strings.EqualFold(text, unknownStart) {
		return unknownStart, true
	}
	if d.parseStart != nil {
		if coordinate, ok := d.parseStart(text); ok {
			return coordinate, true
		}
	}
	return d.parse(text)
}

// coordinates has at least one element, unless it fails.
func (d *dialect) coordinates(entry validate.Entry) ([]string, error) {
	places, err := d.locate(fieldsOf(entry))
	if err != nil {
		return nil, err
	}
	var coordinates []string
	for i, place := range places {
		if coordinate, ok := d.parse(place); ok && coordinate != "" {
			coordinates = append(coordinates, coordinate)
		} else if i == 0 {
			return nil, errors.New("the position names no place in the log")
		}
	}
	return coordinates, nil
}

// fields are those of a position, as text. A null one is empty.
type fields map[string]string

func fieldsOf(entry validate.Entry) fields {
	var members map[string]json.RawMessage
	_ = source.Decode(entry, &members) // only a JSON object has a dialect
	found := fields{}
	for name, value := range members {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		found[name] = text
	}
	return found
}

// position builds one for validate to order.
func position(members map[string]any) validate.Position {
	text, _ := json.Marshal(members) //nolint:errchkjson // strings and integers always encode
	return validate.Entry{Value: text}.Position()
}

// byField orders coordinates as the positions that hold nothing else.
func byField(name string) func(from, to string) validate.Move {
	return byPosition(func(coordinate string) map[string]any { return map[string]any{name: coordinate} })
}

func byPosition(members func(coordinate string) map[string]any) func(from, to string) validate.Move {
	return func(from, to string) validate.Move { return position(members(from)).MoveTo(position(members(to))) }
}

func incomparable(why string) validate.Move {
	return validate.Move{Direction: validate.Incomparable, Distance: why}
}

var wholeNumber = regexp.MustCompile(`^(?:(\d+|\d{1,3}(?:,\d{3})+)|0[xX]([[:xdigit:]]+))$`)

// parseNumber takes any size, in decimal or after 0x. It refuses 4.7110E+12, which a client has rounded.
func parseNumber(text string) (string, bool) {
	match := wholeNumber.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	number, decimal := new(big.Int).SetString(strings.ReplaceAll(match[1], ",", ""), 10)
	if !decimal {
		number, _ = new(big.Int).SetString(match[2], 16)
	}
	return number.String(), true
}
