// `node --require uvscope/register app.js` attaches the probe before the program's first line.
import { host } from './loop/host';

host.attach();
