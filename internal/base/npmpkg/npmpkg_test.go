package npmpkg_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/griddlehq/griddle/internal/base/npmpkg"
)

// publish points the real npm at a local registry that has one package, and gives the test an empty cache.
func publish(t *testing.T) npmpkg.Package { return publishWith(t, nil) }

// publishWith has the registry serve more bytes than those whose digest it lists.
func publishWith(t *testing.T, extra []byte) npmpkg.Package {
	t.Helper()
	var tarball bytes.Buffer
	compressed := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(compressed)
	err := archive.AddFS(fstest.MapFS{
		"package/package.json": {Data: []byte(`{"name":"@example/pinned","version":"1.0.0"}`)},
		"package/dist/a.js":    {Data: []byte("a")},
		"package/dist/a.map":   {Data: []byte("unwanted")},
		"package/lib.so":       {Data: []byte("library")},
	})
	if err := errors.Join(err, archive.Close(), compressed.Close()); err != nil {
		t.Fatal(err)
	}
	digest := sha512.Sum512(tarball.Bytes())
	integrity := "sha512-" + base64.StdEncoding.EncodeToString(digest[:])
	tarball.Write(extra)
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/@example/pinned":
			fmt.Fprintf(w, `{"name":"@example/pinned","versions":{"1.0.0":{"name":"@example/pinned","version":"1.0.0",
				"dist":{"tarball":"http://%s/pinned.tgz","integrity":%q}}}}`, r.Host, integrity)
		case "/pinned.tgz":
			_, _ = w.Write(tarball.Bytes())
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(registry.Close)
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("npm_config_cache", filepath.Join(home, "npm"))
	t.Setenv("npm_config_registry", registry.URL)
	t.Setenv("npm_config_noproxy", "127.0.0.1")
	t.Setenv("npm_config_fetch_retries", "0")
	t.Setenv("npm_config_update_notifier", "false")
	return npmpkg.Package{Name: "@example/pinned", Version: "1.0.0", Integrity: integrity, Files: []string{"lib.so", "dist/*.js"}}
}

// downloadCounter counts the downloads that progress announces.
type downloadCounter struct{ atomic.Int32 }

func (c *downloadCounter) Write(text []byte) (int, error) {
	c.Add(int32(bytes.Count(text, []byte("Downloading @example/pinned@1.0.0"))))
	return len(text), nil
}

func TestCallersShareOneDownload(t *testing.T) {
	pinned := publish(t)
	dir, err := pinned.Dir()
	if err != nil {
		t.Fatal(err)
	}
	// What a killed attempt leaves.
	if err := os.CopyFS(dir+".partial", fstest.MapFS{"files/stale": {}}); err != nil {
		t.Fatal(err)
	}

	var downloads downloadCounter
	var group errgroup.Group
	for range 5 {
		group.Go(func() error {
			got, err := pinned.Fetch(t.Context(), &downloads)
			if err == nil && got != dir {
				t.Errorf("fetched into %s, want %s", got, dir)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if downloads.Load() != 1 {
		t.Errorf("%d downloads, want 1", downloads.Load())
	}

	got := map[string]string{}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(content)
		return err
	})
	if diff := cmp.Diff(map[string]string{"lib.so": "library", "dist/a.js": "a"}, got); err != nil || diff != "" {
		t.Errorf("error %v, files (-want +got):\n%s", err, diff)
	}

	t.Setenv("PATH", "")
	if _, err := pinned.Fetch(t.Context(), nil); err != nil {
		t.Errorf("a cached package needed npm: %v", err)
	}
}

func TestFailuresLeaveNothing(t *testing.T) {
	for want, spoil := range map[string]func(*testing.T, *npmpkg.Package){
		"not the pinned":    func(_ *testing.T, p *npmpkg.Package) { p.Integrity = "sha512-other" },
		"has no absent.txt": func(_ *testing.T, p *npmpkg.Package) { p.Files = append(p.Files, "absent.txt") },
		"404":               func(_ *testing.T, p *npmpkg.Package) { p.Name = "@example/absent" },
		"Install Node.js":   func(t *testing.T, _ *npmpkg.Package) { t.Setenv("PATH", "") },
	} {
		t.Run(strings.Fields(want)[0], func(t *testing.T) {
			pinned := publish(t)
			spoil(t, &pinned)
			if _, err := pinned.Fetch(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q in it", err, want)
			}
			dir, _ := pinned.Dir()
			if left, _ := filepath.Glob(dir + "*"); !cmp.Equal(left, []string{dir + ".lock"}) {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestWithoutAPinnedDigestNpmChecksTheRegistrys(t *testing.T) {
	for extra, want := range map[string]string{"": "<nil>", "\x00": "EINTEGRITY"} {
		t.Run(want, func(t *testing.T) {
			unpinned := publishWith(t, []byte(extra))
			unpinned.Integrity = ""
			if _, err := unpinned.Fetch(t.Context(), nil); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		})
	}
}
