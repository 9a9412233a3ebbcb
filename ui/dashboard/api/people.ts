// People, their sessions and their events. Times are in UTC.

export type Properties = Record<string, unknown>;

export interface Paged<Data> {
  data: Data;
  next_cursor: string | null;
}

export interface Profile {
  id: string;
  properties: Properties;
  version: number;
  first_seen: string | null;
  last_seen: string | null;
  aliases: string[];
}

export interface StoredEvent {
  id: string;
  event: string;
  timestamp: string;
  distinct_id: string;
  session_id: string;
  properties: Properties;
}

export interface Session {
  id: string;
  distinct_id: string;
  start: string;
  duration: number;
  views: number;
  event_count: number;
  entry_page: string;
  exit_page: string;
  channel: string;
  source: string;
  referring_domain: string;
  utm_campaign: string;
  country: string;
  city: string;
  browser: string;
  os: string;
  device: string;
}
