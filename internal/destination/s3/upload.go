package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/cdckeep/cdckeep/internal/driver/s3client"
	"github.com/cdckeep/cdckeep/internal/work"
)

const (
	// partSize is all that an upload holds in memory. S3 takes 10,000 parts.
	partSize = 8<<20 - bytes.MinRead
	// S3 takes no other sizes for a part that is not the last.
	smallestPart, largestPart = 5 << 20, 5 << 30
	// staleAge is far beyond the length of any upload, and any error of a clock.
	staleAge = 24 * time.Hour
)

// A sourceError is a failure of the content, not of the service.
type sourceError struct{ error }

// Put implements flow.Destination.
func (d Destination) Put(ctx context.Context, name string, content io.Reader) error {
	return d.do(ctx, "write", name, func(api *minio.Core) error {
		u := &upload{Destination: d, api: api, key: d.prefix + name, content: work.Reader(ctx, content)}
		if err := u.nextPart(); err != nil {
			return err
		}
		if u.part.Len() == partSize {
			return u.inParts(ctx)
		}
		return u.publish(ctx, func(options minio.PutObjectOptions) error {
			md5Sum, sha256Sum := u.sums()
			_, err := api.PutObject(ctx, d.bucket, u.key, u.body(ctx), int64(u.part.Len()), md5Sum, sha256Sum, options)
			return err
		})
	})
}

// errNotCopied means that the service has not copied the bytes that were meant.
var errNotCopied = errors.New("not copied")

// putAlike has the service copy the shared bytes as the first part. That part's ETag is their MD5, which proves them right.
// Under KMS it is not, and all is sent.
func (d Destination) putAlike(ctx context.Context, name string, content *io.SectionReader, alike string, shared int64) error {
	if shared = min(shared, largestPart); shared < smallestPart {
		return d.Put(ctx, name, content)
	}
	err := d.do(ctx, "write", name, func(api *minio.Core) error {
		sum := md5.New()
		if _, err := io.Copy(sum, work.Reader(ctx, io.NewSectionReader(content, 0, shared))); err != nil {
			return sourceError{err}
		}
		u := &upload{Destination: d, api: api, key: d.prefix + name, content: work.Reader(ctx, io.NewSectionReader(content, shared, content.Size()-shared))}
		u.first = func(id string) (minio.CompletePart, error) {
			part, err := api.CopyObjectPart(ctx, d.bucket, d.prefix+alike, d.bucket, u.key, id, 1, 0, shared, nil)
			if err != nil || strings.Trim(part.ETag, `"`) != hex.EncodeToString(sum.Sum(nil)) {
				return part, sourceError{errNotCopied}
			}
			return part, nil
		}
		if err := u.nextPart(); err != nil {
			return err
		}
		return u.inParts(ctx)
	})
	if errors.Is(err, errNotCopied) {
		return d.Put(ctx, name, content)
	}
	return err
}

type upload struct {
	Destination
	api     *minio.Core
	key     string
	content io.Reader
	part    bytes.Buffer
	first   func(id string) (minio.CompletePart, error) // if set, makes the part that goes before content
}

func (u *upload) nextPart() error {
	u.part.Reset()
	if _, err := u.part.ReadFrom(io.LimitReader(u.content, partSize)); err != nil {
		return sourceError{err}
	}
	return nil
}

// sums lets the service refuse a damaged part. Buckets with Object Lock demand the MD5.
func (u *upload) sums() (md5Base64, sha256Hex string) {
	md5Sum, sha256Sum := md5.Sum(u.part.Bytes()), sha256.Sum256(u.part.Bytes())
	return base64.StdEncoding.EncodeToString(md5Sum[:]), hex.EncodeToString(sha256Sum[:])
}

// body can seek, or a request would not be tried again.
func (u *upload) body(ctx context.Context) io.ReadSeeker {
	r := bytes.NewReader(u.part.Bytes())
	return struct {
		io.Reader
		io.Seeker
	}{progressReader{ctx, r}, r}
}

func (u *upload) inParts(ctx context.Context) (err error) {
	id, err := u.api.NewMultipartUpload(ctx, u.bucket, u.key, minio.PutObjectOptions{})
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s3client.ConnectTimeout)
			defer cancel()
			_ = u.api.AbortMultipartUpload(ctx, u.bucket, u.key, id) // else RemoveTempFiles does it later
		}
	}()
	var parts []minio.CompletePart
	if u.first != nil {
		part, err := u.first(id)
		if err != nil {
			return err
		}
		parts = append(parts, part)
	}
	for u.part.Len() > 0 {
		options, number := minio.PutObjectPartOptions{DisableContentSha256: true}, len(parts)+1
		options.Md5Base64, options.Sha256Hex = u.sums()
		sent, err := u.api.PutObjectPart(ctx, u.bucket, u.key, id, number, u.body(ctx), int64(u.part.Len()), options)
		if err != nil {
			return err
		}
		parts = append(parts, minio.CompletePart{PartNumber: number, ETag: sent.ETag})
		if err := u.nextPart(); err != nil {
			return err
		}
	}
	return u.publish(ctx, func(options minio.PutObjectOptions) error {
		_, err := u.api.CompleteMultipartUpload(ctx, u.bucket, u.key, id, parts, options)
		return err
	})
}

// publish makes the request that creates the object, unless its name is taken.
// If-None-Match settles a race. Looking first covers the services that ignore or refuse it.
func (u *upload) publish(ctx context.Context, request func(minio.PutObjectOptions) error) error {
	if _, err := u.api.StatObject(ctx, u.bucket, u.key, minio.StatObjectOptions{}); err == nil {
		return fs.ErrExist
	} else if s3client.Code(err) != "NoSuchKey" {
		return err
	}
	err := u.client.WriteIf(func(o *minio.PutObjectOptions) { o.SetMatchETagExcept("*") }, request)
	if s3client.Code(err) == "PreconditionFailed" {
		return fs.ErrExist
	}
	return err
}

// RemoveTempFiles implements flow.Destination. It aborts the uploads of processes that died,
// whose parts are invisible but paid for.
func (d Destination) RemoveTempFiles(ctx context.Context) error {
	return d.do(ctx, "clean up", "", func(api *minio.Core) error {
		// What one page leaves over is left to the next run.
		page, err := api.ListMultipartUploads(ctx, d.bucket, d.prefix, "", "", "/", 1000)
		for _, unfinished := range page.Uploads {
			if err == nil && time.Since(unfinished.Initiated) > staleAge {
				err = api.AbortMultipartUpload(ctx, d.bucket, unfinished.Key, unfinished.UploadID)
				work.Progress(ctx, 0)
			}
		}
		switch s3client.Code(err) {
		case "AccessDenied", "NotImplemented", "NoSuchUpload": // backups need neither the right nor the feature
			return nil
		}
		return err
	})
}
