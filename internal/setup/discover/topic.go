package discover

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// historySettings reads a connector's settings of its schema history, by their names in any version.
type historySettings map[string]string

// topicSettings hold no secret.
func topicSettings() (wanted []string) {
	for _, prefix := range historyStoreKeys {
		for _, suffix := range []string{"", ".file.filename", ".kafka.topic", ".kafka.bootstrap.servers", ".consumer.security.protocol", ".consumer.sasl.mechanism"} {
			wanted = append(wanted, prefix+suffix)
		}
	}
	return wanted
}

func (h historySettings) get(suffix string) (value string) {
	for _, prefix := range historyStoreKeys {
		value = cmp.Or(value, strings.TrimSpace(h[prefix+suffix]))
	}
	return value
}

var (
	topicName = lazyRegexp(`^[\w.-]{1,249}$`)
	broker    = regexp.MustCompile(`^(?:\w+://)?((?:[\w.-]+|\[[0-9a-f:.]+\]):\d{1,5})$`)
)

// set overrides a setting, unless the value is empty.
func (h historySettings) set(suffix, value string) {
	h[historyStoreKeys[0]+suffix] = cmp.Or(value, h.get(suffix))
}

// brokers returns each as HOST:PORT, and none unless all are plain.
func (h historySettings) brokers() (brokers []string) {
	for server := range strings.SplitSeq(strings.ToLower(h.get(".kafka.bootstrap.servers")), ",") {
		match := broker.FindStringSubmatch(strings.TrimSpace(server))
		if match == nil {
			return nil
		}
		brokers = append(brokers, match[1])
	}
	return brokers
}

// topicURL is empty unless both the topic and its brokers are plain.
func (h historySettings) topicURL() string {
	brokers, topic := h.brokers(), h.get(".kafka.topic")
	if brokers == nil || !topicName().MatchString(topic) {
		return ""
	}
	slices.Sort(brokers)
	return "kafka://" + strings.Join(slices.Compact(brokers), ",") + "/topics/" + topic
}

// access returns the flow's line for its kafka table, which is a comment if it needs a login.
func (h historySettings) access(remarks *notes) string {
	protocol := strings.ToUpper(h.get(".consumer.security.protocol"))
	var keys []string
	if strings.HasSuffix(protocol, "SSL") {
		keys = append(keys, "tls = true")
	}
	if !strings.HasPrefix(protocol, "SASL") {
		if keys == nil {
			return ""
		}
		return "kafka = { tls = true }  # add ca_file, cert_file and key_file as the brokers need"
	}
	mechanism := strings.ToLower(h.get(".consumer.sasl.mechanism"))
	if !slices.Contains([]string{"plain", "scram-sha-256", "scram-sha-512"}, mechanism) {
		mechanism = "plain, scram-sha-256 or scram-sha-512"
	}
	remarks.add("kafka-login", "", "its history's brokers ask for a SASL login, which is not copied; fill in the flow's kafka table")
	keys = append(keys, "sasl = "+quote(mechanism), `user = "USER"`, `password = "{env.KAFKA_PASSWORD}"`)
	return "# kafka = { " + strings.Join(keys, ", ") + " }"
}
