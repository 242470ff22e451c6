let form = document.querySelector('[data-editor]');
const byId = (id) => document.getElementById(id);
const debounceMs = 150;

const weekdays = () => [...byId('weekdays').querySelectorAll('input')];
const clock = () => `0 ${byId('clock').value.split(':').slice(0, 2).map(Number).reverse().join(' ')}`;

// Each pattern writes six fields with the weekdays by name, and can read back what it wrote.
const patterns = {
  minutes: { write: () => `0 */${byId('step').value} * * * *`, shape: /^0 \*\/(?<step>1|2|5|10|15|20|30) \* \* \* \*$/ },
  hourly: { write: () => `0 ${byId('minute').value} * * * *`, shape: /^0 (?<minute>[1-5]?\d) \* \* \* \*$/ },
  daily: { write: () => `${clock()} * * *`, shape: /^0 (?<m>\d\d?) (?<h>\d\d?) \* \* \*$/ },
  weekly: {
    write: () => `${clock()} * * ${weekdays().filter((day) => day.checked).map((day) => day.value).join() || '*'}`,
    shape: /^0 (?<m>\d\d?) (?<h>\d\d?) \* \* (?<days>[A-Z]{3}(,[A-Z]{3})*)$/,
  },
  monthly: { write: () => `${clock()} ${byId('date').value} * *`, shape: /^0 (?<m>\d\d?) (?<h>\d\d?) (?<date>[1-9]|[12]\d|3[01]) \* \*$/ },
  last: { write: () => `${clock()} L * *`, shape: /^0 (?<m>\d\d?) (?<h>\d\d?) L \* \*$/ },
};

function readExpression() {
  byId('pattern').value = '';
  for (const [name, { shape }] of Object.entries(patterns)) {
    const found = shape.exec(form.elements['schedule.cron'].value.trim());
    if (!found) continue;
    const { h, m, days, ...plain } = found.groups;
    byId('pattern').value = name;
    if (h) byId('clock').value = `${h.padStart(2, '0')}:${m.padStart(2, '0')}`;
    if (days) for (const day of weekdays()) day.checked = days.includes(day.value);
    for (const [id, value] of Object.entries(plain)) byId(id).value = value;
  }
}

function writeExpression() {
  const pattern = patterns[byId('pattern').value];
  if (!pattern) return;
  form.elements['schedule.cron'].value = pattern.write();
  form.elements['schedule.dialect'].value = '';
}

function showChosenControls() {
  for (const control of form.querySelectorAll('[data-pattern]')) control.hidden = !control.dataset.pattern.split(' ').includes(byId('pattern').value);
  for (const offers of form.querySelectorAll('[data-executor]')) offers.hidden = offers.dataset.executor !== form.elements.executor.value.trim();
}

let latestRequest = 0;
async function preview() {
  latestRequest++;
  const own = latestRequest;
  const body = new URLSearchParams([...new FormData(form)].filter(([name]) => name === 'csrf' || name.startsWith('schedule')));
  const html = await fetch('/preview', { method: 'POST', body, headers: { 'Hotaru-Part': 'preview' } }).then((response) => response.text(), () => '');
  // An answer may overtake an earlier one.
  if (own === latestRequest) byId('preview').innerHTML = html;
}

function initEditor() {
  form = document.querySelector('[data-editor]');
  readExpression();
  showChosenControls();
  preview();
}

if (form) {
  const page = form.closest('main');
  let pending;
  let edited = false;
  page.addEventListener('input', ({ target }) => {
    edited = true;
    const built = target.closest('.builder');
    if (built) writeExpression();
    if (target.name === 'schedule.cron') readExpression();
    showChosenControls();
    if (built || target.name.startsWith('schedule')) {
      clearTimeout(pending);
      pending = setTimeout(preview, debounceMs);
    }
  });
  page.addEventListener('click', ({ target }) => {
    if (target.dataset.handler !== undefined) form.elements.handler.value = target.dataset.handler;
    if (target.matches('footer a')) edited = false;
  });
  page.addEventListener('saved', () => (edited = false));
  page.addEventListener('replaced', initEditor);
  addEventListener('beforeunload', (event) => edited && event.preventDefault());
  initEditor();
}
