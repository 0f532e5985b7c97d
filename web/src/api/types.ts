/** Short names for the types that `npm run generate` derives from the server's. */

import type { components, paths } from "./schema";

/** The server sends null for a missing value, where the description also allows an absent key. */
type Present<Value> = Value extends object ? { [Key in keyof Value]-?: Present<Value[Key]> } : Value;
type Schema<Name extends keyof components["schemas"]> = Present<components["schemas"][Name]>;

type RouteOf<Path> = Path extends `/api/${infer Name}` ? Name : never;
export type Route = RouteOf<keyof paths>;
type Operation<R extends Route> = paths[`/api/${R}`]["get"];
type Nullable<Fields> = { [Key in keyof Fields]: Fields[Key] | null };
/** A null parameter is left out of the request. */
export type Query<R extends Route> = Nullable<
  NonNullable<Extract<Operation<R>, { parameters: { query?: unknown } }>["parameters"]["query"]>
>;
export type Answer<R extends Route> =
  Operation<R> extends { responses: { 200: { content: { "application/json": infer Body } } } }
    ? Present<Body>
    : never;
export type Selection = Omit<Query<"activity">, "buckets">;

export type Activity = Schema<"Activity">;
export type Allocation = Schema<"Allocation">;
export type AllocationPath = Schema<"AllocationPath">;
export type CallSummary = Schema<"CallSummary">;
export type Callee = Schema<"Callee">;
export type Category = Schema<"Category">;
export type Check = Schema<"Check">;
export type CollectorFreshness = Schema<"CollectorFreshness">;
export type Course = Schema<"Course">;
export type CpuTime = Schema<"CpuTime">;
export type CrashContext = Schema<"CrashContext">;
export type DeadlockCycle = Schema<"DeadlockCycle">;
export type Deadlocks = Schema<"Deadlocks">;
export type Diagnosis = Schema<"Diagnosis">;
export type DiagnosisCheck = Schema<"DiagnosisCheck">;
export type Diff = Schema<"Diff">;
export type DiffRow = Schema<"DiffRow">;
export type DiffSide = Schema<"DiffSide">;
export type Difference = Schema<"Difference">;
export type Direction = Schema<"Direction">;
export type DroppedRecording = Schema<"DroppedRecording">;
export type DumpFrame = Schema<"DumpFrame">;
export type DumpedThread = Schema<"DumpedThread">;
export type End = Schema<"End">;
export type EventCell = Schema<"EventCell">;
export type EventColumn = Schema<"EventColumn">;
export type EventFrame = Schema<"EventFrame">;
export type EventPage = Schema<"EventPage">;
export type EventRow = Schema<"EventRow">;
export type EventSort = Schema<"EventSort">;
export type EventType = Schema<"EventType">;
export type Evidence = Schema<"Evidence">;
export type Explanation = Schema<"Explanation">;
export type Fidelity = Schema<"Fidelity">;
export type Finding = Schema<"Finding">;
export type Flame = Schema<"Flame">;
export type FlameMethod = Schema<"FlameMethod">;
export type FlawRow = Schema<"FlawRow">;
export type Fleet = Schema<"Fleet">;
export type Flow = Schema<"Flow">;
export type FlowLane = Schema<"FlowLane">;
export type FlowMethod = Schema<"FlowMethod">;
export type FlowViewport = Schema<"FlowViewport">;
export type Gap = Schema<"Gap">;
export type Gc = Schema<"Gc">;
export type GcCause = Schema<"GcCause">;
export type GcEvent = Schema<"GcEvent">;
export type JvmWork = Schema<"JvmWork">;
export type Health = Schema<"Health">;
export type Heatmap = Schema<"Heatmap">;
export type Incident = Schema<"Incident">;
export type Investigation = Schema<"Investigation">;
export type Invocation = Schema<"Invocation">;
export type JvmSummary = Schema<"JvmSummary">;
export type Kind = Schema<"Kind">;
export type KindEntry = Answer<"kinds">[number];
export type LineCost = Schema<"LineCost">;
export type Lines = Schema<"Lines">;
export type Lookup = Schema<"Lookup">;
export type MemoryTrouble = Schema<"MemoryTrouble">;
export type MethodName = Schema<"MethodName">;
export type Outcome = Schema<"Outcome">;
export type Overview = Schema<"Overview">;
export type CallPosition = Schema<"CallPosition">;
export type Pool = Schema<"Pool">;
export type Problem = Schema<"Problem">;
export type Reason = Schema<"Reason">;
export type Repetition = Schema<"Repetition">;
export type RepetitionMarker = Schema<"RepetitionMarker">;
export type Report = Schema<"Report">;
export type Restart = Schema<"Restart">;
export type Rounds = Schema<"Rounds">;
export type Scope = Schema<"Scope">;
export type ScopeChoices = Schema<"ScopeChoices">;
export type Service = Schema<"Service">;
export type Session = Schema<"Session">;
export type StateTimes = Schema<"StateTimes">;
export type Storage = Schema<"Storage">;
export type Stretch = Schema<"Stretch">;
export type Stripe = Schema<"Stripe">;
export type SubjectRow = Schema<"SubjectRow">;
export type Subjects = Schema<"Subjects">;
export type Summary = Schema<"Summary">;
export type Suspect = Schema<"Suspect">;
export type TargetStatus = Schema<"TargetStatus">;
export type ThreadBalance = Schema<"ThreadBalance">;
export type ThreadDumps = Schema<"ThreadDumps">;
export type ThreadFigures = Schema<"ThreadFigures">;
export type ThreadRow = Schema<"ThreadRow">;
export type ThreadState = Schema<"State">;
export type Threads = Schema<"Threads">;
export type Timeline = Schema<"Timeline">;
export type TimelineEvent = Schema<"TimelineEvent">;
export type TimelineMethod = Schema<"TimelineMethod">;
export type TimelinePool = Schema<"TimelinePool">;
export type TimelineRow = Schema<"TimelineRow">;
export type TimelineThreads = Schema<"TimelineThreads">;
export type Top = Schema<"Top">;
export type TopRow = Schema<"TopRow">;
export type Trend = Schema<"Trend">;
export type Unit = Schema<"Unit">;
