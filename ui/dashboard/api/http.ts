import { problemInWords } from "../text/problems";
import { parseExactly } from "./json";

export interface Problem {
  status: number;
  title?: string;
  detail?: string;
  errors?: { location?: string; message: string }[];
}

export class ApiError extends Error {
  readonly status: number;

  constructor(problem: Problem) {
    super(problemInWords(problem));
    this.status = problem.status;
  }
}

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** Sends one request with a key that it knows. */
export type Call = <Reply>(method: Method, path: string, body?: unknown, signal?: AbortSignal) => Promise<Reply>;

/** Where the server is, with no slash at the end. A proxy may serve it under a path. */
export const serverAddress = new URL(".", location.href).href.slice(0, -1);

export function caller(key: string, onRefused?: (reason: string) => void): Call {
  return async <Reply>(method: Method, path: string, body?: unknown, signal?: AbortSignal) => {
    const response = await fetch(`${serverAddress}/v1${path}`, {
      method,
      signal,
      headers: { Authorization: `Bearer ${encodeURI(key)}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
    }).catch(() => {
      throw new Error("The server could not be reached.");
    });
    const isJSON = response.headers.get("Content-Type")?.includes("json");
    const reply = isJSON ? parseExactly(await response.text()) : undefined;
    if (response.ok) return reply as Reply;

    const error = new ApiError({ ...(reply as Problem | undefined), status: response.status });
    if (error.status === 401) onRefused?.(error.message);
    throw error;
  };
}

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
