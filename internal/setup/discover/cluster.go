package discover

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/tlsfiles"
	"github.com/cdckeep/cdckeep/validate"
)

// A Login is how to get into a Kafka Connect cluster. It names the variables that hold its secrets.
type Login struct {
	User, PasswordEnv, TokenEnv string
	tlsfiles.Files
}

// A Lister returns the connectors at a worker's URL, with the wanted settings. With no user, secret is a bearer token.
type Lister func(ctx context.Context, worker, user, secret string, files tlsfiles.Files, wanted []string) ([]flow.ListedConnector, error)

// Cluster asks a Kafka Connect cluster for its connectors, and returns a flow for each.
func Cluster(ctx context.Context, location string, login Login, isMode SnapshotModes, list Lister) (Result, error) {
	worker, err := workerURL(location)
	if err != nil {
		return Result{}, err
	}
	secret, err := login.secret()
	if err != nil {
		return Result{}, err
	}
	connectors, err := list(ctx, worker, login.User, secret, login.Files, wantedSettings())
	if err != nil {
		return Result{}, err
	}

	result := Result{Flows: []Flow{}, Notes: []Note{}, login: &login}
	topicUsers := map[string]int{}
	setups := make([]*setup, len(connectors))
	for i, c := range connectors {
		topicUsers[historySettings(c.Settings).topicURL()]++
		setups[i] = connectorSetup(c)
	}
	users := usersAmong(setups)
	for i, name := range connectorFlowNames(connectors) {
		f, remarks := connectorFlow(connectors[i], topicUsers)
		remarks.include(setups[i].notes...)
		if history := setups[i].historyServer; history != nil && users.admitHistory(history, setups[i:i+1], nil, &remarks) {
			f.takeStores([]*serverStore{history}, &remarks)
		}
		f.SnapshotMode = isMode.check(connectors[i].Settings["snapshot.mode"], "", &remarks)
		f.Name, f.Offset = name, "connect+"+worker+"/connectors/"+url.PathEscape(connectors[i].Name)
		result.Flows = append(result.Flows, f)
		result.Notes = append(result.Notes, remarks.of(name)...)
	}
	result.nameVariables()
	return result, nil
}

// wantedSettings are all that is taken from a connector's config. Of a store's password, only the variable that it names is shown.
func wantedSettings() []string {
	wanted := append(topicSettings(), "connector.class", "snapshot.mode")
	for _, prefix := range historyStoreKeys {
		for _, name := range slices.Concat(redisSettings, jdbcHistorySettings(), s3Settings) {
			wanted = append(wanted, prefix+"."+name)
		}
	}
	return wanted
}

// connectorSetup has the connector's history, if that is in Redis, a table or S3.
func connectorSetup(c flow.ListedConnector) *setup {
	u := &setup{kind: connectorKind, name: c.Name, values: c.Settings}
	if kind := storeOf(historySettings(c.Settings).get(""), historyRole); kind.read != nil && !validate.ClassKeepsNoHistory(c.Settings["connector.class"]) {
		u.readHistoryServer(kind)
	}
	return u
}

// workerURL quotes nothing in its errors, since the URL may hold a password.
func workerURL(location string) (string, error) {
	text, marked := strings.CutPrefix(location, "connect+")
	if strings.Contains(text, "@") {
		return "", problem.Misuse("usage", "the URL holds a user or a secret, and URLs are shown").Then("give them with --user and --password-env")
	}
	u, err := url.Parse(text)
	if err != nil || !marked || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		strings.ContainsAny(text, "?#{}") || strings.Contains(u.Path, "/connectors/") {
		return "", problem.Misuse("usage", "not the URL of a Kafka Connect cluster").Then("write connect+https://HOST:PORT or connect+http://HOST:PORT")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host) + strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/connectors"), nil
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (l Login) secret() (string, error) {
	variable := cmp.Or(l.PasswordEnv, l.TokenEnv)
	if variable == "" {
		return "", nil
	}
	if value := os.Getenv(variable); value != "" && variableName.MatchString(variable) {
		return value, nil
	}
	// What was given in place of a name may be the secret itself.
	return "", problem.Misuse("usage", "the environment variable named for the password or token is not set").
		Then("export the secret, and give only the variable's name, with no $")
}

// connectorFlowNames keeps each name that can stand as it is, and fits the others around them.
func connectorFlowNames(connectors []flow.ListedConnector) []string {
	names, taken := make([]string, len(connectors)), map[string]bool{}
	for i, c := range connectors {
		if fitName().MatchString(c.Name) {
			names[i], taken[c.Name] = c.Name, true
		}
	}
	for i, c := range connectors {
		if names[i] != "" {
			continue
		}
		base := cmp.Or(fmt.Sprintf("%.*s", maxNameLength, strings.Join(splitWords(c.Name), "-")), "flow")
		names[i] = base
		for n := 2; taken[names[i]]; n++ {
			names[i] = base + "-" + strconv.Itoa(n)
		}
		taken[names[i]] = true
	}
	return names
}

var fitName = lazyRegexp(`^\w[\w.-]{0,199}$`)

func connectorFlow(c flow.ListedConnector, topicUsers map[string]int) (f Flow, remarks notes) {
	f = Flow{Histories: []string{}, Connectors: []string{}, Properties: []string{}, class: c.Settings["connector.class"], ownGuard: true}

	history := historySettings(c.Settings)
	const offsetsOnly = "; until the flow names its history, backups will hold offsets only"
	kind := storeOf(history.get(""), historyRole)
	switch topic := history.topicURL(); {
	case validate.ClassKeepsNoHistory(f.class), kind.read != nil:
	case kind.label != "" && !strings.EqualFold(kind.label, "Kafka"):
		remarks.add("other-store", "", "keeps its schema history in a %s store, which is not supported, so backups will hold offsets only", kind.label)
	case history.get(".kafka.topic") == "" || strings.HasSuffix(history.get(""), "FileSchemaHistory"):
		if history.get(".file.filename") != "" {
			remarks.add("other-store", "", "keeps its schema history in a file on a worker"+offsetsOnly)
		}
	case topic == "":
		remarks.add("unresolved", "", "its history's topic or brokers are not written out, as when a config provider holds them"+offsetsOnly)
	case topicUsers[topic] > 1:
		remarks.add("shared-history", topic, "is named by several connectors, and a reset of one would delete it"+offsetsOnly)
	default:
		f.Histories = []string{topic}
		f.kafka = history.access(&remarks)
	}
	return f, remarks
}
