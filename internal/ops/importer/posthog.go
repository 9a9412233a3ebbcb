package importer

import "strings"

// postHogRole is what a column would mean in one of PostHog's event exports.
// Those hold the event in the usual columns, beside others that describe
// PostHog's own storage or copy the person, and are no properties of the event.
type postHogRole int

const (
	ordinary postHogRole = iota
	eventUUID
	bookkeeping
	telltale // bookkeeping that, beside a uuid, shows who wrote the file
)

func postHogRoleOf(name string) postHogRole {
	name, flattened := strings.CutPrefix(strings.ToLower(name), "*.")
	switch name {
	case "uuid":
		return eventUUID
	case "_inserted_at", "person_properties", "bq_ingested_timestamp", "site_url":
		return telltale
	case "team_id", "created_at", "person_id", "person_mode", "elements", "set", "set_once":
		if flattened {
			return telltale
		}
		return bookkeeping
	}
	if strings.HasPrefix(name, "person.") || strings.HasPrefix(name, "elements.") {
		return bookkeeping
	}
	return ordinary
}

func fromPostHog(fields []field) bool {
	var hasUUID, hasTelltale bool
	for _, f := range fields {
		hasUUID = hasUUID || f.postHog == eventUUID
		hasTelltale = hasTelltale || f.postHog == telltale || f.name == "elements_chain"
	}
	return hasUUID && hasTelltale
}
