package backup

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/griddlehq/griddle/internal/db/schema"
)

// Verify reads a backup to its end, which checks its checksum.
func Verify(in io.Reader) (Summary, error) {
	return read(in, func(string, []byte) error { return nil })
}

// read passes on each entry between the header and the summary.
func read(in io.Reader, each func(name string, content []byte) error) (summary Summary, err error) {
	plain, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return summary, err
	}
	defer plain.Close()
	archive := tar.NewReader(plain)

	var head header
	name, content, err := nextEntry(archive)
	switch {
	case err != nil:
		return summary, err
	case name != headerEntry || json.Unmarshal(content, &head) != nil:
		return summary, ErrDamaged
	case head.Format > format:
		return summary, fmt.Errorf("%w (the backup has format %d)", schema.ErrNewerData, head.Format)
	}
	for {
		if name, content, err = nextEntry(archive); err != nil {
			return summary, err
		}
		if name == summaryEntry {
			break
		}
		if err := each(name, content); err != nil {
			return summary, err
		}
	}
	_, err = io.Copy(io.Discard, plain)
	if err = errors.Join(err, json.Unmarshal(content, &summary)); err != nil {
		return summary, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return summary, nil
}

func nextEntry(archive *tar.Reader) (name string, content []byte, err error) {
	entry, err := archive.Next()
	if err == nil && entry.Size > maxEntryBytes {
		err = fmt.Errorf("an entry has %d bytes", entry.Size)
	}
	if err == nil {
		content, err = io.ReadAll(archive)
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "", nil, fmt.Errorf("%w: it ends too soon", ErrDamaged)
	case err != nil:
		return "", nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return entry.Name, content, nil
}
