import { button, html } from './dom';

export interface Control {
  /** As `KeyboardEvent.key`, after "Shift+" for an arrow that needs it. */
  key: string;
  label: string;
  action: () => void;
}

const KEY_CAPS: Record<string, string> = {
  ArrowLeft: '←',
  ArrowRight: '→',
  ArrowUp: '↑',
  ArrowDown: '↓',
  'Shift+ArrowLeft': '⇧←',
  'Shift+ArrowRight': '⇧→',
  '-': '−',
};

function keyOf({ key, shiftKey }: KeyboardEvent): string {
  if (key === '=') return '+';
  return shiftKey && key.startsWith('Arrow') ? `Shift+${key}` : key;
}

/** A row of buttons, each of which also answers to its key. */
export function toolbar(name: string, controls: Control[]): HTMLElement {
  document.addEventListener('keydown', (event) => {
    const control = controls.find(({ key }) => key === keyOf(event));
    const typing = (event.target as Element).matches('input, select');
    if (!control || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    control.action();
  });
  const buttons = controls.map(({ key, label, action }) => {
    const cap = html('kbd', {}, KEY_CAPS[key] ?? key);
    return button(label === key ? [label] : [cap, ' ', label], action);
  });
  return html('div', { class: `controls ${name}` }, ...buttons);
}
