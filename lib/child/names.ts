/** The environment variable, and the key of the workers' environment data, that holds `Run[]`. */
export const RUNS_KEY = 'UVSCOPE_RUNS';

/** The key of the environment data that tells a worker which script it was started with. */
export const WORKER_SCRIPT_KEY = 'UVSCOPE_WORKER_SCRIPT';
