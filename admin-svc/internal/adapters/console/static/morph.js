// Idiomorph is a global from idiomorph-*.min.js, an unchanged copy of dist/idiomorph.min.js in the npm package idiomorph.

const callbacks = {
  // A filter's controls are ahead of the server, which echoes an earlier keystroke.
  beforeNodeMorphed: (old, next) => !(old.matches?.('[data-static], [data-filter] :is(input, select)') || old.isEqualNode(next)),
  // What the user has unfolded, ticked or typed stays.
  beforeAttributeUpdated: (name, element) =>
    !(name === 'open' || name === 'checked' || (name === 'value' && element.matches('input:not([type=hidden], [type=checkbox])'))),
};

// When a row is inserted, Idiomorph matches the white space after it first, and so moves every row below.
// That would clear a text selection in them.
function removeSpaceBeforeBlocks(root) {
  for (const { previousSibling } of root.querySelectorAll(':is(tr, section, div, form, nav)[id]')) {
    if (previousSibling?.data?.trim() === '') previousSibling.remove();
  }
}

// morph makes an element's content like html. It keeps the nodes that it can, and with them the focus and the selection.
export function morph(element, html) {
  const template = document.createElement('template');
  template.innerHTML = html;
  removeSpaceBeforeBlocks(element);
  removeSpaceBeforeBlocks(template.content);
  Idiomorph.morph(element, template.content, { morphStyle: 'innerHTML', callbacks });
}
