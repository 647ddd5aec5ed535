// Package s3 keeps a schema history in one object of Amazon S3 or a compatible service, as Debezium's S3SchemaHistory does.
package s3

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/driver"
	"github.com/cdckeep/cdckeep/internal/driver/s3client"
	"github.com/cdckeep/cdckeep/internal/driver/scheme"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/problem"
	"github.com/cdckeep/cdckeep/internal/store"
)

// Driver opens s3:// histories.
var Driver = driver.Store{
	Scheme: scheme.Scheme{Names: []string{"s3"}, Table: "s3", Parse: parse, Keys: map[string]scheme.Kind{
		"endpoint": scheme.Text, "region": scheme.Text, "ca_file": scheme.File,
		"access_key": scheme.Secret, "secret_key": scheme.Secret, "session_token": scheme.Secret,
	}},
	Open: open,
}

const (
	maxLine = 32 << 20 // past validate's limit, so that it is validate that reports a long line
	maxPut  = 5 << 30
)

func parse(u *url.URL, role scheme.Role) (string, error) {
	switch {
	case role != scheme.History:
		return "", errors.New("only a history can be in S3, since Debezium has no such offset store; name the offset's own store")
	case s3utils.CheckValidBucketName(u.Host) != nil || strings.Contains(u.Host, ":") || len(u.Path) < 2 || u.RawQuery != "":
		return "", errors.New("the URL is not a bucket and an object; write s3://BUCKET/OBJECT, and name the server in s3 = { endpoint = ... }")
	}
	return "s3://" + u.Host + u.EscapedPath(), nil
}

func open(f config.Flow, location string) driver.OpenStore {
	access := f.Access[location]
	client := s3client.Get(s3client.Options{
		// The connector's SDK reads these variables too.
		Endpoint: cmp.Or(access.Text("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")),
		Region:   access.Text("region"), CAFile: access.Text("ca_file"),
		AccessKey: driver.Value(access.Values["access_key"]), SecretKey: driver.Value(access.Values["secret_key"]), SessionToken: driver.Value(access.Values["session_token"]),
	})
	return driver.OpenStore{Store: store.NewHistory(location, object{client, access.URL.Host, access.URL.Path[1:]})}
}

// An object holds a record on each line.
type object struct {
	client      *s3client.Client
	bucket, key string
}

func (o object) api() (*minio.Core, error) {
	api, err := o.client.API()
	if err != nil {
		return nil, problem.Fail(store.BadSettings, "%v", err).Then(`correct the flow's s3 table; an endpoint is written as in "https://minio.internal:9000"`)
	}
	return api, nil
}

func (o object) Stat(ctx context.Context) (store.Stat, error) {
	api, err := o.api()
	if err != nil {
		return store.Stat{}, err
	}
	info, err := api.StatObject(ctx, o.bucket, o.key, minio.StatObjectOptions{})
	if s3client.Code(err) != "" { // the answer to a HEAD has no body, so it cannot tell a missing object from a missing bucket
		var body io.ReadCloser
		if body, info, _, err = api.GetObject(ctx, o.bucket, o.key, minio.GetObjectOptions{}); err == nil {
			err = body.Close()
		}
	}
	// minio-go makes up NoSuchKey for any 404, with no Resource or Message of the service's.
	if answer, _ := errors.AsType[minio.ErrorResponse](err); answer.Code == "NoSuchKey" && answer.RequestID+answer.HostID+answer.Resource != "" {
		return store.Stat{}, nil
	}
	if err != nil || info.Size == 0 {
		return store.Stat{}, err
	}
	return store.Stat{Version: info.ETag, Size: 1}, nil // blank lines do not count
}

func (o object) Read(ctx context.Context, visit store.Visit) error {
	api, err := o.api()
	if err != nil {
		return err
	}
	body, _, _, err := api.GetObject(ctx, o.bucket, o.key, minio.GetObjectOptions{})
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() && lines.Err() == nil { // a failed read ends in half a line
		for record := range bytes.SplitSeq(lines.Bytes(), []byte("\r")) { // Java ends a line there too
			if err := visit(record); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

func (object) Concerns(context.Context) ([]flow.Concern, error) { return nil, nil }

func (object) Check(ctx context.Context, next store.History) error {
	if next.Size > maxPut {
		return problem.Refuse(store.Unfit, "the history is larger than the 5 GB that Debezium can write to S3").Then("keep it in another store")
	}
	return next.Each(ctx, func([]byte) error { return nil })
}

func (o object) Replace(ctx context.Context, next store.History, allow func(store.Stat) error) error {
	api, err := o.api()
	if err != nil {
		return err
	}
	present, err := o.Stat(ctx)
	if err = cmp.Or(err, allow(present)); err != nil {
		return err
	}
	if next.Size == 0 {
		return api.RemoveObject(ctx, o.bucket, o.key, minio.RemoveObjectOptions{})
	}
	unchanged := func(options *minio.PutObjectOptions) {
		if present.Version != "" {
			options.SetMatchETag(present.Version)
		}
	}
	err = o.client.WriteIf(unchanged, func(options minio.PutObjectOptions) error {
		r, w := io.Pipe()
		written := make(chan struct{})
		go func() {
			defer close(written)
			w.CloseWithError(next.Each(ctx, func(record []byte) error {
				_, err := w.Write(append(record, '\n'))
				return err
			}))
		}()
		defer func() { _ = r.Close(); <-written }()
		options.ContentType = "text/plain"
		// The service refuses bytes that miss the checksum, so a part of the content is never stored.
		_, err := api.PutObject(ctx, o.bucket, o.key, r, next.Size, "", next.SHA256, options)
		return err
	})
	if s3client.Code(err) == "PreconditionFailed" {
		return flow.ErrWritten
	}
	return err
}

// Explain implements store.Server.
func (o object) Explain(err error) *problem.Error {
	failure := func(code string) *problem.Error { return problem.Fail(code, "S3 answered: %s", o.client.Masked(err)) }
	switch s3client.Code(err) {
	case "":
		return nil
	case "NoSuchBucket":
		return failure(store.BadLayout).Then("check the bucket's name and the endpoint; if the bucket is lost, create it and restore")
	case "AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch":
		return failure(store.Denied).Then("check access_key and secret_key in the flow's s3 table, and grant them what docs/guides/stores.md lists")
	}
	return failure(store.Failed).Then("check endpoint and region in the flow's s3 table, then try again")
}
