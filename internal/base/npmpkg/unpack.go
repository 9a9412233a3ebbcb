package npmpkg

import (
	"archive/tar"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

func (p Package) verify(tarball string) error {
	if p.Integrity == "" {
		return nil
	}
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	digest := sha512.New()
	if _, err := io.Copy(digest, file); err != nil {
		return err
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(digest.Sum(nil)); got != p.Integrity {
		return fmt.Errorf("the download has digest %s, not the pinned %s; check which registry npm uses", got, p.Integrity)
	}
	return nil
}

// unpack copies the chosen files of tarball into dir.
func (p Package) unpack(tarball, dir string) error {
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	inflated, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	unmatched := slices.Clone(p.Files)
	for archive := tar.NewReader(inflated); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(header.Name, "package/")
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // A bad pattern is reported as unmatched.
			return matched
		}
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(name) || !slices.ContainsFunc(p.Files, matches) {
			continue
		}
		unmatched = slices.DeleteFunc(unmatched, matches)
		if err := writeSynced(filepath.Join(dir, name), archive); err != nil {
			return err
		}
	}
	if len(unmatched) > 0 {
		return fmt.Errorf("the package has no %s", strings.Join(unmatched, ", "))
	}
	return nil
}

func writeSynced(name string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
