import { join } from 'node:path';

/**
 * The package's folder. Every compiled file, bundled or not, is two levels below it. In a user's
 * ES module bundle there is no `__dirname`, and the error is left to the loading of the addon.
 */
export const ROOT: string = typeof __dirname === 'string' ? join(__dirname, '..', '..') : '.';
