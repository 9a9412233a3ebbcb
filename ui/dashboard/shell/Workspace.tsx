import { useLayoutEffect } from "preact/hooks";
import { Empty } from "../components/Loaded";
import { ProjectProvider } from "../state/project";
import { useSession } from "../state/session";
import { recall, remember } from "../state/storage";
import { amend, useParams } from "../state/url";
import { Header } from "./Header";
import { NewProject } from "./NewProject";
import { pagesFor } from "./pages";

/** Shows the project and the page that the address names. */
export function Workspace() {
  const { kind, projects } = useSession();
  const params = useParams();
  const named = (name: string | null) => projects.find((project) => project.name === name);
  const wanted = params.get("project");
  const project = wanted ? named(wanted) : (named(recall("project")) ?? projects[0]);
  const pages = pagesFor(kind);
  const creating = kind === "admin" && (params.get("page") === "new" || projects.length === 0);
  const page = creating ? undefined : (pages.find(({ id }) => id === params.get("page")) ?? pages[0]);

  useLayoutEffect(() => {
    document.title = [page?.title, project?.name, "Griddle"].filter(Boolean).join(" · ");
    if (!project) return;
    remember("project", project.name);
    if (!wanted) amend({ project: project.name });
  }, [project, page, wanted]);

  return (
    <>
      <Header project={project} pages={pages} current={page} />
      <main>
        {creating && <NewProject />}
        {page && !project && <Empty>This key opens no project named “{wanted}”.</Empty>}
        {page && project && (
          <ProjectProvider key={project.name} project={project}>
            <page.Content />
          </ProjectProvider>
        )}
      </main>
    </>
  );
}
