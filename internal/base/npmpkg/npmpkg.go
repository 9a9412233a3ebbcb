// Package npmpkg fetches files that are too large to commit, or not Griddle's
// own, from pinned npm packages into the user's cache.
//
// The download goes through npm itself, so its registry, proxy and credentials
// settings apply. No script of the package runs.
package npmpkg

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/griddlehq/griddle/internal/base/filelock"
)

// Package is one exact release, and the files that Griddle needs of it.
type Package struct {
	Name    string
	Version string
	// Integrity is the tarball's digest, as `npm view SPEC dist.integrity` prints it.
	// If it is empty, npm's own check against the digest that the registry lists is the only one.
	Integrity string
	// Files are path.Match patterns from the package's root, such as "dist/*.js".
	// Each must match at least one file.
	Files []string
}

// Spec names the release as npm does.
func (p Package) Spec() string { return p.Name + "@" + p.Version }

// Dir is where Fetch puts the files. It exists only once all of them are there.
func (p Package) Dir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache folder for %s: %w", p.Spec(), err)
	}

	return filepath.Join(cache, "griddle", p.fileName()+"-"+p.selectionID()), nil
}

// Fetch returns the folder that holds the package's files, after downloading
// them if need be. Processes that call it at once share one download. Progress
// may be nil.
func (p Package) Fetch(ctx context.Context, progress io.Writer) (string, error) {
	dir, err := p.Dir()
	if err != nil {
		return "", err
	}
	if exists(dir) {
		return dir, nil
	}
	if progress == nil {
		progress = io.Discard
	}
	if err := p.install(ctx, dir, progress); err != nil {
		return "", fmt.Errorf("fetch %s: %w", p.Spec(), err)
	}
	return dir, nil
}

func (p Package) install(ctx context.Context, dir string, progress io.Writer) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock, err := filelock.Wait(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if exists(dir) {
		return nil
	}

	// The name is fixed, so that a killed attempt is cleared by the next one.
	scratch := dir + ".partial"
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	if err := os.Mkdir(scratch, 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	tarball, err := p.download(ctx, scratch, dir, progress)
	if err != nil {
		return err
	}
	if err := p.verify(tarball); err != nil {
		return err
	}
	unpacked := filepath.Join(scratch, "files")
	done := announce(progress, "Unpacking into "+dir)
	err = p.unpack(tarball, unpacked)
	done()
	if err != nil {
		return err
	}
	return os.Rename(unpacked, dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// fileName is what npm calls the release's tarball, less the extension.
func (p Package) fileName() string {
	return strings.NewReplacer("@", "", "/", "-").Replace(p.Name) + "-" + p.Version
}

// selectionID keeps a Griddle that wants more files of the same release from
// trusting the folder of one that wanted fewer.
func (p Package) selectionID() string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.Join(p.Files, "\n"))))
}
