const banner = document.getElementById('stale');
const cause = banner.querySelector('span');
const retryDelayMs = 3000;

function warn(text) {
  cause.textContent = text ?? '';
  banner.hidden = text === undefined;
}

// subscribe listens to the events at url() while the page is in view, since a browser
// allows a host only six connections. It returns a function that starts afresh.
export function subscribe(url, listeners) {
  let source, retry;
  let ended = false;
  const stop = () => {
    clearTimeout(retry);
    source?.close();
  };
  const start = () => {
    stop();
    if (document.hidden || ended) return;
    source = new EventSource(url());
    const on = (name, listener) => source.addEventListener(name, (event) => listener(JSON.parse(event.data), event));
    let opened = false;
    for (const [name, listener] of Object.entries(listeners)) on(name, listener);
    for (const name of ['fresh', 'content']) on(name, () => warn());
    on('stale', warn);
    on('expired', () => {
      const dialog = document.querySelector('dialog[open]');
      if (dialog) dialog.addEventListener('close', () => location.reload());
      else location.reload();
    });
    on('final', () => {
      ended = true;
      stop();
    });
    source.onopen = () => (opened = true);
    source.onerror = () => {
      // The server ends each stream after a while. Warn only if the next one fails to open.
      if (!opened) warn(cause.dataset.offline);
      opened = false;
      // The browser tries again by itself, unless it was answered with an error.
      if (source.readyState === EventSource.CLOSED) retry = setTimeout(start, retryDelayMs);
    };
  };
  document.addEventListener('visibilitychange', start);
  addEventListener('pagehide', stop);
  addEventListener('pageshow', ({ persisted }) => persisted && start());
  start();
  return () => {
    ended = false;
    start();
  };
}
