// All that draws a result. Most runs draw nothing, so the command loads this only when it must.
export { toChromeTrace } from './chrome-trace';
export { toHtml } from './html';
export { racePage, sweepPage } from './race-page';
export { profileTimeline, traceTimeline } from './timeline';
export { profilePage, tracePage } from './timeline-page';
