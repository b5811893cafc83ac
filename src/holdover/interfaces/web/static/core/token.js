// Holds the token for as long as the tab is open. A new tab asks those that are open for it.

const KEY = "holdover.token";
const ANSWER_MILLISECONDS = 150;
const tabs = new BroadcastChannel(KEY);

export const token = () => sessionStorage.getItem(KEY);

export function holdToken(value, { everywhere = false } = {}) {
  if (value) sessionStorage.setItem(KEY, value);
  else sessionStorage.removeItem(KEY);
  if (everywhere) tabs.postMessage({ signedOut: true });
}

export async function findToken() {
  if (token()) return token();
  const { promise, resolve } = Promise.withResolvers();
  const asking = AbortSignal.timeout(ANSWER_MILLISECONDS);
  asking.onabort = () => resolve(null);
  tabs.addEventListener("message", ({ data }) => data.token && resolve(data.token), { signal: asking });
  tabs.postMessage({ asking: true });
  holdToken(await promise);
  return token();
}

tabs.addEventListener("message", ({ data }) => {
  if (data.asking && token()) tabs.postMessage({ token: token() });
  if (data.signedOut && token()) {
    holdToken(null);
    location.reload();
  }
});
