package tracker

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(header, value string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, Path, nil)
	request.Header.Set(header, value)
	response := httptest.NewRecorder()
	Handler().ServeHTTP(response, request)
	return response
}

func TestUnderFiveKilobytesGzipped(t *testing.T) {
	response := get("Accept-Encoding", "gzip, deflate, br, zstd")
	if size := response.Body.Len(); size >= 5000 {
		t.Errorf("the script is %d bytes on the wire", size)
	}
	inflated, err := gzip.NewReader(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	if body, err := io.ReadAll(inflated); err != nil || !bytes.Equal(body, script) {
		t.Errorf("the response does not inflate to the script: %v", err)
	}
}

func TestBrowsersCanCacheIt(t *testing.T) {
	plain := get("Accept-Encoding", "identity")
	if !bytes.Equal(plain.Body.Bytes(), script) {
		t.Error("the response is not the script")
	}
	for name, want := range map[string]string{"Content-Type": "text/javascript", "Cache-Control": "max-age=3600", "Vary": "Accept-Encoding"} {
		if got := plain.Header().Get(name); !strings.Contains(got, want) {
			t.Errorf("%s is %q, want %q in it", name, got, want)
		}
	}
	for etag, want := range map[string]int{plain.Header().Get("ETag"): http.StatusNotModified, `W/"older"`: http.StatusOK} {
		if got := get("If-None-Match", etag).Code; got != want {
			t.Errorf("If-None-Match %s: got %d, want %d", etag, got, want)
		}
	}
}
