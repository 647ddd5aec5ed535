package layout_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cdckeep/cdckeep/layout"
)

var (
	moment = time.Date(2027, time.March, 4, 13, 5, 9, 123456789, time.UTC)
	india  = time.FixedZone("IST", 19800)
)

func TestNames(t *testing.T) {
	names := layout.NewNames("orders", "/srv/offsets.dat", layout.TimestampFormat{}, india)
	const base = "orders_offsets_20270304T130509Z"

	assert.Equal(t, base+".zip", names.Automatic(moment, []string{base + "_standard.zip", base + ".zip.pin"}))
	assert.Equal(t, base+"_2.zip", names.Automatic(moment, []string{strings.ToUpper(base + ".zip")}))
	assert.Equal(t, base+"_11.zip", names.Automatic(moment, []string{base + "_10.zip", base + "_9.zip"}), "pruned names stay unused")
	assert.Equal(t, base+"_4294967297.zip", names.Automatic(moment, []string{base + "_4294967295.zip", base + "_4294967296.zip"}))
	assert.Equal(t, base+"_standard.zip", names.Standard(moment, []string{base + ".zip"}))
	assert.Equal(t, base+"_3_standard.zip", names.Standard(moment, []string{base + "_2_standard.zip"}))
	assert.Equal(t, "a-b_.offsets_20270304T130509Z.zip", names.For("a/b", "/x/.offsets").Automatic(moment, nil))

	assert.True(t, names.Matches("orders_offsets_anything.ZIP"))
	assert.True(t, names.Bears("orders_offsets_anything.ZIP"), "the released name")
	assert.False(t, names.Matches(base+".zip.pin"))
	assert.False(t, names.Matches("orders_eu_offsets_1.zip"))
}

func TestLongNamesStayApart(t *testing.T) {
	long := strings.Repeat("é", 100)
	one := layout.NewNames(long+"1", "o.dat", layout.TimestampFormat{}, nil)
	assert.False(t, one.For(long+"2", "o.dat").Matches(one.Automatic(moment, nil)))
}

func TestNamesAreSafeAndNeverCollide(t *testing.T) {
	formats := []string{"%Y", "%F", "%Y_%-d", "%c", "%s" + strings.Repeat("x", 54)}
	rapid.Check(t, func(t *rapid.T) {
		format, err := layout.ParseTimestampFormat(rapid.SampledFrom(formats).Draw(t, "format"))
		require.NoError(t, err)
		text := rapid.StringN(1, 150, -1)
		names := layout.NewNames(text.Draw(t, "flow"), text.Draw(t, "offset"), format, nil)
		var taken []string
		for _, standard := range rapid.SliceOfN(rapid.Bool(), 1, 12).Draw(t, "kinds") {
			name := names.Automatic(moment, taken)
			if standard {
				name = names.Standard(moment, taken)
			}
			require.NotContains(t, taken, name)
			require.Equal(t, standard, layout.IsStandard(name))
			require.Less(t, len(name), 200)
			require.True(t, names.Matches(name) && utf8.ValidString(name) && !strings.ContainsAny(name, "/\\\x00\n"), name)
			taken = append(taken, name)
		}
	})
}

func TestTimestampFormats(t *testing.T) {
	for text, want := range map[string]string{
		"%Y%m%dT%H%M%SZ":            "20270304T130509Z",
		"%Y%m%d-%H%M%S":             "20270304-183509",
		"%F_%H%M%Z":                 "2027-03-04_1835IST",
		"%F":                        "2027-03-04",
		"%Y_%e":                     "2027_ 4",
		"Jan2_%Y%%":                 "Jan2_2027%",
		"%Y%j":                      "2027063",
		"%G-W%V":                    "2027-W09",
		"%-d.%-m.%y %I%M%p":         "4.3.27 0635PM",
		"%H%M%S.%L":                 "183509.123",
		"%s.%f":                     "1804165509.123456",
		"yyyyMMddHHmmss":            "20270304183509",
		"yyyy-MM-dd_HH-mm-ss.SSS":   "2027-03-04_18-35-09.123",
		"yyyyMMdd'T'HHmmss'Z'":      "20270304T130509Z",
		"yyyyMMddTHHmmssZ":          "20270304T183509+0530",
		"yyyyMMddHHmmXXX":           "202703041835+05:30",
		"EEE d MMM yy h a":          "Thu 4 Mar 27 6 PM",
		"yyyy_d 'o''clock' '' HH 时": "2027_4 o'clock ' 18 时",
	} {
		format, err := layout.ParseTimestampFormat(text)
		require.NoError(t, err, text)
		names := layout.NewNames("x", "y", format, india).For("f", "o.dat")
		assert.Equal(t, "f_o_"+want+".zip", names.Automatic(moment, nil), text)
	}
}

func TestTimestampTraps(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "no date or time field",
		"backup":                       "no date or time field",
		"'backup'":                     "no date or time field",
		"20060102T150405Z":             "no date or time field",
		"%%%z":                         "no date or time field",
		"%D":                           "path separator",
		"%x":                           "path separator",
		"yyyy/MM/dd":                   "path separator",
		`%Y\%m`:                        "path separator",
		"%F%n":                         "control character",
		"%F%t":                         "control character",
		"%F_%I%M":                      "use %H",
		"yyyyMMdd_hhmm":                "use HH",
		"yyyyMMdd_kkmm":                "use HH",
		"YYYY-MM-dd":                   "use yyyy",
		"%G%m%d":                       "use %Y",
		"yyyy-MM-DD":                   "use dd",
		"yyyy-MM-DDD":                  "use dd",
		"yyyy-mm-dd":                   "use MM",
		"%Y%M%d_%H%M":                  "use %m",
		"yyyyMMdd_HHMMss":              "use mm",
		"yyyyMMddHHmmSS":               "use ss",
		"yyyyMMddHHmmSSS":              "use ss",
		"%F_%H%M%s":                    "use %S",
		"%Y-MM-dd":                     "mixes strftime",
		"%Y%":                          "stray %",
		"%Y%Q":                         `"%Q" is not a strftime field`,
		"%Y%é":                         `"%é" is not a strftime field`,
		"yyyy'T":                       "not closed",
		"%F_Standard":                  "marks a standard backup",
		"%F" + strings.Repeat("x", 60): "shorten it",
	} {
		_, err := layout.ParseTimestampFormat(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestANameGivesBackItsTime(t *testing.T) {
	damaged := moment.Add(90 * time.Hour)
	for format, precision := range map[string]time.Duration{"%Y%m%dT%H%M%SZ": time.Second, "dd-MM-yyyy_HH-mm-ss": time.Second, "%Y-%m-%d_%I%M%p": time.Minute, "%s": 0, "%H%M%S": 0} {
		parsed, err := layout.ParseTimestampFormat(format)
		require.NoError(t, err)
		names := layout.NewNames("orders", "offset.dat", parsed, india)
		first := names.Automatic(moment, nil)
		want := damaged
		if precision > 0 {
			want = moment.Truncate(precision)
		}
		for _, name := range []string{first, names.Automatic(moment, []string{first}), names.Standard(moment, nil)} {
			assert.Equal(t, want, names.Time(name, damaged), name)
			assert.Equal(t, moment, names.Time(name, moment), "a guess that agrees is more exact")
		}
		assert.Equal(t, damaged, names.Time("orders_offset_copy.zip", damaged))
	}
}
