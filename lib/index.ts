/// <reference types="node" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />

export { type BenchOptions, type BenchResult, bench } from './bench/bench';
export type { ErrorCode } from './common/errors';
export type { Async, Check, Handle, HandleType, Idle, Prepare } from './loop/handle';
export { type Host, host } from './loop/host';
export { Loop, type LoopMetrics, type RunMode } from './loop/loop';
export type { Latency, Monitor, MonitorStats } from './loop/monitor';
export type { ObservedLoop } from './loop/observed';
export { PHASES, type Phase, type PhaseEntry, type Place, type Position } from './loop/phase';
export type { Recorded, Recording, RecordOptions } from './loop/recording';
export type { Cancellable } from './loop/schedule';
export type { Timer } from './loop/timer';
export type { PhaseListener, Subscription } from './loop/watchers';
export type { StackFrame } from './profile/frames';
export { type ProfileOptions, type ProfileResult, profile } from './profile/profile';
export type { Stall } from './profile/stalls';
export type { Explanation } from './race/explain';
export { type RaceOptions, type RaceResult, type RaceRun, race } from './race/race';
export type { Share } from './race/share';
export type { Outcome } from './race/tally';
export { type SweepOptions, type SweepPoint, type SweepResult, sweep } from './sweep/sweep';
export type { TraceEntry, TraceEvent } from './trace/decoder';
export type { Via } from './trace/frames';
export type { TraceLine } from './trace/lines';
export { type TraceOptions, type TraceResult, trace } from './trace/trace';
export type { Claim, Verdict } from './verify/claim';
export { type VerifyOptions, type VerifyResult, verify } from './verify/verify';
