type Attributes = Record<string, string | number>;
export type Child = Node | string;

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

/** A link to another moment of the run. */
export function link(label: string, action: () => void): HTMLElement {
  const element = html('a', { href: '#' }, label);
  element.addEventListener('click', (event) => {
    event.preventDefault();
    action();
  });
  return element;
}

/** A part of a page. What follows its title in `heading` goes on the same line. */
export function section(
  name: string,
  heading: [string, ...Child[]],
  ...body: Child[]
): HTMLElement {
  const [title, ...others] = heading;
  const header = html('header', {}, html('h2', {}, title), ...others);
  return html('section', { class: name }, header, ...body);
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
  const whole = html('table', {}, html('thead', {}, head), html('tbody', {}, ...body));
  return html('div', { class: 'table' }, whole);
}

export function paragraphs(texts: string[], name: string = ''): HTMLElement[] {
  return texts.map((text) => html('p', { class: name }, text));
}
