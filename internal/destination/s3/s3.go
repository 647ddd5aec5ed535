// Package s3 stores backups in Amazon S3 or a compatible service.
package s3

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/cdckeep/cdckeep/config"
	"github.com/cdckeep/cdckeep/internal/destination/readahead"
	"github.com/cdckeep/cdckeep/internal/driver"
	"github.com/cdckeep/cdckeep/internal/driver/s3client"
	"github.com/cdckeep/cdckeep/internal/driver/scheme"
	"github.com/cdckeep/cdckeep/internal/flow"
	"github.com/cdckeep/cdckeep/internal/work"
)

// Driver opens s3:// destinations.
var Driver = driver.Destination{Scheme: scheme.Scheme{Names: []string{"s3"}}, Open: open}

func open(d config.Destination, flowName string) flow.Destination {
	c := d.S3
	return New(s3client.Options{
		Endpoint: c.Endpoint, Region: c.Region, CAFile: c.CAFile,
		AccessKey: driver.Value(c.AccessKey), SecretKey: driver.Value(c.SecretKey), SessionToken: driver.Value(c.SessionToken),
	}, c.Bucket, path.Join(c.Prefix, flowName))
}

// A Destination is the objects directly under one prefix of a bucket.
type Destination struct {
	client *s3client.Client
	bucket string
	prefix string // empty, or ending in a slash
}

// New returns a folder of a bucket that exists.
func New(options s3client.Options, bucket, folder string) Destination {
	return Destination{client: s3client.Get(options), bucket: bucket, prefix: prefixOf(folder)}
}

func prefixOf(folder string) string { return strings.TrimLeft(path.Clean("/"+folder)+"/", "/") }

// Location implements flow.Destination.
func (d Destination) Location(name string) string {
	return "s3://" + path.Join(d.bucket, d.prefix, name)
}

// Properties implements flow.Destination.
func (d Destination) Properties() flow.DestinationProperties {
	return flow.DestinationProperties{Remote: true, Siblings: d.siblings, PutAlike: d.putAlike}
}

func (d Destination) siblings(ctx context.Context) (names []string, err error) {
	parent := Destination{d.client, d.bucket, prefixOf(d.prefix + "..")}
	err = parent.do(ctx, "list", "", func(api *minio.Core) error {
		for info := range api.ListObjectsIter(ctx, d.bucket, minio.ListObjectsOptions{Prefix: parent.prefix}) {
			if info.Err != nil {
				return info.Err
			}
			names = append(names, path.Base(info.Key))
		}
		return ctx.Err()
	})
	return names, err
}

// Open implements flow.Destination. The blob can be read until ctx ends.
func (d Destination) Open(ctx context.Context, name string) (flow.Blob, error) {
	var info minio.ObjectInfo
	err := d.do(ctx, "open", name, func(api *minio.Core) (err error) {
		info, err = api.StatObject(ctx, d.bucket, d.prefix+name, minio.StatObjectOptions{})
		return err
	})
	if err == nil {
		err = d.checkReadable(ctx, name, info)
	} else if errors.Is(err, fs.ErrPermission) { // the answer to a HEAD has no body, so only a GET says why
		err = cmp.Or(d.read(ctx, name, minio.ObjectInfo{}, make([]byte, 1), 0), err)
	}
	if err != nil {
		return nil, err
	}
	fetch := func(p []byte, offset int64) error { return d.read(ctx, name, info, p, offset) }
	return flow.NewBlob(readahead.New(info.Size, fetch), object(name, info), func() error { return nil }), nil
}

// read asks for the ETag of head, so that pieces of two objects are never joined.
func (d Destination) read(ctx context.Context, name string, head minio.ObjectInfo, p []byte, offset int64) error {
	return d.do(ctx, "read", name, func(api *minio.Core) error {
		var options minio.GetObjectOptions
		err := options.SetRange(offset, offset+int64(len(p))-1)
		if err == nil && head.ETag != "" {
			err = options.SetMatchETag(head.ETag)
		}
		if err != nil {
			return err
		}
		body, _, _, err := api.GetObject(ctx, d.bucket, d.prefix+name, options)
		if s3client.Code(err) == invalidObjectState {
			return d.archived(name, head)
		}
		if err != nil {
			return err
		}
		defer body.Close()
		_, err = io.ReadFull(progressReader{ctx, body}, p)
		return err
	})
}

// List implements flow.Destination.
func (d Destination) List(ctx context.Context) ([]flow.Object, error) {
	var objects []flow.Object
	err := d.do(ctx, "list", "", func(api *minio.Core) error {
		for info := range api.ListObjectsIter(ctx, d.bucket, minio.ListObjectsOptions{Prefix: d.prefix}) {
			if info.Err != nil {
				return info.Err
			}
			if name := strings.TrimPrefix(info.Key, d.prefix); name != "" && !strings.Contains(name, "/") {
				objects = append(objects, object(name, info))
			}
			work.Progress(ctx, 0)
		}
		return ctx.Err() // the listing ends quietly when ctx does
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(objects, func(a, b flow.Object) int { return strings.Compare(a.Name, b.Name) })
	return objects, nil
}

// Delete implements flow.Destination.
func (d Destination) Delete(ctx context.Context, name string) error {
	err := d.do(ctx, "delete", name, func(api *minio.Core) error {
		return api.RemoveObject(ctx, d.bucket, d.prefix+name, minio.RemoveObjectOptions{})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// do runs work, and puts its error in the terms of flow.Destination.
func (d Destination) do(ctx context.Context, verb, name string, call func(*minio.Core) error) error {
	api, err := d.client.API()
	if err == nil {
		err = call(api)
	} else {
		err = fmt.Errorf("ca_file: %w", err)
	}
	switch source, fromSource := errors.AsType[sourceError](err); {
	case err == nil:
		work.Progress(ctx, 0)
		return nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, flow.ErrArchived):
		return err
	case fromSource:
		err = source.error
	case s3client.Code(err) == "NoSuchKey":
		err = fs.ErrNotExist
	case errors.Is(err, fs.ErrExist):
		err = fs.ErrExist
	default:
		err = d.explain(err)
	}
	return &fs.PathError{Op: verb, Path: d.Location(name), Err: err}
}

// explain adds what to do.
func (d Destination) explain(err error) error {
	text := d.client.Masked(err)
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		text += "; name the authority's certificate in ca_file"
	}
	switch s3client.Code(err) {
	case "NoSuchBucket":
		text += " (cdckeep creates no bucket)"
	case "AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch":
		text += " (check access_key and secret_key, or the host's credentials, and what they may do)"
	}
	if s3client.Code(err) == "AccessDenied" || strings.HasPrefix(s3client.Code(err), "KMS.") {
		return deniedError(text)
	}
	return errors.New(text)
}

// A deniedError may concern one object only: its owner, or the key that encrypts it.
type deniedError string

func (e deniedError) Error() string { return string(e) }
func (deniedError) Unwrap() error   { return fs.ErrPermission }

// object leaves the time out of Version: a listing and a HEAD round it differently.
func object(name string, info minio.ObjectInfo) flow.Object {
	class := storageClass(info)
	return flow.Object{
		Name: name, Size: info.Size, Modified: info.LastModified.UTC(), Version: fmt.Sprintf("%d-%s", info.Size, info.ETag),
		Archivable: isArchiveClass(class) || class == intelligentTiering,
	}
}

// progressReader reports progress but no bytes, which whoever reads the blob counts.
type progressReader struct {
	ctx context.Context
	io.Reader
}

func (a progressReader) Read(p []byte) (int, error) {
	defer work.Progress(a.ctx, 0)
	return a.Reader.Read(p)
}
