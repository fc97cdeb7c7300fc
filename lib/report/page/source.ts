import type { PageFile } from './data';
import { html, section } from './dom';
import { Rows } from './rows';
import { type Panel, type Run, runningAt, type Step, siteOf } from './steps';

/** What the lit line is to each type of step. */
const ROLES: Record<Step['type'], string> = {
  span: '',
  callback: 'its callback runs',
  wait: 'schedules',
  mark: 'prints',
  end: 'ends the run',
};

/** The user's source, with the line of the current step lit. */
export function sourcePanel(run: Run): Panel {
  const name = html('span', { class: 'muted file' });
  const role = html('span', { class: 'role' });
  const rows = new Rows<string>('source', 'Source', (text, index) =>
    html('li', { 'data-line': index + 1 }, text),
  );
  let shown: PageFile | undefined;
  const open = (file: PageFile | undefined): void => {
    if (file === undefined || file === shown) return;
    shown = file;
    name.textContent = name.title = file.name;
    rows.fill(file.lines, `This file is left out: ${file.absent ?? 'it is empty'}.`);
  };
  rows.fill([], 'No line of your own was seen to print or to schedule anything.');
  // Between lines, each thread shows the file that it was last in, or at first the one it begins in.
  const files: (PageFile | undefined)[] = [];
  for (const step of run.steps) files[step.thread] ??= siteOf(step)?.file;

  return {
    element: section('code-panel', ['Source', name, role], rows.element),
    show(step: Step): void {
      const running = runningAt(step, run)?.origin.site;
      const own = siteOf(step);
      const site = own ?? running;
      files[step.thread] = site?.file ?? files[step.thread];
      open(files[step.thread]);
      role.textContent = site ? `line ${site.line}: ${ROLES[own ? step.type : 'callback']}` : '';
      const runningLine = running?.file === shown ? running?.line : undefined;
      rows.classify((_, i) =>
        i + 1 === site?.line ? 'lit' : i + 1 === runningLine ? 'running' : '',
      );
      if (site) rows.reveal(site.line - 1);
    },
  };
}
