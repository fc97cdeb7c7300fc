type Attributes = Record<string, string | number>;
type Child = Node | string;

/** Strings become text nodes, so a script's output can never become markup. */
function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export function button(label: Child[], action: () => void): HTMLButtonElement {
  return Object.assign(html('button', { type: 'button' }, ...label), { onclick: action });
}

export function table([heading = [], ...rows]: string[][]): HTMLElement {
  const head = html('tr', {}, ...heading.map((cell) => html('th', { scope: 'col' }, cell)));
  const body = rows.map(([first = '', ...cells]) =>
    html(
      'tr',
      {},
      html('th', { scope: 'row' }, first),
      ...cells.map((cell) => html('td', {}, cell)),
    ),
  );
  return html('table', {}, html('thead', {}, head), html('tbody', {}, ...body));
}

export function paragraphs(texts: string[]): HTMLElement[] {
  return texts.map((text) => html('p', {}, text));
}
