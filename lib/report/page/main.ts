import type { PageData } from './data';
import { html, paragraphs } from './dom';
import { raceView } from './race';
import { sweepView } from './sweep';
import { timelineView } from './timeline';

const data = JSON.parse(document.getElementById('data')?.textContent ?? '') as PageData;
const view =
  data.kind === 'race'
    ? raceView(data)
    : data.kind === 'sweep'
      ? sweepView(data)
      : timelineView(data);
const ending = 'ending' in data ? data.ending : undefined;
document.title = data.title;
document.body.append(
  html(
    'main',
    {},
    html('h1', {}, data.title),
    html('p', { class: 'muted' }, data.subtitle, ending?.tone === 'clean' ? ` ${ending.text}` : ''),
    ...(ending && ending.tone !== 'clean'
      ? paragraphs([ending.text], `ending ${ending.tone}`)
      : []),
    ...paragraphs(data.warnings, 'warning'),
    ...view,
    html('footer', { class: 'muted' }, ...paragraphs(data.notes)),
  ),
);
