package embedded

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/griddlehq/griddle/internal/base/npmpkg"
)

const (
	libraryVariable = "CHDB_LIB_PATH"
	// chDB gives the file this name on macOS too.
	libraryFile    = "libchdb.so"
	libraryVersion = "26.7.3-stable.1"
)

// releases are chDB's own builds of the library, by GOOS/GOARCH. One with no
// digest pinned is checked against the digest that the registry lists for it.
var releases = map[string]npmpkg.Package{
	"linux/amd64":  release("linux-x64-gnu", "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw=="),
	"linux/arm64":  release("linux-arm64-gnu", ""),
	"darwin/amd64": release("darwin-x64", ""),
	"darwin/arm64": release("darwin-arm64", ""),
}

func release(platform, integrity string) npmpkg.Package {
	return npmpkg.Package{Name: "@chdb/lib-" + platform, Version: libraryVersion, Integrity: integrity, Files: []string{libraryFile}}
}

// FindLibrary gives the path of the engine. It looks in CHDB_LIB_PATH, beside the program and in the user's
// cache, which it fills if need be.
func FindLibrary(ctx context.Context, progress io.Writer) (string, error) {
	if path := os.Getenv(libraryVariable); path != "" {
		info, err := os.Stat(path)
		if err != nil {
			return "", fmt.Errorf("%s: %w", libraryVariable, err)
		}
		if info.IsDir() {
			path = filepath.Join(path, libraryFile)
		}
		return filepath.Abs(path)
	}
	if program, err := os.Executable(); err == nil {
		path := filepath.Join(filepath.Dir(program), libraryFile)
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return fetchLibrary(ctx, runtime.GOOS+"/"+runtime.GOARCH, progress)
}

func fetchLibrary(ctx context.Context, platform string, progress io.Writer) (string, error) {
	pinned, ok := releases[platform]
	if !ok {
		return "", fmt.Errorf("the ClickHouse engine has no build for %s", platform)
	}
	dir, err := pinned.Fetch(ctx, progress)
	if err != nil {
		return "", fmt.Errorf("%w\nIf you have the ClickHouse engine's %s already, put it beside this program or name it in %s", err, libraryFile, libraryVariable)
	}
	return filepath.Join(dir, libraryFile), nil
}
