package discover

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	namespaceName = lazyRegexp(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	configMapName = lazyRegexp(`^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$`)
	// Debezium joins the parts of an offset's key with dots, dashes and underscores, and splits it at each of them.
	mangledPart = regexp.MustCompile(`[^[:alnum:], ]`)
)

func (r *storeReader) readConfigMap() {
	u := r.setup
	r.noun = "ConfigMap"
	key := r.serverKey("name")
	name := r.exact(key)
	if !configMapName().MatchString(name) {
		r.fail("store-unknown", "%s is no name that a ConfigMap can have", key)
	}
	// The connector's Kubernetes client prefers this variable to the namespace of its pod.
	namespace, _, _ := u.values.expand(u.values["KUBERNETES_NAMESPACE"], true)
	if namespace = cmp.Or(namespace, u.pod.namespace); !namespaceName().MatchString(namespace) {
		namespace = "default"
		r.note("namespace-unknown", "the namespace of its ConfigMap is unknown, as no manifest names that of its pod; assumed default, so correct the offset if it runs in another")
	}
	r.location = "configmap://" + namespace + "/" + name

	const mangled = "its %s, so a ConfigMap mangles the offset's key, and the connector does not find its position after a restart; move the offset to another store"
	switch {
	case mangledPart.MatchString(u.topicPrefix):
		r.note("configmap-key-mangled", mangled, "topic.prefix has more than letters and digits")
	case mangledPart.MatchString(u.peek("database.names")):
		r.note("configmap-key-mangled", mangled, "database.names have more than letters and digits")
	case u.kind == engineKind && strings.Contains(u.name, "."):
		r.note("configmap-key-mangled", mangled, "name has a dot")
	}
}
