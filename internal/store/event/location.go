package event

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"github.com/oschwald/geoip2-golang/v2"
)

// Locator finds where an address is, in a MaxMind or DB-IP database of cities or
// of countries. A nil or zero Locator finds nothing.
type Locator struct{ reader *geoip2.Reader }

// OpenLocator opens an .mmdb file. With no path, the Locator finds nothing.
func OpenLocator(path string) (*Locator, error) {
	if path == "" {
		return &Locator{}, nil
	}
	reader, err := geoip2.Open(path)
	if err != nil {
		return nil, fmt.Errorf("open location database %s: %w", path, err)
	}
	locator := &Locator{reader}
	if _, err := reader.City(netip.IPv4Unspecified()); err != nil {
		locator.Close()
		return nil, fmt.Errorf("%s is not a database of cities or countries: %w", path, err)
	}
	return locator, nil
}

// Close releases the file. No write may be under way.
func (l *Locator) Close() {
	if l.isOpen() {
		_ = l.reader.Close() // It was only read.
	}
}

func (l *Locator) isOpen() bool { return l != nil && l.reader != nil }

// locate fills in the parts of the location that were not sent, as long as the
// address agrees with those that were.
func (l *Locator) locate(s *sent, r *row) {
	country, region, city := &r.text[colCountry], &r.text[colRegion], &r.text[colCity]
	*country = strings.ToUpper(*country)
	*region = cmp.Or(*region, s.text(sentRegionCode))
	if !l.isOpen() || *region != "" || *city != "" || s.value(sentGeoIPDisable).IsTrue() {
		return
	}
	address, err := netip.ParseAddr(s.text(sentIP))
	if err != nil {
		return
	}
	place, err := l.reader.City(address.Unmap())
	if err != nil || *country != "" && *country != place.Country.ISOCode {
		return
	}
	*country, *city = place.Country.ISOCode, place.City.Names.English
	if len(place.Subdivisions) > 0 {
		*region = cmp.Or(place.Subdivisions[0].Names.English, place.Subdivisions[0].ISOCode)
	}
}
