/// <reference types="node" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />

export { type BenchOptions, type BenchResult, bench } from './bench/bench';
export type { Ending } from './child/ending';
export type { Unwatched } from './child/messages';
export type { Thread } from './child/roster';
export type { ErrorCode } from './common/errors';
export type { Share } from './common/share';
export type { KeptAlive } from './inside/alive';
export { type CallbackListener, type CallbackStart, type Host, host } from './inside/host';
export type { Origin } from './inside/origins';
export type { Site } from './inside/sites';
export type { StackFrame } from './inside/stalls/frames';
export type { Stall } from './inside/stalls/stalls';
export type { Via } from './inside/via';
export type { Async, Check, Handle, HandleType, Idle, Prepare } from './loop/handle';
export { Loop, type LoopMetrics, type RunMode } from './loop/loop';
export type { Latency, Monitor, MonitorStats } from './loop/monitor';
export type { ObservedLoop } from './loop/observed';
export { PHASES, type Phase, type PhaseEntry, type Place, type Position } from './loop/phase';
export type { Recorded, Recording, RecordOptions } from './loop/recording';
export type { Cancellable } from './loop/schedule';
export type { Timer } from './loop/timer';
export type { PhaseListener, Subscription } from './loop/watchers';
export { type ProfileOptions, type ProfileResult, profile } from './profile/profile';
export type { ProfiledThread } from './profile/thread';
export type { Explanation } from './race/explain';
export { type RaceOptions, type RaceResult, type RaceRun, race } from './race/race';
export type { Outcome } from './race/tally';
export { type SweepOptions, type SweepPoint, type SweepResult, sweep } from './sweep/sweep';
export type { TraceCallback, TraceEntry, TraceEvent, TraceWait } from './trace/events';
export type { TraceLine } from './trace/lines';
export { type TraceOptions, type TraceResult, trace } from './trace/trace';
export type { Claim, Verdict } from './verify/claim';
export { type VerifyOptions, type VerifyResult, verify } from './verify/verify';
export { type WhyOptions, type WhyResult, why } from './why/why';
