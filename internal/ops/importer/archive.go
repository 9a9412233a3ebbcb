package importer

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"github.com/mholt/archives"
)

// maxArchiveDepth bounds archives inside archives, of which one can hold itself.
const maxArchiveDepth = 3

var errWorkbook = errors.New("this is a workbook: save it as CSV")

// unpack copies an archive's files to a spool, so that they can be read side by side and again.
func (s *source) unpack(ctx context.Context, name string, to *spool) (members []origin, err error) {
	var content io.Reader = s.Reader
	if _, sequential := s.archive.(archives.Tar); !sequential {
		file, size, err := s.randomAccess()
		if err != nil {
			return nil, err
		}
		content = io.NewSectionReader(file, 0, size)
	}
	err = s.archive.Extract(ctx, content, func(_ context.Context, file archives.FileInfo) error {
		switch inner := file.NameInArchive; {
		case inner == "[Content_Types].xml" || inner == "mimetype" || strings.HasPrefix(inner, "xl/"):
			return errWorkbook
		case !file.Mode().IsRegular() || strings.HasPrefix(path.Base(inner), ".") || strings.HasPrefix(inner, "__MACOSX/"):
			return nil
		}
		member, err := file.Open()
		if err != nil {
			return err
		}
		defer func() { _ = member.Close() }()
		copied, err := to.add(member)
		// The name is shown on a terminal.
		members = append(members, origin{name: name + "/" + strings.Trim(quote(file.NameInArchive), `"`), member: copied})
		return err
	})
	_, diskFailed := errors.AsType[*os.PathError](err)
	switch {
	case errors.Is(err, errWorkbook):
		return nil, errWorkbook
	case err != nil && !diskFailed && ctx.Err() == nil:
		return nil, damaged(err)
	case err == nil && len(members) == 0:
		return nil, errors.New("the archive holds no file")
	}
	return members, err
}
