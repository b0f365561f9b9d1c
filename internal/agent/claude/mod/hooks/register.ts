// Pantheon's mod. It passes Claude Code's events to the watchdog, and carries out the watchdog's requests.
//
// Claude Code follows `$` through the source before it loads a mod, so every function that uses `$` is in this file.

import type { EngineInterface, Register, TurnStepResult, TurnUsage } from 'claude-code'
import type { Details, Event, Request, Response, Verdict } from './protocol'

/** The longest that a frozen watchdog may hold up an event. */
const reportLimitMs = 3_000
/** The watchdog ends an idle poll after five minutes. */
const pollLimitMs = 6 * 60_000
const reconnectPauseMs = 500
/** The pause before the next poll. A prompt reaches the model sooner if that poll does not compete with it. */
const headStartMs = 100

/** The main conversation's running turn. Hooks know a turn by its promptId, and the mod's API by its turnId. */
type Turn = {
  turnId: string
  promptId?: string
  model?: string
  responses: Response[]
  hasOutput?: boolean
  /** Set once the mod has decided to end the turn for a 'yield'. It resolves to false if Claude Code refuses to end it. */
  yielding?: Promise<boolean>
}

/** The watchdog's socket, the headers that name this persona and launch, and the path of the `pantheon` program. */
type Connection = { socketPath: string; headers: Record<string, string>; pantheon: string }

let turn: Turn | undefined
let latestPromptId: string | undefined
/** The model for the turn of the latest prompt, until that turn starts. */
let nextModel: string | undefined
/** The prompt whose turn is to end in place of its next request. */
let yieldingPromptId: string | undefined
/** Whether a signal is ending the process. That may abort the turn, which must not pass for a person's Esc. */
let isExiting = false
let connection: Promise<Connection> | undefined
/** The tokens of each response since the last stop, those of subagents too. The transcript may lack these final counts. */
const finalCounts: TurnUsage[] = []

// An event may reach the spool twice: through the watchdog, and through `pantheon hook`. The watchdog knows the repeat by
// its number and its source, which is new each time that the mod is loaded.
const source = crypto.randomUUID()
let eventCount = 0
/** The report that the next one waits for, which keeps the events in order. */
let latestReport: Promise<unknown> = Promise.resolve()

export const register: Register = on => {
  on('session.start', ($, e, next) => {
    $.clock.after(0, () => serveRequests($))
    return next(e)
  })

  on('session.end', (_, e, next) => {
    isExiting = e.reason === 'other'
    return next(e)
  })

  on('classic.UserPromptSubmit', async ($, e, next) => {
    latestPromptId = e.prompt_id
    const verdict = await report($, e)
    nextModel = verdict.model
    if (verdict.reason) {
      return { block: verdict.reason }
    }
    const hookResult = await next(e)
    if (hookResult.block !== undefined || hookResult.preventContinuation) {
      await report($, { hook_event_name: 'PromptBlocked', prompt_id: e.prompt_id }, { hookResult, responses: turn?.responses })
    }
    const context = verdict.hookSpecificOutput?.additionalContext
    if (!context) {
      return hookResult
    }
    return { ...hookResult, additionalContext: [...(hookResult.additionalContext ?? []), context] }
  })

  on('turn.start', (_, e, next) => {
    if (!e.agentId) {
      turn = { turnId: e.turnId, promptId: latestPromptId, model: nextModel, responses: [] }
      nextModel = undefined
      isExiting = false // the process has outlived the session's end, so this turn's abort must be reported
    }
    return next(e)
  })

  on('turn.step', async function* ($, e, next) {
    // Of any other turn, such as a subagent's, only the tokens matter.
    if (e.turnId !== turn?.turnId) {
      return keepFinalCount(yield* next(e))
    }
    const running = turn
    if (yieldingPromptId !== undefined && yieldingPromptId === running.promptId) {
      await yieldTurn($, running)
      return yield* next(e)
    }
    const response: Response = { blocks: {} }
    running.responses.push(response)
    const stream = next(running.model ? { ...e, model: running.model } : e)
    for await (const chunk of stream) {
      // Ending a turn takes a moment. Output that comes meanwhile is dropped, because the turn will start again from nothing.
      if (running.yielding && (await running.yielding)) {
        continue
      }
      running.hasOutput ||= chunk.kind === 'text' || chunk.kind === 'tool'
      if (chunk.kind === 'text') {
        response.blocks[chunk.index] = (response.blocks[chunk.index] ?? '') + chunk.text
      }
      yield chunk
    }
    const result = await stream.result
    if (await running.yielding) {
      return keepFinalCount(result)
    }
    response.answer = result.answer
    response.callsTool = result.toolUses.length > 0
    response.stopReason = result.stopReason
    return keepFinalCount(result)
  })

  // The user's own hooks go first, because they can make the turn go on.
  on('classic.Stop', async ($, e, next) => {
    const hookResult = await next(e)
    if (turn) {
      turn.promptId = e.prompt_id // a prompt that waited in Claude Code's queue has had no hook of its own
    }
    await report($, e, { hookResult, responses: turn?.responses, finalCounts: finalCounts.splice(0) })
    return hookResult
  })

  on('classic.StopFailure', async ($, e, next) => {
    await report($, e, { responses: turn?.responses })
    return next(e)
  })

  on('turn.complete', async ($, e, next) => {
    const ended = turn
    const isCutOffByExit = isExiting && e.reason === 'aborted'
    if (e.turnId === ended?.turnId && !isCutOffByExit) {
      const yielded = ended.yielding !== undefined
      const details = { ending: e.reason, yielded, responses: ended.responses, usage: await $.session.usage() }
      await report($, { hook_event_name: 'TurnEnded', prompt_id: ended.promptId }, details)
    }
    // The next turn may have started while the report was under way.
    if (e.turnId === turn?.turnId) {
      turn = undefined
    }
    return next(e)
  })
}

