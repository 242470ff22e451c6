import { prepare } from './fields.js';

const dialog = document.getElementById('dialog');
const headers = { 'Hotaru-Part': 'dialog' };

// load shows what the server answers in container, or goes where it says. What was typed outlasts any failure.
async function load(url, options, container = dialog) {
  if (container.ariaBusy) return;
  container.ariaBusy = 'true';
  // A form that has been saved stays busy until its page has gone, so it cannot be sent twice.
  let leaving = false;
  try {
    const response = await fetch(url, { headers, ...options });
    if (response.status === 204) {
      const to = response.headers.get('Location');
      leaving = true;
      container.dispatchEvent(new Event('saved'));
      return to ? location.assign(to) : location.reload();
    }
    const html = await response.text();
    if (options && !response.ok && !html.includes('<form')) return showError(container, html);
    // The server never sends a password back.
    const passwords = options ? [...container.querySelectorAll('[type=password]')] : [];
    container.innerHTML = html;
    for (const { id, value } of passwords) {
      const field = document.getElementById(id);
      if (field && !field.ariaInvalid) field.value = value;
    }
    if (container === dialog && !dialog.open) dialog.showModal();
    container.querySelector('[role=alert]')?.scrollIntoView({ block: 'center' });
    prepare(container);
    container.dispatchEvent(new Event('replaced'));
  } catch {
    // With nothing typed there is nothing to lose, and the browser's own page says what is wrong.
    if (!options) return location.assign(url);
    showError(container, '');
  } finally {
    if (!leaving) container.ariaBusy = null;
  }
}

function showError(container, html) {
  const message = new DOMParser().parseFromString(html, 'text/html').querySelector('[role=alert]')?.textContent;
  const notice = Object.assign(document.createElement('p'), { className: 'notice bad', role: 'alert', textContent: message ?? dialog.dataset.offline });
  container.querySelector('[role=alert]')?.remove();
  container.querySelector('.head, h1').after(notice);
  notice.scrollIntoView({ block: 'center' });
}

document.addEventListener('click', (event) => {
  const link = event.target.closest('a');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.matches('[data-dialog]')) {
    event.preventDefault();
    load(link.href);
  } else if (link.matches('dialog [data-close]')) {
    event.preventDefault();
    dialog.close();
  }
});

document.addEventListener('submit', (event) => {
  const { target: form, submitter } = event;
  if (!form.matches('[data-dialog], [data-editor], dialog form')) return;
  event.preventDefault();
  const url = submitter?.getAttribute('formaction') ?? form.getAttribute('action');
  const values = new URLSearchParams(new FormData(form, submitter));
  if (form.getAttribute('method') === 'post') load(url, { method: 'POST', body: values }, form.closest('dialog, main'));
  else load(`${url}?${values}`);
});

dialog.addEventListener('close', () => {
  if (dialog.querySelector('[data-changed]')) location.reload();
  if (!dialog.open) dialog.replaceChildren();
});

addEventListener('pageshow', ({ persisted }) => persisted && document.querySelector('[aria-busy]') && location.reload());
