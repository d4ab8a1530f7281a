// The grid's requests to the server. They run one at a time, so each sees the result of the one before.

let queue = Promise.resolve();

export function inTurn(task) {
  queue = queue.then(task).catch(console.error);
  return queue;
}

// Never throws. If nothing was saved, the result's `error` says why.
export async function post(root, fields) {
  // Signing in again in another tab replaces the cookie, so it is preferred to the page's token.
  const token = /(?:^|; )csrftoken=([^;]+)/.exec(document.cookie)?.[1] ?? root.dataset.csrf;
  const headers = { "X-CSRFToken": token, Accept: "application/json", "HX-Request": "true" };
  try {
    const response = await fetch(root.dataset.editUrl, { method: "POST", headers, body: new URLSearchParams(fields) });
    if (response.status === 401) return { error: "You were signed out. Sign in again in another tab, then try again here." };
    return { ...(await response.json()), status: response.status };
  } catch {
    return { error: "The server could not be reached. Try again." };
  }
}

export async function fragment(url) {
  const response = await fetch(url, { headers: { "HX-Request": "true" } });
  if (!response.ok) throw new Error(response.status === 401 ? "You were signed out. Reload the page." : await response.text());
  return response.text();
}
