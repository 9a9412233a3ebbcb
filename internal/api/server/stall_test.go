package server_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/griddlehq/griddle/internal/program/app"
	"github.com/griddlehq/griddle/internal/program/app/apptest"
)

const stallBudget = 1 << 20

func withStallBudget(config *app.Config) { config.BodyMemory = stallBudget }

// stall sends all of a request but the last byte of its body.
func stall(t *testing.T, s *apptest.Server, path, headers, body string) net.Conn {
	t.Helper()
	connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { connection.Close() })
	held := s.Bodies.Held()
	fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: griddle\r\n%sContent-Length: %d\r\n\r\n%s", path, headers, len(body)+1, body)
	eventually(t, "what was sent, and no more, is held", func() bool { return s.Bodies.Held() == held+int64(len(body)) })
	return connection
}

func wantStatus(t *testing.T, connection net.Conn, status int) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != status {
		t.Errorf("status %d, want %d", response.StatusCode, status)
	}
}

func padded(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func TestStalledBodiesHoldOnlyWhatWasSent(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, withStallBudget)
	shop := s.NewProject("shop")
	for range 15 {
		stall(t, s, "/e/", "Content-Encoding: gzip\r\n", gzipped(padded("", stallBudget/4)))
	}
	for range 20 {
		stall(t, s, "/e/", "", padded("", 60<<10))
	}
	shop.Call("POST", "/events", padded(oneView, stallBudget)).Want(http.StatusOK, `"accepted":1`)
}

func TestAStalledBodyGivesWay(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, withStallBudget)
	shop, rival := s.NewProject("shop"), s.NewProject("rival")
	stranger := stall(t, s, "/e/", "", padded("", stallBudget/2))
	s.Call("", "POST", "/batch/", padded(`{"api_key":"`+shop.Keys.Capture+`","batch":[`+viewNow+`]}`, stallBudget/4)).Want(http.StatusOK)
	wantStatus(t, stranger, http.StatusServiceUnavailable)

	eventually(t, "no body is held", func() bool { return s.Bodies.Held() == 0 })
	keyed := stall(t, s, rival.Path+"/events", "Authorization: Bearer "+rival.Keys.Write+"\r\n", padded("", stallBudget))
	shop.Call("POST", "/events", padded(oneView, stallBudget/2)).Want(http.StatusOK, `"accepted":1`)
	wantStatus(t, keyed, http.StatusServiceUnavailable)
}

func TestStrangersCannotDisplaceAWrite(t *testing.T) {
	t.Parallel()
	s := apptest.New(t, withStallBudget)
	shop := s.NewProject("shop")
	bomb := gzipped(padded("", stallBudget*3/4))
	s.Call("", "POST", "/e/", bomb).Want(http.StatusServiceUnavailable, "body-memory")
	s.Call(shop.Keys.Capture, "POST", shop.Path+"/events", bomb, "Content-Encoding", "gzip").Want(http.StatusServiceUnavailable, "body-memory")

	eventually(t, "no body is held", func() bool { return s.Bodies.Held() == 0 })
	slow := stall(t, s, shop.Path+"/events", "Authorization: Bearer "+shop.Keys.Write+"\r\n", padded(oneView, stallBudget*3/4))
	s.Call("", "POST", "/e/", gzipped(padded("", stallBudget/3))).Want(http.StatusServiceUnavailable, "body-memory")
	fmt.Fprint(slow, "\n")
	wantStatus(t, slow, http.StatusOK)
}
