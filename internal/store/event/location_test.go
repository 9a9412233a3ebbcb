package event

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

func writeDatabase(t *testing.T, databaseType string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	named := func(name string) mmdbtype.Map {
		return mmdbtype.Map{"names": mmdbtype.Map{"en": mmdbtype.String(name)}}
	}
	country := func(code string) mmdbtype.Map { return mmdbtype.Map{"iso_code": mmdbtype.String(code)} }
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: databaseType, IncludeReservedNetworks: true})
	must(err)
	for prefix, record := range map[string]mmdbtype.Map{
		"192.0.2.0/24":  {"country": country("DE"), "subdivisions": mmdbtype.Slice{named("Bavaria")}, "city": named("Munich")},
		"2001:db8::/32": {"country": country("JP")},
	} {
		_, network, err := net.ParseCIDR(prefix)
		must(err)
		must(tree.Insert(network, record))
	}
	var file bytes.Buffer
	_, err = tree.WriteTo(&file)
	must(err)
	path := filepath.Join(t.TempDir(), "test.mmdb")
	must(os.WriteFile(path, file.Bytes(), 0o600))
	return path
}

func testLocator(t *testing.T) *Locator {
	t.Helper()
	locator, err := OpenLocator(writeDatabase(t, "GeoLite2-City"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(locator.Close)
	return locator
}

func TestLocation(t *testing.T) {
	locator := testLocator(t)
	f := func(properties, want string) {
		t.Helper()
		r := enriched(t, Pageview, properties, locator)
		if got := strings.Join(r.text[colCountry:colCity+1], "/"); got != want || strings.Contains(r.properties, "$ip") {
			t.Errorf("%s: got %s and %s, want %s", properties, got, r.properties, want)
		}
	}
	f(`{"$ip":"192.0.2.7"}`, "DE/Bavaria/Munich")
	f(`{"$ip":"::ffff:192.0.2.7","$ip":"192.0.2.8"}`, "DE/Bavaria/Munich")
	f(`{"$ip":"2001:db8::1"}`, "JP//")
	f(`{"$ip":"198.51.100.1"}`, "//")
	f(`{"$ip":"nonsense"}`, "//")
	f(`{"$ip":"192.0.2.7","$geoip_disable":true}`, "//")
	f(`{"$ip":"192.0.2.7","$geoip_country_code":"de"}`, "DE/Bavaria/Munich")
	f(`{"$ip":"192.0.2.7","$geoip_country_code":"FR"}`, "FR//")
	f(`{"$ip":"192.0.2.7","$geoip_country_code":"DE","$geoip_city_name":"Kiel"}`, "DE//Kiel")
	f(`{"$geoip_country_code":"US","$geoip_subdivision_1_code":"CA"}`, "US/CA/")
}

func TestOpenLocatorRefusesOtherFiles(t *testing.T) {
	for _, path := range []string{writeDatabase(t, "GeoLite2-ASN"), "location_test.go", "missing.mmdb"} {
		if _, err := OpenLocator(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want an error that names it", path, err)
		}
	}
}
