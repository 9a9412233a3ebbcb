import { useProject } from "../state/project";
import { hrefOf } from "../state/url";

export function useLinks() {
  const project = useProject().name;
  return {
    people: hrefOf({ project, page: "people" }),
    sessions: hrefOf({ project, page: "sessions" }),
    person: (id: string) => hrefOf({ project, page: "people", person: id }),
    /** `at` is any instant of the session, which an id that is no UUIDv7 does not tell. */
    session: (id: string, at: string) => hrefOf({ project, page: "sessions", session: id, at }),
  };
}
