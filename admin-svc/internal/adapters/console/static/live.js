import { morph } from './morph.js';
import { subscribe } from './stream.js';

const content = document.querySelector('main[data-live]');
const debounceMs = 150;

const show = (html) => morph(content, html);

if (content) {
  const restart = subscribe(() => location.pathname + location.search, { content: show, final: show });
  let pending;
  const filter = async (form) => {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ''));
    history.replaceState(null, '', query.size ? `?${query}` : location.pathname);
    // A stream may be refused, or held up by a proxy.
    const url = location.href;
    const response = await fetch(url, { headers: { 'Hotaru-Part': 'content' } }).catch(() => {});
    const html = response?.ok && (await response.text());
    if (url !== location.href) return;
    if (html) show(html);
    restart();
  };
  for (const type of ['input', 'submit']) {
    content.addEventListener(type, (event) => {
      const form = event.target.closest('[data-filter]');
      if (!form) return;
      event.preventDefault();
      clearTimeout(pending);
      pending = setTimeout(filter, debounceMs, form);
    });
  }
}
