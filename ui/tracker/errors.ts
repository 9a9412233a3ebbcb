import { capture } from "./capture";

/** A page that fails in a loop must not flood the server. */
const MAX_ERRORS = 10;
const MAX_MESSAGE = 200;
const EMAIL = /\S+@\S+/g;

let reported = 0;

function report(thrown: unknown) {
  const { name = "Error", message = thrown } = Object(thrown) as Partial<Error>;
  if (reported++ < MAX_ERRORS) {
    const value = String(message).slice(0, MAX_MESSAGE).replace(EMAIL, "*");
    capture("$exception", { $exception_list: [{ type: name, value }] });
  }
}

export function trackErrors() {
  addEventListener("error", (event) => report(event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => report(event.reason));
}
