package validate

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

const lineEnds = "\r\n"

var errLineTooLong = errors.New("line too long")

// A lineReader cuts a history as Java does: at a line feed, a carriage return or both. It differs from bufio.Scanner
// in keeping line ends, and in never passing off the part of a line before a failed read as the last line.
type lineReader struct {
	r *bufio.Reader
	// number is that of the last line, as grep counts: by line feeds alone.
	number    int
	lineFeeds int
	unread    []byte // of the last read, which stopped at a line feed or a full buffer
	long      []byte
	done      bool
}

func newLineReader(r io.Reader, bufferSize int) *lineReader {
	return &lineReader{r: bufio.NewReaderSize(r, bufferSize), number: 1}
}

// peek returns the next bytes, or fewer at the end.
func (l *lineReader) peek(n int) ([]byte, error) {
	next, err := l.r.Peek(n)
	if err == io.EOF { // an error that wraps io.EOF is a failed read
		err = nil
	}
	return next, err
}

// next returns a line that is valid until the next call, or nothing at the end.
func (l *lineReader) next() ([]byte, error) {
	l.number, l.long = l.lineFeeds+1, l.long[:0]
	for {
		chunk, err := l.nextChunk()
		ended := len(chunk) == 0 || len(bytes.TrimRight(chunk, lineEnds)) < len(chunk)
		switch {
		case err != nil:
			return nil, err
		case len(l.long)+len(chunk) > maxLineSize:
			return nil, errLineTooLong
		case len(l.long) == 0 && ended:
			return chunk, nil
		}
		if len(chunk) > cap(l.long)-len(l.long) {
			l.long = slices.Grow(l.long, min(3*len(l.long), maxLineSize-len(l.long))) // append's small steps would leave five times as much garbage
		}
		if l.long = append(l.long, chunk...); ended {
			return l.long, nil
		}
	}
}

// nextChunk returns the bytes up to a line's end or the buffer's.
func (l *lineReader) nextChunk() (chunk []byte, err error) {
	if len(l.unread) == 0 && !l.done {
		l.unread, err = l.r.ReadSlice('\n')
		full := errors.Is(err, bufio.ErrBufferFull)
		if l.done = err == io.EOF; err != nil && !l.done && !full {
			return nil, err
		}
		if full && bytes.HasSuffix(l.unread, []byte("\r")) && l.r.UnreadByte() == nil {
			l.unread = l.unread[:len(l.unread)-1] // a line feed may follow
		}
	}
	end := bytes.IndexByte(l.unread, '\r') + 1
	if end == 0 || string(l.unread[end:]) == "\n" {
		end = len(l.unread)
	}
	if chunk, l.unread = l.unread[:end], l.unread[end:]; bytes.HasSuffix(chunk, []byte("\n")) {
		l.lineFeeds++
	}
	return chunk, nil
}

// skipBlank skips the empty lines that are at hand. A small zip can hold billions.
func (l *lineReader) skipBlank() {
	skip := func(text []byte) int {
		blank := text[:len(text)-len(bytes.TrimLeft(text, lineEnds))]
		l.lineFeeds += bytes.Count(blank, []byte("\n"))
		return len(blank)
	}
	if l.unread = l.unread[skip(l.unread):]; len(l.unread) == 0 {
		buffered, _ := l.r.Peek(l.r.Buffered()) // neither call reads, so neither fails
		_, _ = l.r.Discard(skip(buffered))
	}
}

// discard reads to the end, for the sake of a caller that hashes or copies what we read.
func (l *lineReader) discard() error {
	_, err := io.Copy(io.Discard, l.r)
	return err
}
