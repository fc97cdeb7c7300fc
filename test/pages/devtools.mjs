// Prints the rows that DevTools' own parser makes of a Chrome trace, with the events that it would draw.
import { analyzeTrace } from '@paulirish/trace_engine/analyze-trace.mjs';

const { Meta, Renderer } = (await analyzeTrace(process.argv[2])).parsedTrace.data;
const rows = [...Renderer.processes].flatMap(([pid, { threads }]) =>
  [...threads].map(([tid, { name, entries }]) => ({
    pid,
    tid,
    name,
    process: Meta.processNames.get(pid)?.args.name,
    events: entries.filter((event) => Renderer.entryToNode.has(event)).map((event) => event.name),
  })),
);
console.log(JSON.stringify(rows));
