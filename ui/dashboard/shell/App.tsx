import { Form } from "../components/Form";
import { SignedIn, useSignIn } from "../state/session";
import { Params, useAddress } from "../state/url";
import { Entrance } from "./Entrance";
import { SignIn } from "./SignIn";
import { Workspace } from "./Workspace";

export function App() {
  const params = useAddress();
  const [access, signIn] = useSignIn();
  switch (access.is) {
    case "checking":
      return null;
    case "signed out":
      return <SignIn key={access.problem} problem={access.problem} signIn={signIn} />;
    case "failed":
      return (
        <Entrance title="The dashboard did not load">
          <Form action="Try again" onSubmit={access.retry}>
            <p role="alert">{access.problem}</p>
          </Form>
        </Entrance>
      );
    case "dead link":
      return (
        <Entrance title={access.expired ? "This link has expired" : "This link no longer works"}>
          <p role="alert">
            {!access.expired && "It has been revoked, or part of it is missing. "}
            Ask whoever gave it to you for a new one.
          </p>
        </Entrance>
      );
    case "open":
      return (
        <SignedIn.Provider value={access.session}>
          <Params.Provider value={params}>
            <Workspace />
          </Params.Provider>
        </SignedIn.Provider>
      );
  }
}
