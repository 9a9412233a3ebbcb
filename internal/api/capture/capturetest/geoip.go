package capturetest

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// GeoIP writes a location database that knows one network, and gives its path.
func GeoIP(t testing.TB, cidr, country, city string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	_, network, err := net.ParseCIDR(cidr)
	must(err)
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "GeoLite2-City", IncludeReservedNetworks: true})
	must(err)
	must(tree.Insert(network, mmdbtype.Map{
		"country": mmdbtype.Map{"iso_code": mmdbtype.String(country)},
		"city":    mmdbtype.Map{"names": mmdbtype.Map{"en": mmdbtype.String(city)}},
	}))
	var file bytes.Buffer
	_, err = tree.WriteTo(&file)
	must(err)
	path := filepath.Join(t.TempDir(), "test.mmdb")
	must(os.WriteFile(path, file.Bytes(), 0o600))
	return path
}
