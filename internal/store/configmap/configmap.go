// Package configmap keeps an offset in a Kubernetes ConfigMap, as Debezium's ConfigMapOffsetStore does.
package configmap

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/driver"
	"github.com/cdckeep/cdckeep/internal/driver/scheme"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/store"
	"github.com/cdckeep/cdckeep/validate"
)

// Driver opens configmap:// offsets.
var Driver = driver.Store{
	Scheme: scheme.Scheme{
		Names: []string{"configmap"}, Table: "kubernetes", Parse: parse,
		Keys: map[string]scheme.Kind{"kubeconfig": scheme.File, "context": scheme.Text},
	},
	Open: open,
}

const (
	// fenceKey has no dot, so Debezium fails as it takes the key apart.
	fenceKey = "cdckeep-fence"
	maxSize  = 1 << 20
)

var address = regexp.MustCompile(`^[a-z0-9][-a-z0-9]*/[a-z0-9][-.a-z0-9]*$`)

func parse(u *url.URL, role scheme.Role) (string, error) {
	switch {
	case role != scheme.Offset:
		return "", errors.New("only an offset can be in a ConfigMap, since Debezium has no such history store; name the history's own store")
	case !address.MatchString(u.Host+u.Path) || u.RawQuery != "":
		return "", errors.New("the URL is not a namespace and a name; write configmap://NAMESPACE/NAME, in lower case")
	}
	return "configmap://" + u.Host + u.Path, nil
}

func open(f config.Flow, location string) driver.OpenStore {
	access := f.Access[location]
	c := configMap{cluster{access.Text("kubeconfig"), access.Text("context")}, access.URL.Host, access.URL.Path[1:]}
	return driver.OpenStore{Store: store.NewOffset(location, c, normalize)}
}

// A configMap is an offset, with an item of binaryData for each entry.
type configMap struct {
	cluster
	namespace, name string
}

// An object is what we need of a ConfigMap, and a patch of one: there, a nil value removes its item.
type object struct {
	Metadata struct {
		Name            string `json:"name"`
		ResourceVersion string `json:"resourceVersion,omitempty"`
	} `json:"metadata"`
	BinaryData map[string][]byte `json:"binaryData"`
}

func (c configMap) collection() string { return "/api/v1/namespaces/" + c.namespace + "/configmaps" }

// get returns an object with no version if there is none.
func (c configMap) get(ctx context.Context) (present object, err error) {
	err = c.send(ctx, http.MethodGet, c.collection()+"/"+c.name, nil, &present)
	switch answer, _ := errors.AsType[*refusal](err); {
	case answer != nil && answer.Reason == "NotFound" && answer.Details.Name == c.name:
		return object{}, nil
	case err == nil && present.Metadata.Name != c.name:
		return object{}, problem.Fail(store.BadSettings, "the answer is not that ConfigMap").Then("check the server's address in the kubeconfig")
	}
	return present, err
}

func (o object) offset() (offset store.Offset) {
	if fence := o.BinaryData[fenceKey]; store.IsFence(fence) {
		return store.Offset{Fence: fence}
	}
	for item, value := range o.BinaryData {
		if key, ok := keyOf(item); ok {
			offset.Entries = append(offset.Entries, validate.Entry{Key: key, Value: append([]byte{}, value...)})
		}
	}
	return offset
}

func (c configMap) Read(ctx context.Context) (store.Offset, error) {
	present, err := c.get(ctx)
	return present.offset(), err
}

func (c configMap) Concerns(ctx context.Context) (concerns []flow.Concern, err error) {
	present, err := c.get(ctx)
	for _, item := range slices.Sorted(maps.Keys(present.BinaryData)) {
		switch _, isEntry := keyOf(item); {
		case item == fenceKey, loadsBack(item):
		case isEntry:
			concerns = append(concerns, flow.Concern{
				Code: "configmap-key-mangled", Urgent: true,
				Message: fmt.Sprintf("Debezium cannot read the key %s of the ConfigMap %s back, so its next start will fail or be a first start", item, c.name),
				Next:    "back the flow up, and restore it to another store; in a ConfigMap, " + keyRule,
			})
		default:
			concerns = append(concerns, flow.Concern{
				Code: "configmap-key-foreign", Urgent: true,
				Message: fmt.Sprintf("the binaryData of the ConfigMap %s has the key %s, which is no offset, so Debezium will fail to start", c.name, item),
				Next:    "move that key to another ConfigMap",
			})
		}
	}
	return concerns, err
}

func (configMap) Check(_ context.Context, next store.Offset) error {
	_, err := itemsOf(next)
	return err
}

func itemsOf(offset store.Offset) (map[string][]byte, error) {
	items := map[string][]byte{}
	if offset.Fence != nil {
		items[fenceKey] = offset.Fence
	}
	var size int
	for _, entry := range offset.Entries {
		item, ok := itemOf(entry.Key)
		if !ok {
			return nil, errMangled(entry)
		}
		items[item], size = entry.Value, size+len(entry.Value)
	}
	if size > maxSize {
		return nil, problem.Refuse(store.Unfit, "the positions have %d bytes, and a ConfigMap holds 1 MiB", size).Then("keep this offset in another store")
	}
	return items, nil
}

// Replace patches only the offset's items. The API server refuses the patch if the version has changed.
func (c configMap) Replace(ctx context.Context, next store.Offset, allow func(store.Offset) error) error {
	present, err := c.get(ctx)
	if err != nil {
		return err
	}
	if err := allow(present.offset()); err != nil {
		return err
	}
	patch := object{Metadata: present.Metadata}
	if patch.BinaryData, err = itemsOf(next); err != nil {
		return err
	}
	for item := range present.BinaryData {
		if _, isEntry := keyOf(item); (isEntry || item == fenceKey) && patch.BinaryData[item] == nil {
			patch.BinaryData[item] = nil
		}
	}
	switch patch.Metadata.Name = c.name; {
	case len(patch.BinaryData) == 0:
	case present.Metadata.ResourceVersion == "":
		err = c.send(ctx, http.MethodPost, c.collection(), patch, nil)
	default:
		err = c.send(ctx, http.MethodPatch, c.collection()+"/"+c.name, patch, nil)
	}
	if answer, _ := errors.AsType[*refusal](err); answer != nil && answer.status == http.StatusConflict {
		return flow.ErrWritten
	}
	return err
}

// Explain implements store.Server.
func (c configMap) Explain(err error) *problem.Error {
	answer, refused := errors.AsType[*refusal](err)
	if !refused {
		return nil
	}
	failure := func(code string) *problem.Error { return problem.Fail(code, "Kubernetes answered: %v", answer) }
	switch {
	case answer.status == http.StatusUnauthorized:
		return failure(store.Denied).Then("check the credentials in the kubeconfig, or the pod's service account")
	case answer.status == http.StatusForbidden:
		return failure(store.Denied).Then("give the account the Role that docs/guides/stores.md shows")
	case answer.Reason == "NotFound" && strings.HasPrefix(answer.Message, "namespaces"):
		return failure(store.BadLayout).Then("check the URL; if the namespace is lost, create it and restore")
	}
	return failure(store.Failed).Then("check the server's address in the kubeconfig, and that the ConfigMap is not immutable")
}
