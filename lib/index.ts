/// <reference types="node" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />

export { type BenchOptions, type BenchResult, bench } from './bench/bench';
export type { Unwatched } from './child/messages';
export type { Thread } from './child/roster';
export type { ErrorCode } from './common/errors';
export type { Share } from './common/share';
export type { Async, Check, Handle, HandleType, Idle, Prepare } from './loop/handle';
export { type Host, host } from './loop/host';
export { Loop, type LoopMetrics, type RunMode } from './loop/loop';
export type { Latency, Monitor, MonitorStats } from './loop/monitor';
export type { ObservedLoop } from './loop/observed';
export { PHASES, type Phase, type PhaseEntry, type Place, type Position } from './loop/phase';
export type { Recorded, Recording, RecordOptions } from './loop/recording';
export type { Cancellable } from './loop/schedule';
export type { Timer } from './loop/timer';
export type { Via } from './loop/via';
export type { PhaseListener, Subscription } from './loop/watchers';
export type { StackFrame } from './profile/frames';
export { type ProfileOptions, type ProfileResult, profile } from './profile/profile';
export type { Stall } from './profile/stalls';
export type { ProfiledThread } from './profile/thread';
export type { Explanation } from './race/explain';
export { type RaceOptions, type RaceResult, type RaceRun, race } from './race/race';
export type { Outcome } from './race/tally';
export { type SweepOptions, type SweepPoint, type SweepResult, sweep } from './sweep/sweep';
export type { TraceEntry, TraceEvent } from './trace/decoder';
export type { TraceLine } from './trace/lines';
export { type TraceOptions, type TraceResult, trace } from './trace/trace';
export type { Claim, Verdict } from './verify/claim';
export { type VerifyOptions, type VerifyResult, verify } from './verify/verify';
