package capture

import (
	"context"
	"io"
	"net/http"

	"github.com/griddlehq/griddle/internal/api/httpbody"
)

// ReadBody is httpbody.Read for a sender who is not yet known, with a *Refusal for its error.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) (string, error) {
	httpbody.MarkPublic(r)
	return textOrRefusal(httpbody.Read(w, r, limit))
}

// Decompress is httpbody.Decompress, with a *Refusal for its error.
func Decompress(ctx context.Context, compressed io.Reader, encoding string, limit int64) (string, error) {
	return textOrRefusal(httpbody.Decompress(ctx, compressed, encoding, limit))
}

func textOrRefusal(content []byte, refusal *httpbody.Error) (string, error) {
	if refusal != nil {
		return "", (*Refusal)(refusal)
	}
	return string(content), nil
}
