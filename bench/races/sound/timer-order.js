// Timers that are far apart keep their order, however late they all are.
for (const ms of [120, 10, 60]) setTimeout(() => console.log(ms), ms);
for (const name of ['a', 'b']) setTimeout(() => console.log(name), 180);
