package discover

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	jdbcDriver = regexp.MustCompile(`^jdbc:([a-z0-9-]{1,20}):`)
	// jdbcURL gives the login, the hosts, the database and the options. A password may hold a slash or an @.
	jdbcURL      = regexp.MustCompile(`^jdbc:[a-z]+:((?:[a-z]+:)?)//(?:([^?]*)@)?([^/?]*)/?([^?]*)(?:\?(.*))?$`)
	databaseName = lazyRegexp(`^[\pL\pN_$%.{} +-]*$`)
	// optionList has an @ only in values. Any other is the end of a login that has a question mark.
	optionList = regexp.MustCompile(`^([\w.]*(=[^&]*)?(&|$))*$`)
	identifier = lazyRegexp("^(?:([\\pL\\pN_$]+)|\"([^\".\x00]+)\"|`([^`.\x00]+)`)$")
)

// A database is what a JDBC URL says.
type database struct {
	isPostgres    bool
	address, name string
	login         string
	options       map[string]string // by their names in lower case, with gaps
	expansion
}

var (
	// The names since 3.1 come first. An old one counts only where the new one is absent, in the sink too.
	jdbcURLNames  = []string{"connection.url", "url"}
	sqlStatements = []string{"table.ddl", "table.select", "table.exists", "table.insert", "table.delete"}
)

func jdbcHistorySettings() (names []string) {
	for _, name := range []string{"url", "user", "password"} {
		names = append(names, "jdbc.connection."+name, "jdbc."+name)
	}
	for _, name := range append([]string{"table.name"}, sqlStatements...) {
		names = append(names, "jdbc."+name, "jdbc.schema.history."+name)
	}
	return names
}

func (r *storeReader) readJDBC() {
	r.noun = "table"
	urlKey := r.serverKey(jdbcURLNames...)
	db := r.readDatabase(urlKey)
	oldPrefix, table := "offset.", "debezium_offset_storage"
	if r.role == historyRole {
		oldPrefix, table = "schema.history.", "debezium_database_history"
	}
	schema := ""
	if key := r.key("table.name", oldPrefix+"table.name"); key != "" {
		schema, table = r.readTable(key, db, r.key("table.ddl", oldPrefix+"table.ddl") != "")
	}
	scheme, place := "mysql", cmp.Or(schema, db.name)
	if db.isPostgres {
		if path := db.options["currentschema"]; schema == "" && path != "" {
			first, _, _ := strings.Cut(path, ",")
			if schema = db.identify(first); schema == "" {
				r.fail("store-unknown", "the currentSchema of %s is no plain name", urlKey)
			}
		}
		scheme, place = "postgres", db.name+" "+cmp.Or(schema, "public")
	} else {
		db.name = cmp.Or(db.name, schema)
	}
	if db.name == "" {
		r.fail("store-unknown", "%s names no database", urlKey)
	}
	for _, statement := range sqlStatements {
		if key := r.key(statement, oldPrefix+statement); key != "" {
			r.note("custom-sql", "%s replaces Debezium's SQL, which cdckeep does not follow; check that it keeps Debezium's columns and order, and uses the whole of the table that the config names", key)
		}
	}
	r.noteBorrowed(jdbcURLNames, "connection.url", "connection.password")

	r.location = scheme + "://" + db.address + escapePath("/"+db.name) + "?table=" + escapeOption(strings.TrimPrefix(schema+"."+table, "."))
	r.identity = sameHost(db.address) + " " + place + " " + table
	options := r.tlsOptions(urlKey, db)
	for _, name := range slices.Sorted(maps.Keys(options)) {
		r.options += "&" + name + "=" + strings.ReplaceAll(escapeOption(options[name]), "%2F", "/")
	}
	r.readJDBCLogin(urlKey, db)
}

