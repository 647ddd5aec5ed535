package disk

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// cborHeader is the size of a value's length and checksum.
const cborHeader = 8

// Neither can fail, since the options are constant. A name or a reason need not be UTF-8.
var (
	cborEncoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.UserBufferEncMode()
	cborDecoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()
)

// SaveCBOR is SaveCache for a value that grows, and that no person reads. It is several times as fast as JSON.
func SaveCBOR(path string, value any) error {
	buffer := bytes.NewBuffer(make([]byte, cborHeader, 4<<10))
	if err := cborEncoding.MarshalToBuffer(value, buffer); err != nil {
		return err
	}
	content := buffer.Bytes()
	binary.BigEndian.PutUint32(content, uint32(len(content)-cborHeader))
	binary.BigEndian.PutUint32(content[4:], crc32.ChecksumIEEE(content[cborHeader:]))
	return rewrite(path, content)
}

// LoadCBOR is LoadCache for what SaveCBOR has stored.
func LoadCBOR(path string, value any) bool {
	body := readWhole(path, func(content []byte) ([]byte, bool) {
		if len(content) < cborHeader {
			return nil, false
		}
		body := content[cborHeader:min(int64(len(content)), cborHeader+int64(binary.BigEndian.Uint32(content)))]
		return body, crc32.ChecksumIEEE(body) == binary.BigEndian.Uint32(content[4:])
	})
	return body != nil && cborDecoding.Unmarshal(body, value) == nil
}
