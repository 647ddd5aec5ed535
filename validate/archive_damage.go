package validate

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
)

const zipHeaderSignature = "PK\x03\x04"

// checkZip checks any zip. No checksum covers a zip's directory, so damage there looks like
// a missing file, a password or a huge size; those verdicts are checked before they are given.
func checkZip(r io.ReaderAt, size int64) Report {
	var report Report
	if archive, err := openAnyZip(r, size); err != nil {
		report = rejected(KindBackup, err)
	} else {
		report = archive.Check()
	}
	if len(report.Findings) == 0 {
		return report
	}
	switch report.Findings[0].Code {
	case codeMemberMissing, codeManifestMissing, codeNoManifest, codeZipName, codeZipUnsupported, codeLimit:
		if file := misdescribedFile(r, size); file != nil {
			return rejected(KindBackup, memberFailure(file.Name, codeZipDamaged, "the zip is damaged: its directory does not agree with this file"))
		}
	}
	return report
}

// misdescribedFile returns the first file whose own header contradicts the zip's directory, or nil.
func misdescribedFile(r io.ReaderAt, size int64) *zip.File {
	const deflateRatio = 1032 // the most that deflate can reach
	source := &zipSource{r: r, metered: true}
	directory, _ := zip.NewReader(source, size)
	if directory == nil || len(directory.File) > maxZipEntries {
		return nil
	}
	source.metered = false
	for _, file := range directory.File {
		header, found := readZipHeader(r, file)
		if found && (slashed(header.Name) != slashed(file.Name) || header.Method != file.Method || header.Flags != file.Flags) ||
			file.Method == zip.Deflate && file.UncompressedSize64/deflateRatio > file.CompressedSize64 {
			return file
		}
	}
	return nil
}

// readZipHeader searches back from a file's data, since archive/zip does not say where its header begins.
func readZipHeader(r io.ReaderAt, file *zip.File) (header zip.FileHeader, found bool) {
	const fixedSize, searched = 30, 1 << 10
	end, err := file.DataOffset()
	if err != nil {
		return header, false
	}
	data := make([]byte, min(end, searched))
	if _, err := r.ReadAt(data, end-int64(len(data))); err != nil {
		return header, false
	}
	start := bytes.LastIndex(data, []byte(zipHeaderSignature))
	if start < 0 || len(data)-start < fixedSize {
		return header, false
	}
	number := func(at int) uint16 { return binary.LittleEndian.Uint16(data[start+at:]) }
	rest, nameSize, extraSize := data[start+fixedSize:], int(number(26)), int(number(28))
	if nameSize+extraSize != len(rest) {
		return header, false
	}
	return zip.FileHeader{Flags: number(6), Method: number(8), Name: string(rest[:nameSize])}, true
}
