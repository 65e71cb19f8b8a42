// Written by `pact init`, which replaces any edit. It hands OpenCode's events to pact-hook.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import type { Plugin } from "@opencode-ai/plugin";

const HOOK: string = "PATH_OF_THE_HOOK";
const GONE: string = "WHEN_THE_HOOK_IS_GONE";
const TIMEOUT_MS = 30_000;

interface Session {
  /** The top session, if this one is a subagent's. */
  root?: string;
  model?: string;
  /** Whether Pact has already kept this turn from ending. */
  continued?: boolean;
}

interface Reply {
  passed: boolean;
  /** What the model is to be told. */
  text: string;
}

export const Pact: Plugin = async ({ client, directory }) => {
  const sessions = new Map<string, Session>();
  /** The calls that passed and have not ended, with what the model is told when they do. */
  const running = new Map<string, string>();

  // OpenCode does not wait for event handlers, so only a synchronous run keeps events in order.
  const send = (event: string, id: string, fields: object = {}): Reply => {
    const { root, model } = sessions.get(id) ?? {};
    const who = root ? { session_id: root, agent_id: id } : { session_id: id };
    const input = JSON.stringify({ hook_event_name: event, cwd: directory, model, ...who, ...fields });
    const run = spawnSync(HOOK, ["opencode"], { input, encoding: "utf8", timeout: TIMEOUT_MS });
    if (run.status === 0) return { passed: true, text: run.stdout };
    const failure = `pact-hook failed: ${run.error ?? run.signal ?? run.status}`;
    return { passed: false, text: existsSync(HOOK) ? run.stderr || failure : GONE };
  };

  const news = (reply: Reply): string => (reply.passed ? reply.text : "");

  const rootOf = async (id: string): Promise<string> => {
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? rootOf(parent) : id;
  };

  /** Starts the session if it is new to this process, and gives what the model is to be told. */
  const meet = async (id: string, model?: string): Promise<string> => {
    const known = sessions.get(id);
    if (known) {
      known.model = model ?? known.model;
      return "";
    }
    const root = await rootOf(id);
    sessions.set(id, { root: root === id ? undefined : root, model });
    return news(send(root === id ? "SessionStart" : "SubagentStart", id));
  };

  const endTurn = async (id: string): Promise<void> => {
    const session = sessions.get(id);
    if (session?.root) {
      send("SubagentStop", id, { stop_hook_active: true });
      sessions.delete(id);
    } else if (session) {
      const text = news(send("Stop", id, { stop_hook_active: session.continued ?? false }));
      session.continued = text !== "";
      if (text) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } });
    }
  };

  const endSession = (id: string): void => {
    if (sessions.has(id) && !sessions.get(id)?.root) send("SessionEnd", id);
    sessions.delete(id);
  };

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const greeting = await meet(sessionID, message.model.modelID);
      const text = [greeting, news(send("UserPromptSubmit", sessionID))].join("\n").trim();
      const id = `${parts.at(-1)?.id ?? "prt"}_pact`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      await meet(sessionID);
      const reply = send("PreToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID });
      if (!reply.passed) throw new Error(reply.text);
      running.set(callID, reply.text);
    },
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const after = send("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_use_id: callID });
      const text = [running.get(callID), news(after)].join("\n").trim();
      running.delete(callID);
      if (text) result.output = `${result.output ?? ""}\n\n${text}`;
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.PACT_OPENCODE_SESSION = sessionID;
    },
    event: async ({ event }) => {
      if (event.type === "session.idle") await endTurn(event.properties.sessionID);
      if (event.type === "session.deleted") endSession(event.properties.info.id);
      // A tool that throws gets no `tool.execute.after`.
      const part = event.type === "message.part.updated" ? event.properties.part : undefined;
      if (part?.type === "tool" && part.state.status === "error" && running.delete(part.callID)) {
        const call = { tool_name: part.tool, tool_input: part.state.input, tool_use_id: part.callID };
        send("PostToolUseFailure", part.sessionID, call);
      }
    },
    dispose: async () => sessions.forEach((_, id) => endSession(id)),
  };
};
