import { subscribe } from './stream.js';

const log = document.querySelector('.log');
// Beyond this many characters the page would grow sluggish.
const maxCharacters = 1 << 20;

if (log) {
  let position = '0';
  let attempt;
  let kept = 0;
  const add = (tag, text) => {
    log.append(Object.assign(document.createElement(tag), { textContent: text }));
    kept += text.length;
  };
  const source = () => {
    const url = new URL(log.dataset.source, location.href);
    url.searchParams.set('after', position);
    return url;
  };
  subscribe(source, {
    chunks(chunks, event) {
      const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
      position = event.lastEventId;
      for (const chunk of chunks) {
        if (chunk.attempt !== attempt) add('b', log.dataset.heading.replace('{item}', chunk.item).replace('{number}', chunk.number));
        attempt = chunk.attempt;
        add('span', chunk.text);
      }
      while (kept > maxCharacters) {
        kept -= log.firstChild.textContent.length;
        log.firstChild.remove();
        log.classList.add('cut');
      }
      if (following) log.scrollTop = log.scrollHeight;
    },
  });
}
