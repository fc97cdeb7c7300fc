import { Loop } from '../loop/loop';

/** Lends `use` a new private loop, and closes it afterwards. */
export function withLoop<T>(use: (loop: Loop) => T): T {
  const loop = new Loop();
  try {
    return use(loop);
  } finally {
    loop.close();
  }
}
