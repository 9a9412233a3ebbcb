package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/griddlehq/griddle/internal/ops/doctor"
)

// undoing matches the names that golang-migrate and Flyway give to what takes a migration back.
var undoing = regexp.MustCompile(`(?i:[._]down\.sql)$|^U\d[\d._]*__`)

// readScripts reads files, and the .sql files of folders in the order of their names, 2 before 10.
func readScripts(cmd *cobra.Command, paths []string) (files []doctor.File, err error) {
	for _, path := range paths {
		names := []string{path}
		if entries, err := os.ReadDir(path); err == nil {
			names = nil
			for _, entry := range entries {
				if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".sql") && !undoing.MatchString(name) {
					names = append(names, filepath.Join(path, name))
				}
			}
			collate.New(language.Und, collate.Numeric).SortStrings(names)
		}
		if len(names) == 0 {
			return nil, unexaminedError{&doctor.InputError{File: path, Message: "the folder has no .sql file"}}
		}
		for _, name := range names {
			file, err := readScript(cmd, name)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	return files, nil
}

func readScript(cmd *cobra.Command, path string) (doctor.File, error) {
	name, source := "standard input", cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return doctor.File{}, unreadable(path, err)
		}
		defer func() { _ = file.Close() }()
		name, source = path, file
	}
	content, err := io.ReadAll(io.LimitReader(source, doctor.MaxFileBytes+1))
	if err != nil {
		return doctor.File{}, unreadable(name, err)
	}
	return doctor.File{Name: name, Content: content}, nil
}

func unreadable(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return unexaminedError{&doctor.InputError{File: name, Message: err.Error()}}
}
