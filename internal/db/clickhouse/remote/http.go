package remote

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"

	"github.com/griddlehq/griddle/internal/db/clickhouse"
)

// maxField is under a server's default http_max_field_value_size of 128 KiB,
// even once every byte has been escaped.
const maxField = 60 << 10

// transport does two things that the client does not. It moves parameters from
// the URL, which proxies cap and log, to the body. And it reports what was read.
type transport struct{ *http.Transport }

func newTransport(base *http.Transport) (http.RoundTripper, error) { return transport{base}, nil }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	// The client takes an empty password for a wish to log in by certificate, which a DSN cannot give.
	request.Header.Del("X-ClickHouse-SSL-Certificate-Auth")
	// The client turns the deadline of its greeting into a setting, which a read-only user may not send.
	if _, isGreeting := request.Context().Deadline(); isGreeting {
		inURL := request.URL.Query()
		inURL.Del("max_execution_time")
		request.URL.RawQuery = inURL.Encode()
	}
	if err := moveParamsToBody(request); err != nil {
		return nil, err
	}
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// The last answer counts, as a new connection's greeting comes in the same context.
	if read := progressOf(request.Context()); read != nil {
		var summary struct {
			Rows  uint64 `json:"read_rows,string"`
			Bytes uint64 `json:"read_bytes,string"`
		}
		if json.Unmarshal([]byte(response.Header.Get("X-ClickHouse-Summary")), &summary) == nil {
			read.rows.Store(summary.Rows)
			read.bytes.Store(summary.Bytes)
		}
	}
	return response, nil
}

func moveParamsToBody(request *http.Request) error {
	if strings.HasPrefix(request.Header.Get("Content-Type"), "multipart/") {
		return nil // It holds external data.
	}
	inURL := request.URL.Query()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name := range inURL {
		if strings.HasPrefix(name, "param_") {
			_ = form.WriteField(name, inURL.Get(name)) // A buffer takes any write.
			delete(inURL, name)
		}
	}
	if body.Len() == 0 {
		return nil
	}
	sql, err := io.ReadAll(request.Body)
	if err = errors.Join(err, request.Body.Close()); err != nil {
		return err
	}
	// The server joins the fields of this name.
	for piece := range slices.Chunk(sql, maxField) {
		_ = form.WriteField("query", string(piece))
	}
	_ = form.Close()

	request.URL.RawQuery = inURL.Encode()
	request.Header.Set("Content-Type", form.FormDataContentType())
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body.Bytes())), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(body.Len())
	return nil
}

// splitLongParams binds a value that is too long for one field as several, which
// the server joins into the same constant.
func splitLongParams(statement clickhouse.Statement) clickhouse.Statement {
	for name, param := range statement.Params {
		if len(param.Text) <= maxField {
			continue
		}
		text := param.Text
		if param.Type != "String" {
			text = clickhouse.String(text).Text
		}
		statement.Params = maps.Clone(statement.Params)
		delete(statement.Params, name)
		var pieces []string
		for text != "" {
			end := min(len(text), maxField)
			if backslashes := end - len(strings.TrimRight(text[:end], `\`)); backslashes%2 == 1 && end < len(text) {
				end++ // An escape stays in one piece.
			}
			piece := fmt.Sprintf("%s_piece%d", name, len(pieces))
			statement.Params[piece], text = clickhouse.Param{Type: "String", Text: text[:end]}, text[end:]
			pieces = append(pieces, "{"+piece+":String}")
		}
		joined := "CAST(concat(" + strings.Join(pieces, ", ") + ", '') AS " + param.Type + ")"
		statement.SQL = strings.ReplaceAll(statement.SQL, "{"+name+":"+param.Type+"}", joined)
	}
	return statement
}