function keepFinalCount(result: TurnStepResult): TurnStepResult {
  if (result.usage) {
    finalCounts.push(result.usage)
  }
  return result
}

/** Polls the watchdog for as long as the mod is loaded. An open poll tells the watchdog that the mod works. */
async function serveRequests($: EngineInterface): Promise<void> {
  let lastRequestId = 0
  for (;;) {
    try {
      const request = JSON.parse(await callWatchdog($, `next?after=${lastRequestId}`, pollLimitMs)) as Request | null
      if (request) {
        lastRequestId = request.id
        void serve($, request) // a prompt may wait long, and an abort must get past it
        await $.clock.sleep(headStartMs)
      }
    } catch {
      await $.clock.sleep(reconnectPauseMs)
    }
  }
}

/** How a request has ended. It is empty if the request was carried out, and has no answer. */
type Outcome = Pick<Details, 'refusal' | 'answer'>

async function serve($: EngineInterface, request: Request): Promise<void> {
  const outcome = await carryOut($, request).catch((error): Outcome => ({ refusal: String(error) }))
  if (request.kind === 'prompt' && outcome.refusal === undefined) {
    return // the prompt's own hook has been its receipt
  }
  await report($, { hook_event_name: 'RequestEnded' }, { request: request.id, ...outcome })
}

async function carryOut($: EngineInterface, request: Request): Promise<Outcome> {
  switch (request.kind) {
    case 'prompt':
      return { refusal: (await $.prompt.submit({ text: request.text, asUser: true })).drop }
    case 'command':
      await $.command.run({ command: request.command, args: request.args })
      return {}
    case 'abort':
      if (!turn) {
        return { refusal: 'no turn has started' }
      }
      await $.turn.abort({ turnId: turn.turnId })
      return {}
    case 'yield':
      yieldingPromptId = request.turn
      if (turn?.promptId === request.turn && turn.responses.length > 0 && !turn.hasOutput) {
        await yieldTurn($, turn)
      }
      return {}
    case 'fork': {
      const result = await $.model.fork({ prompt: request.text })
      return result.isAnswered ? { answer: result.text } : { refusal: result.reason }
    }
  }
}

function yieldTurn($: EngineInterface, running: Turn): Promise<void> {
  const aborted = $.turn.abort({ turnId: running.turnId })
  running.yielding = aborted.then(() => true).catch(() => false)
  return aborted
}

/** Passes an event on, after all earlier ones. It never fails, so the user's own hooks always run. */
function report($: EngineInterface, event: Event, details: Details = {}): Promise<Verdict> {
  eventCount++
  const body = JSON.stringify({ ...event, mod: { ...details, source, number: eventCount } })
  const verdict = latestReport.then(() => sendEvent($, body)).catch((): Verdict => ({}))
  latestReport = verdict
  return verdict
}

/** Sends an event to the watchdog. If none answers, `pantheon hook` judges the event and writes it to the spool. */
async function sendEvent($: EngineInterface, body: string): Promise<Verdict> {
  let answer: string
  try {
    answer = await callWatchdog($, 'events', reportLimitMs, body)
  } catch {
    const { pantheon } = await getConnection($)
    answer = (await $.process.run([pantheon, 'hook', 'claude'], { stdin: body })).stdout
  }
  return JSON.parse(answer || '{}') as Verdict
}

async function callWatchdog($: EngineInterface, route: string, timeoutMs: number, body?: string): Promise<string> {
  const { socketPath, headers } = await getConnection($)
  const response = await $.http.fetch(`http://pantheon/v1/mod/${route}`, { method: 'POST', socketPath, headers, timeoutMs, body })
  if (!response.ok) {
    throw new Error(response.text)
  }
  return response.text
}

function getConnection($: EngineInterface): Promise<Connection> {
  connection ??= readConnection($)
  return connection
}

async function readConnection($: EngineInterface): Promise<Connection> {
  const [socketPath = '', home = '', persona = '', launch = ''] = await Promise.all([
    $.env.get('PANTHEON_MOD_SOCKET'),
    $.env.get('PANTHEON_HOME'),
    $.env.get('PANTHEON_PERSONA'),
    $.env.get('PANTHEON_LAUNCH'),
  ])
  return { socketPath, headers: { 'Pantheon-Persona': persona, 'Pantheon-Launch': launch }, pantheon: `${home}/bin/pantheon` }
}
