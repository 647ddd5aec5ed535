package keyring

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"filippo.io/age"

	"github.com/cdckeep/cdckeep/internal/problem"
)

// Suffix ends the stored name of an encrypted object.
const Suffix = ".age"

// From the age format.
const (
	magic     = "age-encryption.org/"
	chunkSize = 64 << 10
	tagSize   = 16 // added to each chunk
)

const (
	codeMissing = "encryption-key-missing"
	codeWrong   = "encryption-key-wrong"
	hintSupply  = "give cdckeep the key that encrypt names in the config, as age-keygen wrote it"
)

// HintFile is the next step after a problem with the key of a file that lies in no destination.
const HintFile = "name its key with --identity FILE on the command line, or decrypt it first with: age -d -i FILE"

// ErrDamaged is the failure to decrypt bytes that were read well, and not for want of a key.
var ErrDamaged = errors.New("the encrypted file is damaged or cut short")

// IsKeyProblem reports whether err is for a missing or wrong key, which says nothing of any file.
func IsKeyProblem(err *problem.Error) bool {
	return err != nil && (err.Code == codeMissing || err.Code == codeWrong)
}

// IsEncrypted reports whether a file begins as age writes one.
func IsEncrypted(file io.ReaderAt) bool {
	head := make([]byte, len(magic))
	n, _ := file.ReadAt(head, 0) // whoever reads on meets the error
	return string(head[:n]) == magic
}

// Encrypt returns a reader of the content's age file.
func (k Keys) Encrypt(content io.Reader) (io.Reader, error) {
	if k.writeErr != nil {
		return nil, unusable(k.writeErr)
	}
	return age.EncryptReader(content, k.recipients...)
}

// PlainSize returns the size of what an age file holds, without reading it. It is a
// little off for a file that was encrypted to more or fewer keys than these.
func (k Keys) PlainSize(size int64) int64 {
	body := size - k.headerSize
	return max(0, body-(body+chunkSize+tagSize-1)/(chunkSize+tagSize)*tagSize)
}

// Decrypt opens an age file, of which it reads the header and the end. Its error, like that of any
// later read, is the file's own failure to be read, or ErrDamaged, or a problem with the key.
func (k Keys) Decrypt(name string, file io.ReaderAt, size int64) (*io.SectionReader, error) {
	if len(k.identities) == 0 {
		return nil, k.noKeyFor(name)
	}
	r := &decrypter{file: recordingReader{file: file}}
	plain, plainSize, err := age.DecryptReaderAt(&r.file, size, k.identities...)
	if _, ok := errors.AsType[*age.NoIdentityMatchError](err); ok {
		return nil, k.noKeyFor(name)
	}
	if err != nil {
		return nil, r.file.explain(err)
	}
	r.plain, r.chunk = plain, make([]byte, 0, min(plainSize, chunkSize))
	return io.NewSectionReader(r, 0, plainSize), nil
}

func (k Keys) noKeyFor(name string) error {
	switch {
	case k.readErr != nil:
		return problem.Fail(codeMissing, "%s is encrypted, and the key is missing or unusable: %v", name, k.readErr).Then(hintSupply)
	case len(k.identities) == 0:
		return problem.Fail(codeMissing, "%s is encrypted, and the key is missing: the config names none for it", name).
			Then(`set encrypt = { identity_file = "FILE" } in its destination's table`)
	}
	return problem.Fail(codeWrong, "%s is encrypted to another key: wrong key in %s", name, strings.Join(k.names, " and ")).
		Then("put the right key there, or an earlier one in old_identity_file of encrypt; if that key is lost for good, move away what it encrypted")
}

// A decrypter keeps one chunk. A zip is read in small pieces, and the library allocates a whole chunk for each.
type decrypter struct {
	mu    sync.Mutex
	file  recordingReader
	plain io.ReaderAt
	start int64
	chunk []byte
}

// ReadAt is never asked for more than there is.
func (r *decrypter) ReadAt(p []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if start := at - at%chunkSize; start != r.start || len(r.chunk) == 0 {
			r.file.err = nil
			read, err := r.plain.ReadAt(r.chunk[:cap(r.chunk)], start)
			if err != nil && err != io.EOF { // an EOF that is wrapped is of the encrypted file
				r.chunk = r.chunk[:0]
				return n, r.file.explain(err)
			}
			r.start, r.chunk = start, r.chunk[:read]
		}
		n += copy(p[n:], r.chunk[at-r.start:])
	}
	return n, nil
}

// A recordingReader tells a failed read from bad bytes, which the library reports alike.
type recordingReader struct {
	file io.ReaderAt
	err  error
}

func (r *recordingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.file.ReadAt(p, offset)
	if err != nil && err != io.EOF { // an EOF that is wrapped is of a connection
		r.err = err
	}
	return n, err
}

func (r *recordingReader) explain(err error) error {
	if r.err != nil {
		return r.err
	}
	return fmt.Errorf("%w: %.100s", ErrDamaged, err.Error())
}
