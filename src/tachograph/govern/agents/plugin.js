// Written by `tachograph init`.
import { execFile } from "node:child_process";

const [program, ...options] = COMMAND;

const gate = (event, request) =>
  new Promise((resolve) => {
    const answer = (error, _, stderr) =>
      resolve(error && (stderr || `Tachograph could not run (${error}). Reinstall it, or delete its plugin.`));
    const { stdin } = execFile(program, [...options, "--event", event], { timeout: MILLISECONDS }, answer);
    stdin.on("error", () => {});
    stdin.end(JSON.stringify(request));
  });

const before = async (call, session) => {
  const objection = await gate("before", { ...call, spent: { tokens: session?.tokens, cost: session?.cost } });
  if (objection) throw new Error(objection);
};

const after = (call, output, exit_code, error) =>
  gate("after", { ...call, tool_response: exit_code == null ? output : { output, exit_code }, error });

// `opencode run` puts its argument in quotes, which would make the user's words a quotation.
const hear = (session_id, text, cwd) => gate("prompt", { session_id, prompt: text?.replace(/^"(.*)"$/s, "$1"), cwd });

// OpenCode 1
export const Tachograph = async ({ client, directory: cwd }) => {
  const about = ({ sessionID, callID, tool }, tool_input) => ({
    session_id: sessionID, tool_use_id: callID, tool_name: tool, tool_input, cwd,
  });
  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const prompt = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text).join("\n");
      await hear(sessionID, prompt, cwd);
    },
    "tool.execute.before": async (call, { args }) => {
      const session = await client?.session.get({ path: { id: call.sessionID } }).catch(() => undefined);
      await before(about(call, args), session?.data);
    },
    "tool.execute.after": async (call, result) => {
      await after(about(call, call.args), result?.output ?? result, result?.metadata?.exit);
    },
  };
};

// OpenCode 2
const setup = async ({ tool, session, location }) => {
  const cwd = location?.directory;
  const about = (call) => ({
    session_id: call.sessionID, tool_use_id: call.id, tool_name: call.tool, tool_input: call.input, cwd,
  });
  await tool?.hook("execute.before", async (call) => {
    await before(about(call), await session?.get({ sessionID: call.sessionID }).catch(() => undefined));
  });
  await tool?.hook("execute.after", async ({ result, error, ...call }) => {
    const content = Array.isArray(result?.content) ? result.content.map((part) => part.text).join("\n") : result?.content;
    await after(about(call), content ?? result?.output, result?.metadata?.exit, error?.message);
  });
  await session?.hook?.("prompt", async ({ sessionID, prompt }) => {
    await hear(sessionID, prompt.text, cwd);
  });
};

export default { id: "tachograph", setup, server: Tachograph };
