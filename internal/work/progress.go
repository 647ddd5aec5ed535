package work

import (
	"context"
	"io"
)

type listenerKey struct{}

// OnProgress returns a context whose work calls listener, from any goroutine, with
// each number of bytes that it moves. Listeners further out are called too.
func OnProgress(ctx context.Context, listener func(bytes int64)) context.Context {
	return context.WithValue(ctx, listenerKey{}, func(bytes int64) {
		listener(bytes)
		Progress(ctx, bytes)
	})
}

// WithoutBytes returns a context whose work shows that it is alive, but not how much it moves. It is for bytes that are counted elsewhere.
func WithoutBytes(ctx context.Context) context.Context {
	return context.WithValue(ctx, listenerKey{}, func(int64) { Progress(ctx, 0) })
}

// Progress tells the listeners of ctx that its work is alive.
func Progress(ctx context.Context, bytes int64) {
	if listener, ok := ctx.Value(listenerKey{}).(func(int64)); ok {
		listener(bytes)
	}
}

// Reader reports what is read from r, and fails once ctx has ended.
func Reader(ctx context.Context, r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		return reported(ctx, func() (int, error) { return r.Read(p) })
	})
}

// ReaderAt is Reader for random access.
func ReaderAt(ctx context.Context, r io.ReaderAt) io.ReaderAt {
	return readerAtFunc(func(p []byte, offset int64) (int, error) {
		return reported(ctx, func() (int, error) { return r.ReadAt(p, offset) })
	})
}

func reported(ctx context.Context, read func() (int, error)) (int, error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	n, err := read()
	Progress(ctx, int64(n))
	return n, err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
