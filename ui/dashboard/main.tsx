import { render } from "preact";
import { App } from "./shell/App";
import { keepFocus } from "./state/focus";
import { applyTheme } from "./state/theme";

applyTheme();
keepFocus();
render(<App />, document.body.appendChild(document.createElement("div")));
