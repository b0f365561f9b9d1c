// What the mod and the watchdog say to each other. The Go side is in mod_report.go and in package agent.

import type { ClassicHookInputs, ClassicResult, SessionUsage, TurnCompleteReason, TurnStepResult, TurnUsage } from 'claude-code'

/** Something that the watchdog wants done. Ids grow within a launch. */
export type Request =
  | { id: number; kind: 'prompt'; text: string }
  | { id: number; kind: 'command'; command: string; args?: string }
  | { id: number; kind: 'abort' }
  /** Ends the turn of a prompt as soon as that loses nothing. */
  | { id: number; kind: 'yield'; turn: string }
  /** Puts a side question to a copy of the conversation. */
  | { id: number; kind: 'fork'; text: string }

/** One response of the model. */
export type Response = {
  /** The text that has streamed so far, by the index of its block. */
  blocks: Record<number, string>
  /** The rest is set once the response is complete. */
  answer?: string
  callsTool?: boolean
  stopReason?: TurnStepResult['stopReason']
}

/** The input of a hook, or an event for which Claude Code has no hook. */
export type Event =
  | ClassicHookInputs['UserPromptSubmit' | 'Stop' | 'StopFailure']
  | { hook_event_name: 'PromptBlocked' | 'TurnEnded'; prompt_id?: string }
  | { hook_event_name: 'RequestEnded' }

/** What the mod adds to an event. */
export type Details = {
  /** The turn's responses. They are absent if no turn runs, or if the mod was loaded in the middle of it. */
  responses?: Response[]
  /** At a stop, the tokens of each response since the previous stop. */
  finalCounts?: TurnUsage[]
  /** What the user's own hooks have answered. */
  hookResult?: ClassicResult
  ending?: TurnCompleteReason
  /** True if the mod has ended the turn for a 'yield'. */
  yielded?: boolean
  usage?: SessionUsage
  /** The id of the request that has ended. */
  request?: number
  /** Why Claude Code has not carried the request out. */
  refusal?: string
  /** What a fork has answered. */
  answer?: string
}

/** What `pantheon hook` prints for a prompt. */
export type Verdict = {
  /** Why the prompt is blocked. It is absent if the prompt may run. */
  reason?: string
  /** The model for the prompt's turn, if it is not to have the session's. */
  model?: string
  hookSpecificOutput?: { additionalContext?: string }
}
