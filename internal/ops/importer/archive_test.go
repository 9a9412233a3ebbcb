package importer

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/mholt/archives"
)

// zipped takes names and contents in turn.
func zipped(files ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		file, _ := w.Create(files[i])
		_, _ = io.WriteString(file, files[i+1])
	}
	_ = w.Close()
	return out.String()
}

func TestCompressedFilesAndArchives(t *testing.T) {
	early, late := strings.Repeat(view(0, "/a"), 300), view(1, "/b")
	want := mustImport(t, Options{}, early+late)
	compressed := func(format archives.Compressor) string {
		var out bytes.Buffer
		w, _ := format.OpenWriter(&out)
		_, _ = io.WriteString(w, early+late)
		_ = w.Close()
		return out.String()
	}
	var tarball bytes.Buffer
	w := tar.NewWriter(&tarball)
	_ = w.WriteHeader(&tar.Header{Name: "access.log", Size: int64(len(early + late))})
	_, _ = io.WriteString(w, early+late)
	_ = w.Close()

	for name, content := range map[string]string{
		"bzip2":        compressed(archives.Bz2{}),
		"xz":           compressed(archives.Xz{}),
		"log.br":       compressed(archives.Brotli{}),
		"zip":          zipped("logs/", "", "logs/access.log", late, "logs/access.log.1.gz", gzipped(early), "__MACOSX/._access.log", "\x00", ".DS_Store", "\x00"),
		"tar":          gzipped(tarball.String()),
		"my.brand.log": early + late,
		"unpacked.gz":  early + late,
	} {
		t.Run(name, func(t *testing.T) {
			r := importPaths(t.Context(), Options{}, save(t, name, content))
			wantRejections(t, r, nil)
			same(t, r.events, want)
			if content != early+late {
				wantError(t, importPaths(t.Context(), Options{}, save(t, name, content[:len(content)-12])).err, "damaged or cut short")
			}
		})
	}
	same(t, mustImport(t, Options{}, zipped("a", early+late)), want)
	wantError(t, importText(Options{}, zipped("a", zipped("b", zipped("c", zipped("d", late))))).err, "too many archives")
}
