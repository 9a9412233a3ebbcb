package traffic

import (
	"strconv"
	"strings"

	"github.com/griddlehq/griddle/internal/store/event"
)

// Each entry is a country, its usual language, its minutes ahead of UTC in
// winter, and any region/city pairs, in order of traffic.
const countryTable = `
US en -300 California/San_Francisco New_York/New_York Washington/Seattle Texas/Austin California/Los_Angeles Illinois/Chicago,
DE de 60 Berlin/Berlin Bavaria/Munich Hamburg/Hamburg North_Rhine-Westphalia/Cologne,
GB en 0 England/London England/Manchester Scotland/Edinburgh,
IN en 330 Karnataka/Bengaluru Maharashtra/Mumbai Delhi/New_Delhi Maharashtra/Pune,
FR fr 60 Île-de-France/Paris Auvergne-Rhône-Alpes/Lyon, CA en -300 Ontario/Toronto Quebec/Montreal,
BR pt -180 São_Paulo/São_Paulo Rio_de_Janeiro/Rio_de_Janeiro, NL nl 60 North_Holland/Amsterdam Utrecht/Utrecht,
JP ja 540 Tokyo/Tokyo Osaka/Osaka, AU en 600 New_South_Wales/Sydney Victoria/Melbourne,
ES es 60 Madrid/Madrid Catalonia/Barcelona, PL pl 60 Mazovia/Warsaw Lesser_Poland/Kraków,
SE sv 60 Stockholm/Stockholm, IT it 60 Lombardy/Milan Lazio/Rome, CH de 60 Zurich/Zurich, KR ko 540 Seoul/Seoul,
MX es -360 Mexico_City/Mexico_City, ID id 420 Jakarta/Jakarta, TR tr 180 Istanbul/Istanbul, UA uk 120 Kyiv_City/Kyiv,
SG en 480, CN zh 480, VN vi 420, AT de 60, BE nl 60, DK da 60, NO nb 60, FI fi 120, CZ cs 60, PT pt 0,
IE en 0, IL he 120, AR es -180, TW zh 480, RO ro 120, NZ en 720, ZA en 120, PH en 480, HK zh 480, TH th 420,
NG en 60, CO es -300, PK en 300, MY en 480, HU hu 60, GR el 120, CL es -180, EG ar 120, BD bn 360, AE en 240,
BG bg 120, RS sr 60, KE en 180, PE es -300, SK sk 60, HR hr 60, LT lt 120, EE et 120, SA ar 180, MA fr 60,
SI sl 60, LV lv 120, NP ne 345, LK en 330, KZ ru 300, UY es -180, EC es -300, GH en 0, TN fr 60, GE ka 240,
CR es -360, LU fr 60, CY el 120, IS is 0, DZ fr 60, AM hy 240, DO es -240, GT es -360, UZ uz 300, JO ar 180,
MD ro 120, BA bs 60, MT en 60, ET am 180, UG en 180, KH km 420, BO es -240, PA es -300, QA ar 180, AL sq 60,
MK mk 60, PY es -180, TZ sw 180, SN fr 0, RW en 120, MN mn 480, JM en -300, MU en 240, FJ en 720, BT en 360`

// countries holds, for each country, the properties of each place in it.
var countries = func() choice[choice[event.Properties]] {
	var all []choice[event.Properties]
	for entry := range strings.SplitSeq(countryTable, ",") {
		all = append(all, byRank(1, placesOf(strings.Fields(entry))...))
	}
	return byRank(1.25, all...)
}()

func placesOf(entry []string) []event.Properties {
	code, language, cities := entry[0], entry[1], entry[3:]
	minutesAhead, _ := strconv.ParseInt(entry[2], 10, 64) // The table is constant.
	places := make([]event.Properties, max(len(cities), 1))
	for i := range places {
		places[i].SetText("$geoip_country_code", code)
		places[i].SetText("$browser_language", language+"-"+code)
		places[i].Set("$timezone_offset", event.Int(-minutesAhead))
		if len(cities) > 0 {
			region, city, _ := strings.Cut(strings.ReplaceAll(cities[i], "_", " "), "/")
			places[i].SetText("$geoip_subdivision_1_name", region)
			places[i].SetText("$geoip_city_name", city)
		}
	}
	return places
}
