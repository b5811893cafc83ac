// Calls the server. The token goes in a header and never in a cookie, so no other site's request can carry it.

import { token } from "./token.js";

class ApiError extends Error {
  constructor(status, { code, message }) {
    super(message);
    Object.assign(this, { status, code });
  }
}

let refused = () => {};

export function whenRefused(act) {
  refused = act;
}

export async function api(method, path, { query = {}, body, signal, base = "/v1" } = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const headers = { ...(token() && { Authorization: `Bearer ${token()}` }), "Content-Type": "application/json" };
  let response, answer;
  try {
    response = await fetch(`${base}${path}?${given}`, { method, headers, signal, body: JSON.stringify(body) });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(0, { code: "offline" }); // or a proxy answered in its place
  }
  if (response.ok) return answer;
  if (response.status === 401) refused();
  throw new ApiError(response.status, answer?.error ?? { code: "offline" });
}

export const memoryPath = (id, rest = "") => `/memories/${encodeURIComponent(id)}${rest}`;
