import { join } from 'node:path';

/** The package's folder. Every compiled file, bundled or not, is two levels below it. */
export const ROOT: string = join(__dirname, '..', '..');
