package discover

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

var (
	endpointURL = regexp.MustCompile(`^(https?)://([^/]*)/?$`)
	regionName  = lazyRegexp(`^[\w-]{1,40}$`)
)

var s3Settings = []string{"s3.bucket.name", "s3.object.name", "s3.endpoint", "s3.region.name", "s3.access.key.id", "s3.secret.access.key"}

func (r *storeReader) readS3() {
	r.noun, r.table = "object", "s3"
	bucketKey := r.serverKey("bucket.name")
	bucket := r.exact(bucketKey)
	if s3utils.CheckValidBucketName(bucket) != nil || strings.Contains(bucket, ":") {
		r.fail("store-unknown", "%s is no name that a bucket can have", bucketKey)
	}
	r.location = "s3://" + bucket + escapePath("/"+r.name(r.serverKey("object.name")))

	endpoint := r.readEndpoint()
	if r.scope += " " + endpoint; endpoint != "" {
		r.fields = append(r.fields, field{"endpoint", &value{text: endpoint}})
	}
	// cdckeep can ask the service, so a region that is not written out is no loss.
	if region := strings.TrimSpace(r.expand(r.key("region.name")).text); regionName().MatchString(region) {
		r.fields = append(r.fields, field{"region", &value{text: region}})
	}

	keys := []string{r.key("access.key.id"), r.key("secret.access.key"), ""}
	if keys[0]+keys[1] == "" { // then the connector's SDK reads these
		keys = []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
	}
	account := cmp.Or(endpoint, bucket) + " " + r.setup.values[keys[0]]
	hasKeys := false
	for i, name := range []string{"access_key", "secret_key", "session_token"} {
		if secret := r.secret(r.setting(keys[i]), account, "S3_"+strings.ToUpper(name)); secret != nil {
			r.fields, hasKeys = append(r.fields, field{name, secret}), true
		}
	}
	if !hasKeys {
		r.note("s3-login", "its settings hold no keys for S3, so cdckeep uses its own AWS variables, shared file or role; give that access to the history")
	}
}

// readEndpoint is empty for AWS.
func (r *storeReader) readEndpoint() string {
	key := r.key("endpoint")
	for _, variable := range []string{"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"} {
		if key == "" && r.setup.values[variable] != "" {
			key = variable
		}
	}
	text := strings.TrimSpace(r.exact(key))
	if text == "" {
		return ""
	}
	if match := endpointURL.FindStringSubmatch(strings.ToLower(text)); match != nil {
		port := map[string]string{"http": "80", "https": "443"}[match[1]]
		if address, ok := r.reach(match[2], port); ok {
			if key := r.setup.javaStoreKey(); key != "" && match[1] == "https" {
				r.noteJavaStore(key, "ca_file in the flow's s3 table")
			}
			return match[1] + "://" + strings.TrimSuffix(address, ":"+port)
		}
	}
	r.fail("store-unknown", "%s is not of the form https://HOST:PORT", key)
	return ""
}
