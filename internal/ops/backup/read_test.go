package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/griddlehq/griddle/internal/db/schema"
)

const (
	thisFormat = `{"format":1}`
	twoRows    = `{"version":"1.0","rows":{"t":2}}`
)

// archive makes a file of pairs of an entry's name and its content.
func archive(t *testing.T, entries ...string) []byte {
	t.Helper()
	var file bytes.Buffer
	compressed, err := zstd.NewWriter(&file, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16))
	w := writer{archive: tar.NewWriter(compressed)}
	for i := 0; i < len(entries); i += 2 {
		err = errors.Join(err, w.entry(entries[i], []byte(entries[i+1])))
	}
	if err := errors.Join(err, w.archive.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestVerify(t *testing.T) {
	whole := archive(t, headerEntry, thisFormat, "t/000001.rows", "\x01\x02", summaryEntry, twoRows)
	if summary, err := Verify(bytes.NewReader(whole)); err != nil || summary.Version != "1.0" || summary.Total() != 2 {
		t.Errorf("got %+v, %v", summary, err)
	}
	f := func(name string, file []byte, want error) {
		t.Helper()
		if _, err := Verify(bytes.NewReader(file)); !errors.Is(err, want) {
			t.Errorf("%s, of %d bytes: got %v, want %v", name, len(file), err, want)
		}
	}
	f("another kind of file", []byte("id,event\n"), ErrDamaged)
	f("another archive", archive(t, "notes.txt", thisFormat, summaryEntry, twoRows), ErrDamaged)
	f("a broken header", archive(t, headerEntry, "{", summaryEntry, twoRows), ErrDamaged)
	f("no summary", archive(t, headerEntry, thisFormat), ErrDamaged)
	f("a broken summary", archive(t, headerEntry, thisFormat, summaryEntry, "{"), ErrDamaged)
	f("a later format", archive(t, headerEntry, `{"format":2}`, summaryEntry, twoRows), schema.ErrNewerData)
	f("a wrong checksum", append(bytes.Clone(whole[:len(whole)-1]), ^whole[len(whole)-1]), ErrDamaged)
	for length := range len(whole) {
		f("a file that is cut short", whole[:length], ErrDamaged)
	}
}
