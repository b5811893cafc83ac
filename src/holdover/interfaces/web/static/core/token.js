// Holds the token for as long as the tab is open. A new tab asks those that are open for it.

const KEY = "holdover.token";
const ANSWER_MILLISECONDS = 150;
const tabs = new BroadcastChannel(KEY);
let answered = () => location.reload();

export const token = () => sessionStorage.getItem(KEY);

export function holdToken(value, { everywhere = false } = {}) {
  if (value) sessionStorage.setItem(KEY, value);
  else sessionStorage.removeItem(KEY);
  if (everywhere) tabs.postMessage({ signedOut: true });
}

export async function findToken() {
  if (token()) return token();
  tabs.postMessage({ asking: true });
  await new Promise((resolve) => {
    answered = resolve;
    setTimeout(resolve, ANSWER_MILLISECONDS);
  });
  answered = () => location.reload(); // a tab in the background may answer late
  return token();
}

tabs.addEventListener("message", ({ data }) => {
  if (data.asking && token()) tabs.postMessage({ token: token() });
  if (data.token && !token()) {
    holdToken(data.token);
    answered();
  }
  if (data.signedOut && token()) {
    holdToken(null);
    location.reload();
  }
});