// readDatabase takes only what has a known place and form, since a password may stand anywhere else in the URL.
func (r *storeReader) readDatabase(key string) (db database) {
	db.expansion = r.expand(key)
	text := strings.TrimSpace(db.text)
	driver, parts := jdbcDriver.FindStringSubmatch(text), jdbcURL.FindStringSubmatch(text)
	port := "3306"
	switch {
	case driver == nil:
		parts = nil
	case driver[1] == "postgresql":
		db.isPostgres, port = true, "5432"
	case driver[1] != "mysql" && driver[1] != "mariadb":
		r.fail("other-store", "its %s is behind the JDBC driver %s, and only postgresql, mysql and mariadb are supported", r.role, driver[1])
	}
	if parts == nil || !optionList.MatchString(parts[5]) {
		if err := db.gapIn(text); err != nil && strings.HasPrefix(text, "\x00") {
			r.fail("unresolved", "%s %v", key, err)
		}
		r.fail("store-unknown", "%s is not of the form jdbc:DRIVER://HOST:PORT/DATABASE?NAME=VALUE", key)
		return db
	}
	if err := db.gapIn(parts[3] + parts[4]); err != nil {
		r.fail("unresolved", "%s %v", key, err)
	}
	if parts[1] != "" || strings.Contains(parts[3], ",") {
		r.fail("other-store", "%s chooses among servers, which is not supported; write the flow by hand, with the primary", key)
	}
	var ok bool
	db.address, ok = r.reach(parts[3], port)
	db.name, _ = url.QueryUnescape(parts[4]) // empty for a bad escape
	if !ok || !databaseName().MatchString(parts[4]) || strings.Contains(db.name, "/") {
		r.fail("store-unknown", "%s has no plain host, port and database", key)
	}
	db.login, db.options = parts[2], map[string]string{}
	for option := range strings.SplitSeq(parts[5], "&") {
		name, text, _ := strings.Cut(option, "=")
		db.options[strings.ToLower(name)] = unescape(text)
	}
	return db
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

// readTable reads a name as the database does, since Debezium puts it into its SQL as it is.
func (r *storeReader) readTable(key string, db database, hasOwnDDL bool) (schema, table string) {
	parts := strings.Split(r.exact(key), ".")
	if r.role == historyRole && len(parts) == 2 {
		r.note("table-name", "Debezium drops the part of %s before the dot from its SQL, so the config does too", key)
		parts = parts[1:]
	}
	for _, part := range parts {
		if schema, table = table, db.identify(part); table == "" || len(parts) > 3 {
			r.fail("store-unknown", "%s is no plain name of a table", key)
		}
	}
	if table != strings.Join(parts, ".") && !hasOwnDDL {
		r.note("table-name", "the database knows the table of %s as %s; Debezium looks for it as written, so it tries to create it again and fails to start", key, table)
	}
	return schema, table
}

// identify returns the name that the database makes of an identifier, or "".
func (db database) identify(text string) string {
	match := identifier().FindStringSubmatch(strings.TrimSpace(text))
	switch {
	case match == nil:
		return ""
	case !db.isPostgres || match[1] == "":
		return match[1] + match[2] + match[3]
	}
	return strings.Map(func(r rune) rune { // PostgreSQL folds no other letters
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, match[1])
}

// readJDBCLogin follows the drivers: PostgreSQL's prefers the URL's options to the settings, and MySQL's the settings.
func (r *storeReader) readJDBCLogin(urlKey string, db database) {
	user, password, _ := strings.Cut(db.login, ":")
	choose := func(name, beforeHost string) given {
		inURL := func(text string) given {
			if text == "" {
				return given{}
			}
			return given{text: db.written(text), what: "the " + name + " in " + urlKey}
		}
		set, option := r.setting(r.key("connection."+name, name)), inURL(db.options[name])
		if db.isPostgres {
			return cmp.Or(option, set, inURL(unescape(beforeHost)))
		}
		return cmp.Or(inURL(unescape(beforeHost)), set, option)
	}
	r.logIn(db.address, choose("user", user), choose("password", password), "JDBC")
	if r.user == nil {
		r.note("store-unknown", "%sconnection.user is not set; add a user to the URL of the %s", r.prefix, r.role)
	}
}
