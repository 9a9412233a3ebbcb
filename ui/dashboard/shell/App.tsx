import { SignedIn, useSignIn } from "../state/session";
import { Params, useAddress } from "../state/url";
import { SignIn } from "./SignIn";
import { Workspace } from "./Workspace";

export function App() {
  const params = useAddress();
  const [state, signIn] = useSignIn();
  if (state === "checking") return null;
  if (!state.session) return <SignIn key={state.problem} problem={state.problem} signIn={signIn} />;
  return (
    <SignedIn.Provider value={state.session}>
      <Params.Provider value={params}>
        <Workspace />
      </Params.Provider>
    </SignedIn.Provider>
  );
}
