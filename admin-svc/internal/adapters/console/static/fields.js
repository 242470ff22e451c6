// hideInapplicableFields hides the fields that the server would ignore.
function hideInapplicableFields(form) {
  for (const part of form.querySelectorAll('[data-when]')) {
    part.hidden = !JSON.parse(part.dataset.when).every(({ field, is }) => is.includes(form.elements[field].value));
  }
}

function numberLines(area) {
  const gutter = area.previousElementSibling;
  gutter.textContent = area.value.split('\n').map((_, i) => i + 1).join('\n');
  gutter.scrollTop = area.scrollTop;
}

// prepare readies the forms in root, and puts the focus where the work is.
export function prepare(root) {
  root.querySelectorAll('form').forEach(hideInapplicableFields);
  root.querySelectorAll('.code textarea').forEach(numberLines);
  const invalid = root.querySelector('.field:has(.cause) :is(input, select, textarea)');
  const first = root.matches('dialog') && root.querySelector('.field:not([hidden]) :is(input, select, textarea), footer > :last-child');
  (invalid || first || undefined)?.focus();
}

document.addEventListener('input', ({ target }) => {
  if (target.form) hideInapplicableFields(target.form);
  if (target.matches('.code textarea')) numberLines(target);
  // There is always an empty row for the next entry.
  const row = target.closest('.pair:last-of-type');
  if (row) {
    const empty = row.cloneNode(true);
    for (const control of empty.querySelectorAll('[name]')) control.value = '';
    row.after(empty);
  }
});

document.addEventListener('click', ({ target }) => {
  if (!target.matches('[data-remove]')) return;
  const row = target.closest('.pair');
  row.nextElementSibling.querySelector('input').focus();
  row.remove();
});

document.addEventListener('scroll', ({ target }) => target.matches?.('.code textarea') && numberLines(target), true);

let escaped = false;
document.addEventListener('keydown', (event) => {
  if (event.target.matches('.code textarea') && event.key === 'Tab' && !event.shiftKey && !escaped) {
    event.preventDefault();
    // Unlike setting the value, this can be undone.
    document.execCommand('insertText', false, '  ');
  }
  escaped = event.key === 'Escape';
});

prepare(document.body);
