import { render } from "preact";
import { App } from "./shell/App";
import { applyTheme } from "./state/theme";

applyTheme();
render(<App />, document.body.appendChild(document.createElement("div")));
