import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../common/root';
import type { PageData } from './page/data';

/** One file that needs no network, and is forbidden it. The code in page/ draws it from `data`. */
export function toHtml(data: PageData): string {
  const asset = (name: string): string => readFileSync(join(ROOT, 'dist', 'page', name), 'utf8');
  // With no `<` in it, nothing in a script's output can end the element or open a comment.
  const json = JSON.stringify(data).replaceAll('<', '\\u003c');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>uvscope</title>
<style>${asset('page.css')}</style>
<body>
<noscript>This page draws itself with JavaScript.</noscript>
<script id="data" type="application/json">${json}</script>
<script>${asset('main.js')}</script>
</html>
`;
}
