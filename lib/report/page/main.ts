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
document.title = data.title;
document.body.append(
  html(
    'main',
    {},
    html('h1', {}, data.title),
    html('p', { class: 'muted' }, data.subtitle),
    ...view,
    ...paragraphs(data.notes),
  ),
);
